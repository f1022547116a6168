import Onps.Nominal.Patterns

/-!
# Rows of bounded size span an equivariant matrix with orbit-finitely many columns

This is the case of the Noetherian property of FI-modules that claim 6.5b needs, proved as Hilbert's
basis theorem is: finitely many leading patterns divide all others, and division ends.
-/

namespace Onps
open Lean.Grind (Field)
open List NominalSet

variable {K W X : Type} [Field K] [NominalSet W] [NominalSet X] {F : W → X → K} {size : W → Nat}
  {representatives : List X} {d : Nat} {S T : List Nat} {φ : X → K}

omit [NominalSet W] [NominalSet X] in
theorem Combination.bounded {P} (h : Combination F P φ) (size : W → Nat) :
    ∃ ℓ, Combination F (fun u => size u ≤ ℓ ∧ P u) φ := by
  obtain ⟨terms, all, e⟩ := h
  obtain ⟨ℓ, bound⟩ : ∃ ℓ, ∀ t ∈ terms, size t.2 ≤ ℓ := by
    clear all e
    induction terms with
    | nil => exact ⟨0, nofun⟩
    | cons t _ ih => exact ih.elim fun ℓ _ => ⟨ℓ + size t.2, by grind⟩
  exact ⟨ℓ, terms, fun t ht => ⟨bound t ht, all t ht⟩, e⟩

variable (equivariant : ∀ g w x, F (rename g w) (rename g x) = F w x)
include equivariant

theorem Combination.supports (h : Combination F (names · ⊆ S) φ) : Supports S φ := by
  obtain ⟨terms, all, e⟩ := h
  refine fun g fixes x => (e _).trans ((sum_congr fun t ht => ?_).trans (e _).symm)
  rw [← equivariant g t.2 x, rename_fixed g t.2 fun a ha => fixes a (all t ht ha)]

theorem Combination.renamed {P P'} (h : Combination F P φ) (g) (kept : ∀ u, P u → P' (rename g u)) :
    Combination F P' fun x => φ (rename g.inverse x) := by
  obtain ⟨terms, all, e⟩ := h
  refine ⟨terms.map fun t => (t.1, rename g t.2), forall_mem_map.2 fun t ht => kept _ (all t ht),
    fun x => (e _).trans ?_⟩
  rw [sum_map]
  exact sum_congr fun t _ => by rw [← equivariant g t.2, rename_inverse]

/-- Whatever leads a combination of rows also leads one of small rows, with the same names. -/
theorem small_rows_lead (sized : ∀ g w, size (rename g w) = size w) (representatives : List X) (d) :
    ∃ ℓ, ∀ (T : List Nat) (p : Point representatives d) φ, T.Nodup →
      Combination F (names · ⊆ T) φ → p.Leads T φ →
      ∃ ψ, Combination F (fun u => size u ≤ ℓ ∧ names u ⊆ T) ψ ∧ p.Leads T ψ := by
  refine Classical.byContradiction fun none => ?_
  have fails ℓ := Classical.not_forall.1 (not_exists.1 none ℓ)
  obtain ⟨T, fails⟩ := Classical.axiomOfChoice fails
  obtain ⟨p, fails⟩ := Classical.axiomOfChoice fun ℓ => Classical.not_forall.1 (fails ℓ)
  obtain ⟨φ, fails⟩ := Classical.axiomOfChoice fun ℓ => Classical.not_forall.1 (fails ℓ)
  simp only [Classical.not_imp, forall_and] at fails
  obtain ⟨distinct, spanned, leads, none⟩ := fails
  obtain ⟨m, divides⟩ := Point.exists_divides p T
  obtain ⟨ℓ, short⟩ := (spanned m).bounded size
  obtain ⟨n, late, divides⟩ := divides ℓ
  obtain ⟨g, into, leads⟩ := divides.leads (distinct n) ((spanned m).supports equivariant) (leads m)
  exact none n ⟨_, short.renamed equivariant g fun u h =>
    ⟨sized g u ▸ Nat.le_trans h.1 late, names_rename_subset.2 fun a ha => into a (h.2 ha)⟩, leads⟩

theorem small_rows_span (small : Small X) (sized : ∀ g w, size (rename g w) = size w) :
    ∃ ℓ, ∀ w, Combination F (fun u => size u ≤ ℓ ∧ names u ⊆ names w) (F w) := by
  obtain ⟨d, representatives, orbits⟩ := small.representatives
  obtain ⟨ℓ, divisor⟩ := small_rows_lead equivariant sized representatives d
  refine ⟨ℓ, fun w => ?_⟩
  obtain ⟨T, distinct, _, mem⟩ := exists_nodup (names w)
  obtain ⟨number, bound, order⟩ :=
    exists_numbering (tuples (range (representatives.length + T.length + 1)) (d + 1))
  replace order (p q : Point representatives d) := order _ p.pattern_mem (q.pattern T)
  suffices ∀ n φ, Combination F (names · ⊆ T) φ →
      (∀ p : Point representatives d, φ p.val ≠ 0 → number (p.pattern T) < n) →
      Combination F (fun u => size u ≤ ℓ ∧ names u ⊆ T) φ from
    (this _ _ (.row fun a => (mem a).2) fun _ _ => Nat.lt_succ_of_le (bound _)).mono
      fun _ h => ⟨h.1, fun a ha => (mem a).1 (h.2 ha)⟩
  intro n
  induction n with
  | zero =>
    refine fun φ _ below => .zero fun x => Classical.byContradiction fun ne => ?_
    obtain ⟨r, mem, first, g, rfl⟩ := orbits x
    exact Nat.not_lt_zero _ (below ⟨r, mem, first, g⟩ ne)
  | succ n ih =>
    intro φ spanned below
    by_cases top : ∃ p : Point representatives d, φ p.val ≠ 0 ∧ number (p.pattern T) = n
    case neg =>
      exact ih φ spanned fun p ne =>
        Nat.lt_of_le_of_ne (Nat.le_of_lt_succ (below p ne)) fun e => top ⟨p, ne, e⟩
    obtain ⟨p, ne, rfl⟩ := top
    have leads : p.Leads T φ := ⟨ne, fun q ne => (order q p).1 (Nat.le_of_lt_succ (below q ne))⟩
    obtain ⟨ψ, short, leads'⟩ := divisor T p φ distinct spanned leads
    have rest := spanned.add (-(φ p.val / ψ p.val)) (short.mono fun _ => And.right)
    refine ((ih _ rest fun q ne => Nat.lt_of_not_le fun ge => ?_).add (φ p.val / ψ p.val)
      short).of_eq fun x => by clear ih below order; grind
    have le : q.pattern T ≤ p.pattern T := by
      by_cases zero : φ q.val = 0
      · exact leads'.2 q fun zero' => ne (by rw [zero, zero']; clear ih below order; grind)
      · exact leads.2 q zero
    have := Point.same_value (rest.supports equivariant) (List.le_antisymm le ((order p q).1 ge))
    have nonzero := leads'.1
    exact ne (this.trans (by clear ih below order this ne; grind))

end Onps
