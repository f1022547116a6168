import Onps.Names.States

/-!
# Under LRU a machine needs `B!` states (claim 6.3a)

Fill the slots, and use them in the order π. Fresh names then evict them in the order π and in no
other, so the nested matrix holds an identity block with a row for each π.
-/

namespace Onps.EvictionOrder
open Lean.Grind List

variable (K : Type) [Field K] {B k : Nat} {x : Registers B} {i : Int}

def coded (code : Code) (slot : Int) : Coded := ⟨code, slot, "t", [], false⟩

def word (code : Code) (l : List Int) : List Canonical :=
  l.map fun i => .internal (.inr (coded code i))

def weight (x : Registers B) (w : List Canonical) : K :=
  (everyTrace K B).compiledRun w ⟨(), (), x.anonymous, .opened none⟩ []

theorem weight_of_encode {a} (n) (h : x.encode n = a) (form : a = coded a.code a.slot)
    (w spelling) :
    weight K x (.internal (.inr a) :: w) = weight K (x.write .lru a spelling) w := by
  obtain ⟨_, follow⟩ := (everyTrace K B).follow_encode x [] n
  have top : (everyTrace K B).nextTop (.opened none) (.internal (.inr a)) = .opened none := by
    simp +contextual [ONPS.nextTop, everyTrace, Top.opened, Table.ext_iff]
  have declared : (everyTrace K B).declares (.internal (.inr a)) := by
    rw [form]; simp [ONPS.declares, everyTrace, coded]
  simp only [weight, ONPS.compiledRun, h ▸ follow, ONPS.move, declared, top]
  exact Semiring.one_mul _

/-- The first `k` slots hold names of the one type, spelled as their numbers. None is pinned. -/
structure Filled (k : Nat) (x : Registers B) : Prop where
  names : ∀ i, IsSlot B i → x.name i = if i < k then some ("t", numeral i) else none
  free : ∀ i, IsSlot B i → x.pinned.get i = false
  order : IsOrder x.ranks

def touch (x : Registers B) (code : Code) (i : Int) := x.write .lru (coded code i) (numeral i)

theorem Filled.touch (h : Filled k x) (code) (slot : IsSlot B i) {k' : Nat}
    (size : ∀ j, IsSlot B j → (j < k' ↔ j < k ∨ j = i)) : Filled k' (touch x code i) := by
  refine ⟨fun j hj => ?_, fun j hj => ?_, h.order.write _ _ (.inl slot)⟩
  · have := size j hj
    rw [EvictionOrder.touch, x.name_write hj, h.names j hj]; grind [coded]
  · simp [EvictionOrder.touch, Registers.write, get_table hj, coded, h.free j hj]

theorem Filled.occupied (h : Filled k x) (slot : IsSlot B i) : x.occupied.get i ↔ i < k := by
  have := h.names i slot
  grind [Registers.name]

theorem Filled.fresh (h : Filled k x) : (x.find ⟨"", "t", [], false⟩).found = false :=
  (x.find_eq _ ⟨false, 0⟩ fun j hj => by simp [h.names j hj, numeral_ne]).1

/-- The slots of `l` are evicted in this order. -/
def InOrder (x : Registers B) (l : List Int) : Prop :=
  (∀ i ∈ l, IsSlot B i) ∧ l.Pairwise fun i j => x.ranks.get i < x.ranks.get j

theorem InOrder.touch {l} (h : InOrder x l) (order : IsOrder x.ranks) (code) (slot : IsSlot B i)
    (new : i ∉ l) : InOrder (touch x code i) (l ++ [i]) := by
  have rank (j) (hj : j ∈ l) := And.intro (order j (h.1 j hj)).1 ((order j (h.1 j hj)).2 i slot)
  have := (order i slot).1
  refine ⟨by have := h.1; grind,
    pairwise_append.2 ⟨h.2.imp_of_mem ?_, by simp, fun j hj k hk => ?_⟩⟩
  · intro j k hj hk
    have := rank j hj
    have := rank k hk
    simp only [EvictionOrder.touch, Registers.write, coded, get_table (h.1 j hj),
      get_table (h.1 k hk)]
    grind
  · cases mem_singleton.1 hk
    have := rank j hj
    simp only [EvictionOrder.touch, Registers.write, coded, get_table (h.1 j hj), get_table slot]
    grind

theorem fill (le : k ≤ B) : ∃ x : Registers B, Filled k x ∧
    ∀ w, weight K (.blank : Registers B) (word .new (slots k) ++ w) = weight K x w := by
  induction k with
  | zero =>
    refine ⟨.blank, ⟨fun i hi => ?_, fun i hi => get_table hi, .blank⟩, fun _ => rfl⟩
    simp [Registers.blank, Registers.name, get_table hi]; omega
  | succ k ih =>
    obtain ⟨x, h, e⟩ := ih (by omega)
    have slot : IsSlot B k := by omega
    refine ⟨_, h.touch .new slot (by omega), fun w => ?_⟩
    have : word .new (slots (k + 1)) ++ w =
        word .new (slots k) ++ .internal (.inr (coded .new k)) :: w := by
      simp [word, slots, range_succ]
    rw [this, e]
    refine weight_of_encode K ⟨"", "t", [], false⟩ ?_ rfl _ _
    have spec := least_spec B (fun i => !x.occupied.get i) fun _ => 0
    rw [← Registers.vacancy] at spec
    have empty : (!x.occupied.get k) = true := by have := h.occupied slot; grind
    have found : x.vacancy.found := Classical.byContradiction fun no => spec.2 no k slot empty
    obtain ⟨valid, vacant, lowest⟩ := spec.1 found
    have := lowest k slot empty
    have := h.occupied valid
    simp [Registers.encode, h.fresh, found, coded]; grind

theorem use (π : List Int) {done} (h : Filled B x) (sorted : InOrder x done)
    (distinct : (done ++ π).Nodup) (valid : ∀ i ∈ π, IsSlot B i) :
    ∃ y : Registers B, Filled B y ∧ InOrder y (done ++ π) ∧
      ∀ w, weight K x (word .eq π ++ w) = weight K y w := by
  induction π generalizing x done with
  | nil => exact ⟨x, h, by simpa, fun _ => rfl⟩
  | cons i π ih =>
    obtain ⟨slot, valid⟩ := forall_mem_cons.1 valid
    obtain ⟨y, filled, sorted, e⟩ := ih (h.touch .eq slot (by omega))
      (sorted.touch h.order .eq slot (by grind)) (by simpa) valid
    refine ⟨y, filled, by simpa using sorted, fun w => .trans ?_ (e w)⟩
    refine weight_of_encode K ⟨numeral i, "t", [], false⟩ ?_ rfl _ _
    have := x.find_eq ⟨numeral i, "t", [], false⟩ ⟨true, i⟩ ⟨slot, by simp [h.names i slot, slot.2],
      fun j hj => by simp [h.names j hj, hj.2, numeral_inj hj slot]⟩
    simp [Registers.encode, this, coded]

/-- In full registers, a name that is not held takes the first slot of the order. -/
theorem evicts_first {l} (occupied : ∀ j, IsSlot B j → x.occupied.get j)
    (free : ∀ j, IsSlot B j → x.pinned.get j = false) (sorted : InOrder x (i :: l))
    (all : ∀ j, IsSlot B j → j ∈ i :: l) :
      ¬ x.vacancy.found ∧ x.victim.found ∧ x.victim.slot = i := by
  have empty := (least_spec B (fun i => !x.occupied.get i) fun _ => 0).1
  have spec := least_spec B (fun i => !x.pinned.get i) x.ranks.get
  rw [← Registers.vacancy] at empty; rw [← Registers.victim] at spec
  have slot := sorted.1 i mem_cons_self
  have unpinned : (!x.pinned.get i) = true := by simp [free i slot]
  have found : x.victim.found := Classical.byContradiction fun no => spec.2 no i slot unpinned
  obtain ⟨valid, _, first⟩ := spec.1 found
  refine ⟨fun h => by simpa [occupied _ (empty h).1] using (empty h).2.1, found, ?_⟩
  have := first i slot unpinned
  have := (pairwise_cons.1 sorted.2).1 x.victim.slot
  have := all _ valid
  grind

theorem evict (σ : List Int) {π done} (h : Filled B x) (sorted : InOrder x (π ++ done))
    (all : ∀ j, IsSlot B j → j ∈ π ++ done) (same : σ.length = π.length) :
    weight K x (word .new σ) = if π = σ then 1 else 0 := by
  induction σ generalizing x π done with
  | nil => cases length_eq_zero_iff.1 same.symm; rfl
  | cons j σ ih =>
    obtain _ | ⟨i, π⟩ := π
    · cases same
    obtain ⟨slot, valid⟩ := forall_mem_cons.1 sorted.1
    obtain ⟨first, rest⟩ := pairwise_cons.1 sorted.2
    obtain ⟨full, found, victim⟩ :=
      evicts_first (fun j hj => (h.occupied hj).2 hj.2) h.free sorted all
    by_cases e : i = j
    · subst e
      have next := InOrder.touch ⟨valid, rest⟩ h.order .new slot fun mem => by
        have := first i mem; omega
      refine (weight_of_encode K ⟨"", "t", [], false⟩ (a := coded .new i) ?_ rfl _
        (numeral i)).trans ?_
      · simp [Registers.encode, h.fresh, full, found, victim, coded]
      · exact (ih (π := π) (done := done ++ [i]) (h.touch .new slot (by omega))
          (by simpa using next)
          (by grind) (by simpa using same)).trans (by simp)
    · rw [if_neg (by simp [e])]
      cases follow : (everyTrace K B).follow x.anonymous [] (.internal (.inr (coded .new j))) with
      | none => simp only [weight, word, map_cons, ONPS.compiledRun, follow]
      | some after =>
        obtain ⟨n, code, _⟩ := ONPS.follow_name _ follow
        have : x.anonymous.vacancy = x.vacancy ∧ x.anonymous.victim = x.victim := ⟨rfl, rfl⟩
        simp only [Registers.encode, coded, Coded.mk.injEq] at code
        grind

theorem needs_factorial {n} (machine : HasVPA (everyTrace K B).compiled n) : factorial B ≤ n := by
  let nested (l : List Coded) : Nested String String (String ⊕ Coded) := .internals (l.map .inr)
  rw [← length_arrangements (length_slots (B := B))]
  refine machine.nested_rank.identity (nodup_arrangements nodup_slots)
    (fun π => nested ((slots B).map (coded .new) ++ π.map (coded .eq)))
    (fun σ => nested (σ.map (coded .new))) fun π hπ σ hσ => ?_
  have π_perm := perm_of_mem_arrangements length_slots hπ
  have σ_perm := perm_of_mem_arrangements length_slots hσ
  obtain ⟨x, filled, first⟩ := fill K (Nat.le_refl B)
  obtain ⟨y, filled, sorted, second⟩ := use K π (done := []) filled ⟨nofun, .nil⟩
    (π_perm.nodup_iff.2 nodup_slots) fun i hi => mem_slots.1 (π_perm.subset hi)
  rw [← evict K σ (done := []) filled (by simpa using sorted) (by simp [π_perm.mem_iff])
    (σ_perm.trans π_perm.symm).length_eq, ← second, ← first]
  simp [nestedHankel, nested, Nested.internals, ONPS.compiled, weight, word, ONPS.initial,
    ONPS.discipline_eq, anyRules, Function.comp_def]

end Onps.EvictionOrder
