import Onps.Automata.Sums

/-! # Dickson's lemma, and what else claim 6.5b needs of orders -/

namespace Onps
open List

variable {ι : Type}

theorem exists_least_from (f : Nat → Nat) (n : Nat) : ∃ i, n ≤ i ∧ ∀ j, n ≤ j → f i ≤ f j := by
  suffices ∀ v i, n ≤ i → f i = v → ∃ i, n ≤ i ∧ ∀ j, n ≤ j → f i ≤ f j from
    this _ n (Nat.le_refl n) rfl
  intro v
  induction v using Nat.strongRecOn with
  | ind v ih =>
    intro i late e
    by_cases lower : ∃ j, n ≤ j ∧ f j < v
    · exact lower.elim fun j h => ih _ h.2 j h.1 rfl
    · exact ⟨i, late, by grind⟩

def Rising (f : Nat → Nat) : Prop := ∀ i j, i ≤ j → f i ≤ f j

theorem Rising.of_succ {f : Nat → Nat} (h : ∀ i, f i ≤ f (i + 1)) : Rising f := fun _ _ le => by
  induction le with
  | refl => exact Nat.le_refl _
  | step _ ih => exact Nat.le_trans ih (h _)

/-- Dickson's lemma: along some subsequence, none of finitely many sequences falls. -/
theorem dickson (sequences : List (Nat → Nat)) :
    ∃ s : Nat → Nat, (∀ n, n ≤ s n) ∧ ∀ f ∈ sequences, Rising fun n => f (s n) := by
  induction sequences with
  | nil => exact ⟨id, Nat.le_refl, nofun⟩
  | cons f sequences ih =>
    obtain ⟨s, late, rising⟩ := ih
    obtain ⟨least, spec⟩ := Classical.axiomOfChoice (exists_least_from fun n => f (s n))
    let start (n : Nat) : Nat := n.rec 0 fun _ before => least before + 1
    have next n : start (n + 1) = least (start n) + 1 := rfl
    have grows n : n ≤ least (start n) := by
      induction n with
      | zero => omega
      | succ n ih => have := (spec (start (n + 1))).1; have := next n; omega
    have step n : start n ≤ least (start n) ∧ least (start n) ≤ least (start (n + 1)) :=
      ⟨(spec _).1, Nat.le_of_succ_le (spec (start (n + 1))).1⟩
    exact ⟨fun n => s (least (start n)), fun n => Nat.le_trans (grows n) (late _), forall_mem_cons.2
      ⟨.of_succ fun n => (spec _).2 _ (Nat.le_trans (step n).1 (step n).2),
        fun f hf => .of_succ fun n => rising f hf _ _ (step n).2⟩⟩

/-- Marks on a line can be moved by an increasing map, if the move narrows no gap. -/
theorem exists_stretch (marks : List ι) (α β : ι → Nat) (right : ∀ i ∈ marks, α i ≤ β i)
    (wider : ∀ i ∈ marks, ∀ j ∈ marks, α i ≤ α j → β i + α j ≤ β j + α i) :
    ∃ σ : Nat → Nat, (∀ a b, a < b → σ a < σ b) ∧ ∀ i ∈ marks, σ (α i) = β i := by
  let shift (l : List ι) (a : Nat) := l.foldr (fun i m => if α i ≤ a then max (β i - α i) m else m) 0
  have bound (l a n) : shift l a ≤ n ↔ ∀ i ∈ l, α i ≤ a → β i - α i ≤ n := by
    induction l with
    | nil => simp [shift]
    | cons i l ih => simp only [shift, foldr_cons, forall_mem_cons] at ih ⊢; rw [← ih]; grind
  have upper a := (bound marks a _).1 (Nat.le_refl _)
  refine ⟨fun a => a + shift marks a, fun a b lt => ?_, fun j hj => ?_⟩
  · exact Nat.add_lt_add_of_lt_of_le lt ((bound ..).2 fun i hi le => upper b i hi (by omega))
  · have := upper (α j) j hj (Nat.le_refl _)
    have := (bound marks (α j) (β j - α j)).2 fun i hi le => by have := wider i hi j hj le; omega
    have := right j hj
    show α j + _ = _
    omega

/-- An increasing map keeps the lexicographic order, and lowering the lesser list does too. -/
theorem map_le_map {σ : Nat → Nat} (increasing : ∀ a b, a < b → σ a < σ b) {l : List ι}
    {α α' β β' : ι → Nat} (exact : ∀ i ∈ l, σ (α i) = β i) (lower : ∀ i, β' i ≤ σ (α' i))
    (h : l.map α' ≤ l.map α) : l.map β' ≤ l.map β := by
  induction l with
  | nil => exact nil_le _
  | cons i l ih =>
    obtain ⟨first, rest⟩ := forall_mem_cons.1 exact
    simp only [map_cons, cons_le_cons_iff] at h ⊢
    have := lower i
    obtain lt | ⟨e, h⟩ := h
    · have := increasing _ _ lt; exact .inl (by omega)
    · rw [e, first] at this
      exact (Nat.lt_or_eq_of_le this).imp_right (⟨·, ih rest h⟩)

/-- Finitely many lists can be numbered in lexicographic order. -/
theorem exists_numbering (all : List (List Nat)) : ∃ number : List Nat → Nat,
    (∀ p, number p ≤ all.length) ∧ ∀ p ∈ all, ∀ q, number p ≤ number q ↔ p ≤ q := by
  have mono (l : List (List Nat)) {p q} (le : p ≤ q) : l.countP (· ≤ p) ≤ l.countP (· ≤ q) :=
    countP_mono_left fun _ _ h => decide_eq_true (List.le_trans (of_decide_eq_true h) le)
  refine ⟨fun p => all.countP (· ≤ p), fun _ => countP_le_length,
    fun p mem q => ⟨fun h => ?_, mono _⟩⟩
  refine Classical.byContradiction fun above => ?_
  obtain ⟨before, after, rfl⟩ := append_of_mem mem
  have le := (List.le_total p q).resolve_left above
  have := mono before le
  have := mono after le
  simp only [countP_append, countP_cons, decide_eq_true_eq, if_neg above,
    if_pos (List.le_refl p)] at h
  omega

end Onps
