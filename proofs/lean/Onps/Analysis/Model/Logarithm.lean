import Onps.Analysis.Sums
import Onps.Analysis.Completeness

/-! # A field with least upper bounds has a logarithm

The two laws force log x ≤ Σ (aᵢ - 1) whenever x = Π aᵢ with positive factors. Call that sum the
cost of the factors, and define log x as the greatest lower bound of the costs. -/

namespace Onps.Analysis.Logarithm
variable {K : Type} [OrderedField K]

def product : List K → K
  | [] => 1
  | a :: l => a * product l

def cost (l : List K) : K := ∑ a ∈ l, (a - 1)

def Factors (l : List K) (x : K) : Prop := (∀ a ∈ l, 0 < a) ∧ product l = x

theorem product_append (l l' : List K) : product (l ++ l') = product l * product l' := by
  induction l <;> simp [product, Lean.Grind.Semiring.mul_assoc, *]

theorem Factors.single {x : K} (h : 0 < x) : Factors [x] x := by simp [Factors, product, h]

theorem Factors.append {l l' : List K} {x y : K} (h : Factors l x) (h' : Factors l' y) :
    Factors (l ++ l') (x * y) :=
  ⟨fun a ha => (List.mem_append.1 ha).elim (h.1 a) (h'.1 a), by rw [product_append, h.2, h'.2]⟩

/-- Factors on the same side of 1 as `c` keep the product on that side. -/
private theorem same_side {c : K} {l : List K} (pos : ∀ a ∈ l, 0 < a)
    (h : ∀ a ∈ l, 0 < (c - 1) * (a - 1)) : 0 ≤ (c - 1) * (product l - 1) := by
  induction l with
  | nil => rw [product]; grind only
  | cons a l ih =>
    rw [List.forall_mem_cons] at pos h
    have := mul_nonneg (Std.le_of_lt pos.1) (ih pos.2 h.2)
    have := h.1
    rw [product]; clear ih h pos; grind

/-- The inequality of the means. Merging two factors on opposite sides of 1 lowers the cost. -/
theorem cost_ge (l : List K) {c : K} (hc : 0 < c) (pos : ∀ a ∈ l, 0 < a) (one : c * product l = 1) :
    1 - c ≤ cost l := by
  by_cases h : ∃ a ∈ l, (c - 1) * (a - 1) ≤ 0
  · obtain ⟨a, ha, opposite⟩ := h
    obtain ⟨s, t, e⟩ := List.append_of_mem ha
    have := cost_ge (s ++ t) (mul_pos hc (pos a ha)) (fun b hb => pos b (by grind)) (by
      simp only [e, product_append, product] at one ⊢; grind only)
    simp only [e, cost, sum_append, sum_cons] at this ⊢
    clear pos one; grind
  · have side a (ha : a ∈ l) : 0 < (c - 1) * (a - 1) := Std.not_le.1 fun le => h ⟨a, ha, le⟩
    obtain rfl : c = 1 := Classical.byContradiction fun ne => by
      have h₁ := mul_nonneg (Std.le_of_lt hc) (same_side pos side)
      have h₂ := sq_pos (a := c - 1) (by grind only)
      rw [show c * ((c - 1) * (product l - 1)) = -(c - 1) ^ 2 by grind only] at h₁
      clear side h pos one; grind
    cases l with
    | nil => simp [cost]; grind only
    | cons a l => have := side a (.head _); grind only
termination_by l.length
decreasing_by simp [e]

/-- Walk from 1 in `n` steps of size `h`, and back. Each step and its reverse cost at most h². -/
theorem there_and_back {h : K} (hh : 0 ≤ h) (n : Nat) : ∃ l l', Factors l (1 + (n : K) * h) ∧
    Factors l' (1 / (1 + (n : K) * h)) ∧ cost l + cost l' ≤ (n : K) * h ^ 2 := by
  induction n with
  | zero => exact ⟨[], [], by simp [Factors, product, cost]; grind⟩
  | succ n ih =>
    obtain ⟨l, l', hl, hl', small⟩ := ih
    have ha : 1 ≤ 1 + (n : K) * h := by have := mul_nonneg (cast_nonneg n) hh; grind only
    rw [cast_succ, show 1 + ((n : K) + 1) * h = 1 + (n : K) * h + h by grind only]
    generalize 1 + (n : K) * h = a at *
    have pa : 0 < a := by grind only
    have pb : 0 < a + h := by grind only
    have : a ≠ 0 ∧ a + h ≠ 0 := by grind only
    have up := hl.append (.single (div_pos pb pa))
    have down := hl'.append (.single (div_pos pa pb))
    rw [show a * ((a + h) / a) = a + h by grind only] at up
    rw [show 1 / a * (a / (a + h)) = 1 / (a + h) by grind only] at down
    refine ⟨_, _, up, down, ?_⟩
    have step : (a + h) / a - 1 + (a / (a + h) - 1) ≤ h ^ 2 := by
      rw [show (a + h) / a - 1 + (a / (a + h) - 1) = h ^ 2 / (a * (a + h)) by grind only,
        div_le_iff (mul_pos pa pb)]
      have := mul_le_mul_left (Std.le_of_lt pa) (show 1 ≤ a + h by grind only)
      simpa using mul_le_mul_left (sq_nonneg h) (show 1 ≤ a * (a + h) by grind only)
    simp only [cost, sum_append, sum_cons, sum_nil] at small ⊢
    generalize (a + h) / a = u, a / (a + h) = v at step
    grind only

/-- `log x` is the greatest lower bound of the costs. -/
def IsLog (log : K → K) : Prop := ∀ x, 0 < x → ∀ b, b ≤ log x ↔ ∀ l, Factors l x → b ≤ cost l

theorem exists_isLog (complete : Complete K) : ∃ log : K → K, IsLog log := by
  refine Classical.axiomOfChoice
    (r := fun x y => 0 < x → ∀ b, b ≤ y ↔ ∀ l, Factors l x → b ≤ cost l)
    fun x => ?_
  by_cases pos : 0 < x
  · obtain ⟨s, hs⟩ := complete (fun y => ∃ l, Factors l x ∧ y = -cost l) ⟨_, _, .single pos, rfl⟩
      ⟨1 / x - 1, fun y ⟨l, hl, e⟩ => by
        have := cost_ge l (div_pos (a := 1) (by grind only) pos) hl.1
          (hl.2 ▸ div_mul_cancel 1 (hl.2 ▸ pos))
        grind only⟩
    refine ⟨-s, fun _ b => ⟨fun le l hl => ?_, fun h => ?_⟩⟩
    · have := (hs (-b)).1 (by grind only) _ ⟨l, hl, rfl⟩
      grind only
    · have := (hs (-b)).2 fun y ⟨l, hl, e⟩ => by have := h l hl; grind only
      grind only
  · exact ⟨0, (absurd · pos)⟩

namespace IsLog
variable {log : K → K} (h : IsLog log) {x y : K}
include h

theorem le_cost (pos : 0 < x) {l : List K} (hl : Factors l x) : log x ≤ cost l :=
  (h x pos _).1 (Std.le_refl _) l hl

theorem mul_le (hx : 0 < x) (hy : 0 < y) : log (x * y) ≤ log x + log y := by
  have : log (x * y) - log y ≤ log x := (h x hx _).2 fun l hl => by
    have : log (x * y) - cost l ≤ log y := (h y hy _).2 fun l' hl' => by
      have := h.le_cost (mul_pos hx hy) (hl.append hl')
      simp only [cost, sum_append] at this ⊢
      grind only
    grind only
  grind only

theorem add_inv_le (archimedean : Archimedean K) (hx : 0 < x) : log x + log (1 / x) ≤ 0 := by
  have large {x : K} (hx : 1 ≤ x) : log x + log (1 / x) ≤ 0 := Std.not_lt.1 fun excess => by
    obtain ⟨N, hN⟩ := archimedean.multiples ((x - 1) ^ 2) excess
    have many := hN (N + 1) (by omega)
    have pos := cast_pos (K := K) N.succ_pos
    obtain ⟨l, l', hl, hl', small⟩ := there_and_back (h := (x - 1) / ((N + 1 : Nat) : K))
      (div_nonneg (by grind only) (Std.le_of_lt pos)) (N + 1)
    generalize ((N + 1 : Nat) : K) = n at *
    have : n ≠ 0 := by grind only
    rw [show 1 + n * ((x - 1) / n) = x by grind only] at hl hl'
    have := h.le_cost (by grind only) hl
    have := h.le_cost (div_pos (by grind only) (by grind only)) hl'
    have few := mul_le_mul_left (Std.le_of_lt pos)
      (show log x + log (1 / x) ≤ n * ((x - 1) / n) ^ 2 by grind only)
    rw [show n * (n * ((x - 1) / n) ^ 2) = (x - 1) ^ 2 by grind only] at few
    exact Std.not_le.2 many few
  by_cases le : 1 ≤ x
  · exact large le
  · have := large (x := 1 / x) ((le_div_iff hx).2 (by grind only))
    rw [show 1 / (1 / x) = x by rw [Lean.Grind.Field.div_div_right]; grind only] at this
    grind only
end IsLog

theorem exists_log (complete : Complete K) : ∃ log : K → K,
    (∀ {x y}, 0 < x → 0 < y → log (x * y) = log x + log y) ∧ ∀ {x}, 0 < x → log x ≤ x - 1 := by
  obtain ⟨log, h⟩ := exists_isLog complete
  refine ⟨log, fun {x y} hx hy => ?_, fun hx => by simpa [cost] using h.le_cost hx (.single hx)⟩
  have back := h.mul_le (mul_pos hx hy) (div_pos (a := 1) (by grind only) hy)
  rw [show x * y * (1 / y) = x by have := div_mul_cancel 1 hy; grind only] at back
  have := h.mul_le hx hy
  have := h.add_inv_le complete.archimedean hy
  grind only

end Onps.Analysis.Logarithm
