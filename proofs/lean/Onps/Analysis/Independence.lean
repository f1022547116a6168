import Onps.Analysis.Sums

/-! # Moments of independent draws -/

namespace Onps.Analysis
variable {K α : Type} [OrderedField K] {n : Nat}

theorem independent_isMean {μ : Fin n → Mean K α} (h : ∀ i, IsMean (μ i)) :
    IsMean (independent μ) := by
  induction n with
  | zero => exact ⟨⟨fun _ _ => rfl, fun _ _ => rfl⟩, rfl⟩
  | succ n ih =>
    have rest := ih fun i => h i.succ
    refine ⟨⟨fun f g => ?_, fun c f => ?_⟩, ?_⟩
    · simp only [independent, rest.add, (h 0).add]
    · simp only [independent, rest.mul_left, (h 0).mul_left]
    · simp only [independent, rest.one, (h 0).one]

/-- Draw `i` has the law `μ i`. -/
theorem independent_one {μ : Fin n → Mean K α} (h : ∀ i, IsMean (μ i)) (i : Fin n) (f : α → K) :
    independent μ (fun x => f (x i)) = μ i f := by
  induction n with
  | zero => exact i.elim0
  | succ n ih =>
    cases i using Fin.cases with
    | zero => simp [independent, (independent_isMean fun i : Fin n => h i.succ).const]
    | succ i => simp [independent, ih (fun i => h i.succ), (h 0).const]

/-- Over two different draws, the mean of a product is the product of the means. -/
theorem independent_two {μ : Fin n → Mean K α} (h : ∀ i, IsMean (μ i)) {i j : Fin n} (ne : i ≠ j)
    (f g : α → K) : independent μ (fun x => f (x i) * g (x j)) = μ i f * μ j g := by
  induction n with
  | zero => exact i.elim0
  | succ n ih =>
    have tail (i : Fin n) := h i.succ
    have rest := independent_isMean tail
    cases i using Fin.cases <;> cases j using Fin.cases
    · exact absurd rfl ne
    · simp [independent, rest.mul_left, independent_one tail, (h 0).mul_right]
    · simp [independent, rest.mul_right, independent_one tail, (h 0).mul_left]
    · simp [independent, ih tail (mt (congrArg Fin.succ) ne), (h 0).const]

/-! ## Independent normal coordinates -/

/-- The product of the coordinates that a list names. -/
def monomial (x : Fin n → K) : List (Fin n) → K
  | [] => 1
  | a :: l => x a * monomial x l

/-- The list's other coordinates than the first, numbered from 0. -/
private def later : List (Fin (n + 1)) → List (Fin n)
  | [] => []
  | a :: l => Fin.cases (later l) (· :: later l) a

private theorem monomial_cases (x : K) (xs : Fin n → K) (l : List (Fin (n + 1))) :
    monomial (Fin.cases x xs) l = x ^ l.count 0 * monomial xs (later l) := by
  induction l with
  | nil => simp [monomial, later]; grind
  | cons a l ih =>
    cases a using Fin.cases <;>
      simp [monomial, later, ih, Fin.succ_ne_zero, Lean.Grind.Semiring.pow_succ] <;> grind

/-- The mean of a monomial in `n` independent draws from `g`. -/
def moment (g : Mean K K) (l : List (Fin n)) : K := independent (fun _ => g) (monomial · l)

variable {g : Mean K K} {v : K}

private theorem moment_succ (h : IsMean g) (l : List (Fin (n + 1))) :
    moment g l = g (· ^ l.count 0) * moment g (later l) := by
  simp only [moment, independent, monomial_cases,
    (independent_isMean fun _ : Fin n => h).mul_left, h.mul_right]

private theorem moment_nil (h : IsMean g) : moment g ([] : List (Fin n)) = 1 :=
  (independent_isMean fun _ => h).one

private theorem zeroth (h : IsMean g) : g (· ^ 0) = 1 := by
  simp only [Lean.Grind.Semiring.pow_zero, h.one]

theorem IsNormal.first (h : IsNormal g v) (a : Fin n) : moment g [a] = 0 := by
  have := independent_one (fun _ => h.1) a (· ^ 1)
  rw [h.2.1] at this
  simpa [moment, monomial, Lean.Grind.Semiring.pow_one] using this

theorem IsNormal.second (h : IsNormal g v) (a b : Fin n) : moment g [a, b] = ind (a = b) * v := by
  induction n with
  | zero => exact a.elim0
  | succ n ih =>
    cases a using Fin.cases <;> cases b using Fin.cases <;>
      simp [moment_succ h.1, later, Fin.succ_ne_zero, (Fin.succ_ne_zero _).symm, ih, h.2,
        moment_nil h.1, zeroth h.1]

/-- Isserlis' formula: a fourth moment is a sum over the three pairings. -/
theorem IsNormal.fourth (h : IsNormal g v) (a b c d : Fin n) : moment g [a, b, c, d] =
    (ind (a = b) * ind (c = d) + ind (a = c) * ind (b = d) + ind (a = d) * ind (b = c)) *
      v ^ 2 := by
  induction n with
  | zero => exact a.elim0
  | succ n ih =>
    rw [moment_succ h.1]
    cases a using Fin.cases <;> cases b using Fin.cases <;>
      cases c using Fin.cases <;> cases d using Fin.cases <;>
      simp [later, Fin.succ_ne_zero, (Fin.succ_ne_zero _).symm, ih, h.2, h.second,
        moment_nil h.1, zeroth h.1] <;> clear ih <;> grind

end Onps.Analysis
