import Onps.Nominal.Noetherian

/-!
# The short words' rows span those of a machine (claim 6.5b, only if)

The matrices of the words form an equivariant family of functions on pairs of states. So those of
short words span them, and a word's weight in any context is linear in its matrix.
-/

namespace Onps.NominalVPA
open Lean.Grind (Field Semiring)
open List

variable {K L Q Γ X : Type} [Field K] [NominalSet Q] [NominalSet Γ] (A : NominalVPA K L Q Γ)

/-- The weight of the runs on a well-matched word between two states. -/
noncomputable def matrix (w : NamedNested L) (e : Q × Q) : K :=
  A.run (fun q => indicator (q = e.2)) w.val e.1 []

theorem run_rename (g) (final : Q → K) (w : NamedWord L) (p : Q) (s : List Γ) :
    A.run final (rename g w) (rename g p) (rename g s) =
      A.run (fun q => final (rename g q)) w p s := by
  obtain ⟨⟨internal, _⟩, ⟨call, _⟩, ret, _⟩ := A.steps
  induction w generalizing p s with
  | nil => cases s <;> rfl
  | cons a w ih =>
    match a, s with
    | .ret _, [] => rfl
    | .internal a, s =>
      exact (total_rename g _).symm.trans <| congrArg total <| funext fun q =>
        congr (congrArg _ (internal g (a, p) q)) (ih q s)
    | .call c, s =>
      exact (total_rename g _).symm.trans <| congrArg total <| funext fun t =>
        congr (congrArg _ (call g (c, p) t)) (ih t.2 (t.1 :: s))
    | .ret r, γ :: s =>
      exact (total_rename g _).symm.trans <| congrArg total <| funext fun q =>
        congr (congrArg _ (ret g (r, γ, p) q)) (ih q s)

theorem matrix_rename (g w e) : A.matrix (rename g w) (rename g e) = A.matrix w e :=
  (A.run_rename g _ w.val e.1 []).trans <| congrArg (A.run · ..) <|
    funext fun q => congrArg indicator (propext (rename_inj (x := q) (y := e.2)))

theorem finite_internal (x) : ∃ l : List Q, ∀ h : Q → K,
    (total fun q => A.internal x q * h q) = ∑ q ∈ l, A.internal x q * h q :=
  A.orbitFinite.1.small.total_eq (A.steps.1.2 x)

theorem finite_call (x) : ∃ l : List (Γ × Q), ∀ h : Γ × Q → K,
    (total fun t => A.call x t * h t) = ∑ t ∈ l, A.call x t * h t :=
  (A.orbitFinite.2.small.prod A.orbitFinite.1.small).total_eq (A.steps.2.1.2 x)

theorem finite_ret (x) : ∃ l : List Q, ∀ h : Q → K,
    (total fun q => A.ret x q * h q) = ∑ q ∈ l, A.ret x q * h q :=
  A.orbitFinite.1.small.total_eq (A.steps.2.2.2 x)

/-- A well-matched word leads to finitely many states, whatever follows it. -/
theorem finite_row {w : NamedWord L} (nested : WellMatched w) (p : Q) :
    Combination (fun q (x : _ × _ × _) => A.run x.1 x.2.1 q x.2.2) (fun _ => True)
      fun x => A.run x.1 (w ++ x.2.1) p x.2.2 := by
  induction nested generalizing p with
  | empty => exact .row (x := p) trivial
  | internal a _ ih =>
    obtain ⟨l, e⟩ := A.finite_internal (a, p)
    exact .of_eq (.sum fun q _ => ih q) fun _ => e _
  | @nest c r u v _ _ _ inner outer =>
    obtain ⟨l, e⟩ := A.finite_call (c, p)
    refine .of_eq (.sum fun t _ => ?_) fun _ => e _
    obtain ⟨terms, _, e⟩ := inner t.2
    refine .of_eq (.sum (l := terms)
      (φ := fun m x => A.run x.1 (.ret r :: (v ++ x.2.1)) m.2 (t.1 :: x.2.2))
      fun m _ => ?_) fun x => by simpa using e (x.1, .ret r :: (v ++ x.2.1), t.1 :: x.2.2)
    obtain ⟨l, e⟩ := A.finite_ret (r, t.1, m.2)
    exact .of_eq (.sum fun q _ => outer q) fun _ => e _

theorem run_append (w : NamedNested L) (p : Q) : ∃ targets : List Q, ∀ l : List Q, l.Nodup →
    targets ⊆ l → ∀ final v s,
      A.run final (w.val ++ v) p s = ∑ q ∈ l, A.matrix w (p, q) * A.run final v q s := by
  obtain ⟨terms, _, e⟩ := A.finite_row w.2 p
  have entry q : A.matrix w (p, q) = coefficient terms q := by
    simpa only [append_nil] using! e (fun k => indicator (k = q), [], [])
  refine ⟨terms.map (·.2), fun l distinct covers final v s => ?_⟩
  simp only [entry]
  rw [sum_coefficient distinct fun _ ht => covers (mem_map_of_mem ht)]
  exact e (final, v, s)

private theorem sum_linear {l : List X} {terms : List (K × NamedNested L)} {a : X → K}
    {φ : X → NamedNested L → K} {y}
    (h : ∀ x, φ x y = ∑ t ∈ terms, t.1 * φ x t.2) :
    ∑ x ∈ l, a x * φ x y = ∑ t ∈ terms, t.1 * ∑ x ∈ l, a x * φ x t.2 := by
  simp only [h, mul_sum]
  rw [sum_comm]
  exact sum_congr fun _ _ => sum_congr fun _ _ => by clear h; grind

/-- A linear relation between matrices holds between the runs, in any context. -/
theorem run_linear {w} {terms : List (K × NamedNested L)}
    (relation : ∀ e, A.matrix w e = ∑ t ∈ terms, t.1 * A.matrix t.2 e) (u v p s) :
    A.run A.final (u ++ (w.val ++ v)) p s =
      ∑ t ∈ terms, t.1 * A.run A.final (u ++ (t.2.val ++ v)) p s := by
  induction u generalizing p s with
  | nil =>
    obtain ⟨targets, runs⟩ := Classical.axiomOfChoice (A.run_append · p)
    obtain ⟨l, distinct, _, mem⟩ := exists_nodup ((w :: terms.map (·.2)).flatMap targets)
    replace runs x (hx : x ∈ w :: terms.map (·.2)) :=
      runs x l distinct (fun q hq => (mem q).2 (mem_flatMap.2 ⟨x, hx, hq⟩)) A.final v s
    simp only [nil_append, runs w mem_cons_self, relation]
    rw [← sum_assoc]
    exact sum_congr fun t ht => by rw [runs t.2 (mem_cons_of_mem _ (mem_map_of_mem ht))]
  | cons a u ih =>
    match a, s with
    | .ret _, [] => exact (sum_eq_zero fun _ _ => Semiring.mul_zero _).symm
    | .internal a, s =>
      obtain ⟨l, e⟩ := A.finite_internal (a, p)
      simp only [cons_append, run, e]
      exact sum_linear (X := Q) (φ := fun q x => A.run A.final (u ++ (x.val ++ v)) q s) (ih · s)
    | .call c, s =>
      obtain ⟨l, e⟩ := A.finite_call (c, p)
      simp only [cons_append, run, e]
      exact sum_linear (X := Γ × Q)
        (φ := fun t x => A.run A.final (u ++ (x.val ++ v)) t.2 (t.1 :: s)) fun _ => ih _ _
    | .ret r, γ :: s =>
      obtain ⟨l, e⟩ := A.finite_ret (r, γ, p)
      simp only [cons_append, run, e]
      exact sum_linear (X := Q) (φ := fun q x => A.run A.final (u ++ (x.val ++ v)) q s) (ih · s)

theorem short_rows {f : NamedWord L → K}
    (computes : ∀ w, f w = total fun q => A.initial q * A.run A.final w q []) :
    ∃ ℓ, ShortRowsSpan f ℓ := by
  have small := A.orbitFinite.1.small
  obtain ⟨starts, e⟩ := small.total_eq (weight := A.initial) (S := [])
    fun q ne => subset_nil.2 (A.ends.2.2 q ne)
  refine (small_rows_span (size := (·.val.length)) A.matrix_rename (small.prod small)
    fun _ w => length_rename w.val).imp fun ℓ spans w => ?_
  refine (spans w).imp fun terms h => ⟨h.1, fun c => ?_⟩
  simp only [contextHankel, computes, e]
  exact sum_linear (X := Q) (φ := fun q x => A.run A.final (c.val.1 ++ (x.val ++ c.val.2)) q [])
    fun _ => A.run_linear h.2 ..

end Onps.NominalVPA
