import Onps.Names.Counting
import Onps.Names.Renamings

/-!
# One representative of each orbit (claims A.1 and A.1a)

A representative grows by one slot, which is empty, or holds a name that is there already, or holds
one chosen fresh name of some type. A swap takes any other fresh name to the chosen one.
-/

namespace Onps.Orbits
open List

variable {T A : Nat} {c d r : Configuration T A}

def rename (g : Renaming (Fin T) Nat) : Option (Slot T A) → Option (Slot T A) :=
  Option.map fun s => { s with name := g.name s.name }

theorem sameOrbit_iff : SameOrbit c d ↔ ∃ g, c.map (rename g) = d := .rfl

/-- The names of a configuration, each once. -/
def names : Configuration T A → List (Fin T × Nat)
  | [] => []
  | none :: c => names c
  | some s :: c => if s.name ∈ names c then names c else s.name :: names c

theorem mem_names {n} : n ∈ names c ↔ ∃ s, some s ∈ c ∧ s.name = n := by
  fun_induction names c generalizing n <;> grind

theorem nodup_names : (names c).Nodup := by
  fun_induction names c <;> grind

theorem map_rename_eq {g g'} :
    c.map (rename g) = c.map (rename g') ↔ ∀ n ∈ names c, g.name n = g'.name n := by
  simp only [map_inj_left, mem_names]
  constructor
  · rintro h _ ⟨s, hs, rfl⟩; simpa [rename] using h _ hs
  · rintro h (_ | s) hs
    · rfl
    · simp [rename, h _ ⟨s, hs, rfl⟩]

/-- A spelling that the configuration does not use. -/
def fresh (c : Configuration T A) : Nat := (∑ n ∈ names c, n.2) + 1

theorem fresh_not_mem (t) : (t, fresh c) ∉ names c := fun h => by
  have (l : List (Fin T × Nat)) : ∀ m ∈ l, m.2 ≤ ∑ n ∈ l, n.2 := by
    induction l <;> grind [sum]
  exact Nat.not_succ_le_self _ (this _ _ h)

def marks (A : Nat) : List (Fin A × Bool) := pairs (finRange A) [false, true]

def filled (n : Fin T × Nat) (mark : Fin A × Bool) : Option (Slot T A) := some ⟨n, mark.1, mark.2⟩

def choices (r : Configuration T A) : List (Option (Slot T A)) :=
  none :: (pairs (names r ++ (finRange T).map (·, fresh r)) (marks A)).map fun p => filled p.1 p.2

theorem mem_choices {s} : some s ∈ choices r ↔ s.name ∈ names r ∨ s.name.2 = fresh r := by
  obtain ⟨⟨t, n⟩, a, p⟩ := s
  have : (a, p) ∈ marks A := by cases p <;> simp [marks]
  simp only [choices, filled, mem_cons, mem_map, mem_pairs, mem_append, mem_finRange]
  exact ⟨by grind, fun h => .inr ⟨((t, n), a, p), ⟨by grind, this⟩, rfl⟩⟩

theorem nodup_choices : (choices r).Nodup := by
  refine nodup_cons.2 ⟨by simp [filled], nodup_map (nodup_pairs ?_
    (nodup_pairs (nodup_finRange A) (by simp))) (by grind [filled])⟩
  refine nodup_append.2 ⟨nodup_names, nodup_map (nodup_finRange T) (by simp), ?_⟩
  have := fresh_not_mem (c := r)
  grind

theorem choices_complete (g) (r : Configuration T A) (o) :
    ∃ o' ∈ choices r, SameOrbit (o' :: r) (o :: r.map (rename g)) := by
  obtain _ | ⟨n, a, p⟩ := o
  · exact ⟨none, mem_cons_self, g, rfl⟩
  by_cases held : ∃ m ∈ names r, g.name m = n
  · obtain ⟨m, hm, rfl⟩ := held
    exact ⟨some ⟨m, a, p⟩, mem_choices.2 (.inl hm), g, rfl⟩
  · obtain ⟨g', e, rest⟩ := g.of_same_code (· ∈ names r) (n := (n.1, fresh r)) (n' := n) rfl
      (.inr ⟨fresh_not_mem _, fun m hm e => held ⟨m, hm, e⟩⟩)
    refine ⟨some ⟨(n.1, fresh r), a, p⟩, mem_choices.2 (.inr rfl), sameOrbit_iff.2 ⟨g', ?_⟩⟩
    rw [map_cons, map_rename_eq.2 rest]
    simp [rename, e]

theorem choices_distinct {o o'} (ho : o ∈ choices r) (ho' : o' ∈ choices r)
    (same : SameOrbit (o :: r) (o' :: r)) : o = o' := by
  obtain ⟨g, same⟩ := sameOrbit_iff.1 same
  obtain ⟨rfl, tail⟩ := cons.inj same
  have fixed : ∀ n ∈ names r, g.name n = n := map_rename_eq (g' := .identity).1 <|
    tail.trans (map_id'' (by rintro (_ | _) <;> rfl) r).symm
  obtain _ | ⟨n, a, p⟩ := o
  · rfl
  have first := mem_choices.1 ho
  have second := mem_choices.1 ho'
  have : g.name n = n := by
    obtain old | new := first
    · exact fixed n old
    obtain old | new' := second
    · exact g.name_inj.1 (fixed _ old)
    · exact Prod.ext rfl (new'.trans new.symm)
  simp [rename, this]

variable (P : Slot T A → Slot T A → Prop)

theorem sharing_cons {o} : Sharing P (o :: r) ↔
    (∀ s t, o = some s → some t ∈ r → s.name = t.name → P s t) ∧ Sharing P r := by
  simp only [Sharing, pairwise_cons]; grind

open Classical in
noncomputable def representatives : Nat → List (Configuration T A)
  | 0 => [[]]
  | B + 1 => (representatives B).flatMap fun r =>
    ((choices r).filter fun o => Sharing P (o :: r)).map (· :: r)

theorem representatives_sound {B} (h : r ∈ representatives P B) : r.length = B ∧ Sharing P r := by
  induction B generalizing r with
  | zero => simp_all [representatives, Sharing]
  | succ B ih => simp only [representatives, mem_flatMap, mem_map, mem_filter] at h; grind

/-- `P` compares the attribute values of two slots, so it is blind to renaming. -/
theorem hasOrbits (P : Fin A → Fin A → Prop) (B) :
    let P (s t : Slot T A) := P s.value t.value
    HasOrbits B (Sharing P) (representatives P B).length := by
  intro P
  refine ⟨_, rfl, fun r => representatives_sound P, ?_, ?_⟩
  · induction B with
    | zero => simp [representatives]
    | succ B ih =>
      refine pairwise_flatMap.2 ⟨fun r _ => pairwise_map.2 (Pairwise.filter _ ?_), ih.imp ?_⟩
      · exact nodup_choices.imp_of_mem fun ho ho' ne same => ne (choices_distinct ho ho' same)
      · simp only [mem_map]
        rintro r r' ne _ ⟨o, _, rfl⟩ _ ⟨o', _, rfl⟩ ⟨g, same⟩
        exact ne ⟨g, (cons.inj same).2⟩
  · have invariant {r c : Configuration T A} : SameOrbit r c → Sharing P c → Sharing P r := by
      rintro ⟨g, rfl⟩ h
      refine (pairwise_map.1 h).imp ?_
      rintro _ _ h s t rfl rfl e
      exact h ⟨g.name s.name, s.value, s.pinned⟩ ⟨g.name t.name, t.value, t.pinned⟩ rfl rfl
        (congrArg g.name e)
    rintro c rfl
    induction c with
    | nil => exact fun _ => ⟨[], mem_cons_self, .identity, rfl⟩
    | cons o c ih =>
      intro h
      obtain ⟨r, hr, same⟩ := ih ((sharing_cons P).1 h).2
      obtain ⟨g, rfl⟩ := sameOrbit_iff.1 same
      obtain ⟨o', ho', same⟩ := choices_complete g r o
      exact ⟨o' :: r, mem_flatMap.2 ⟨r, hr, mem_map.2
        ⟨o', mem_filter.2 ⟨ho', by simpa using invariant same h⟩, rfl⟩⟩, same⟩

theorem sum_filter {ι : Type} (l : List ι) (p : ι → Bool) (f : ι → Nat) :
    sum (l.filter p) f = ∑ i ∈ l, (if p i then 1 else 0) * f i := by
  induction l with
  | nil => rfl
  | cons i l ih => cases h : p i <;> simp [h, ih]

open Classical in
/-- If a name that is held can be repeated in `v` ways, `tally` counts the representatives. -/
theorem length_representatives (v B) (repeats : ∀ r, Sharing P r → ∀ n ∈ names r,
      ∑ mark ∈ marks A, (if Sharing P (filled n mark :: r) then 1 else 0) = v) :
    (representatives P B).length = tally v (T * (A * 2)) B fun _ => 1 := by
  suffices ∀ φ : Nat → Nat,
      ∑ r ∈ representatives P B, φ (names r).length = tally v (T * (A * 2)) B φ by
    rw [← this, sum_const_nat, Nat.mul_one]
  induction B with
  | zero => exact fun φ => rfl
  | succ B ih =>
    intro φ
    rw [tally, ← ih, representatives, sum_flatMap]
    refine sum_congr fun r hr => ?_
    have sound := (representatives_sound P hr).2
    have empty : Sharing P (none :: r) := (sharing_cons P).2 ⟨nofun, sound⟩
    have new (t mark) : Sharing P (filled (t, fresh r) mark :: r) := (sharing_cons P).2
      ⟨fun _ s e hs same => by
        cases e; exact absurd (mem_names.2 ⟨s, hs, same.symm⟩) (fresh_not_mem t), sound⟩
    simp only [sum_map, sum_filter, choices, sum_cons, sum_pairs, sum_append, decide_eq_true_eq,
      empty, new, if_true]
    rw [sum_congr (l := names r) (g := fun _ => v * φ (names r).length) fun n hn => by
      rw [← repeats r sound n hn, sum_mul]; simp only [filled, names, hn, if_true]]
    simp only [filled, names, fresh_not_mem, if_false, sum_const_nat, marks, length_pairs,
      length_finRange, length_cons, length_nil]
    grind

theorem count_per_slot (B) :
    HasOrbits B (fun _ : Configuration T A => True) (orbitCount B (2 * A) T) := by
  have all : Sharing (fun _ _ : Slot T A => True) = fun _ => True :=
    funext fun c => eq_true (pairwise_of_forall fun _ _ _ _ _ _ _ => trivial)
  have := hasOrbits (T := T) (A := A) (fun _ _ => True) B
  simp only [] at this
  rwa [length_representatives _ (2 * A) B (by simp [all, sum_const_nat, marks, Nat.mul_comm]), all,
    show T * (A * 2) = 2 * A * T by grind, tally_orbitCount] at this

theorem count_distinct (B) :
    HasOrbits B (Sharing fun _ _ : Slot T A => False) ((1 + 2 * T * A) ^ B) := by
  have := hasOrbits (T := T) (A := A) (fun _ _ => False) B
  simp only [] at this
  rwa [length_representatives _ 0 B, tally_distinct, Nat.mul_one,
    show T * (A * 2) = 2 * T * A by grind] at this
  intro r _ n hn
  obtain ⟨s, hs, rfl⟩ := mem_names.1 hn
  exact sum_eq_zero fun mark _ => if_neg fun h =>
    ((sharing_cons _).1 h).1 ⟨s.name, mark.1, mark.2⟩ s rfl hs rfl

theorem count_agreeing (B) :
    HasOrbits B (Sharing fun s t : Slot T A => s.value = t.value) (orbitCount B 2 (T * A)) := by
  have := hasOrbits (T := T) (A := A) Eq B
  simp only [] at this
  rwa [length_representatives _ 2 B, show T * (A * 2) = 2 * (T * A) by grind,
    tally_orbitCount] at this
  clear this
  intro r sound n hn
  obtain ⟨s, hs, rfl⟩ := mem_names.1 hn
  have agree : ∀ t, some t ∈ r → s.name = t.name → s.value = t.value := by
    clear hn
    induction r with
    | nil => nofun
    | cons o r ih => rw [sharing_cons] at sound; grind
  have allowed (mark) : Sharing (fun s t => s.value = t.value) (filled s.name mark :: r) ↔
      s.value = mark.1 := by
    simp only [sharing_cons, filled, sound, and_true]
    exact ⟨fun h => (h _ s rfl hs rfl).symm, by grind⟩
  simp only [allowed, marks, sum_pairs]
  rw [sum_single (nodup_finRange A) s.value (mem_finRange _)] <;> simp <;> grind

end Onps.Orbits
