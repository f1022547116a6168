import Onps.Automata.Bounds
import Onps.Names.Compiler

/-! # The compiled machine has finitely many states, and how many (claim 6.3) -/

namespace Onps
open Lean.Grind (Field)
open List

variable {K Q Z V : Type} {B : Nat}

def Table.ofList [Inhabited V] (l : List V) : Table B V := table B fun i => l.getD i.toNat default

theorem Table.get_ofList [Inhabited V] (f : Int → V) {i} (h : IsSlot B i) :
    (Table.ofList ((slots B).map f) : Table B V).get i = f i := by
  have : i.toNat < B := by omega
  simp [Table.ofList, get_table h, slots, this, Int.max_eq_left h.1]

@[simp] theorem length_slots : (slots B).length = B := by simp [slots]

theorem nodup_slots : (slots B).Nodup := nodup_map nodup_range fun _ _ => Int.ofNat.inj

/-- The tables with entries from a list. -/
def tables [Inhabited V] (B) (values : List V) : List (Table B V) := (tuples values B).map .ofList

theorem mem_tables [Inhabited V] {values : List V} {t : Table B V}
    (h : ∀ i, IsSlot B i → t.get i ∈ values) : t ∈ tables B values :=
  mem_map.2 ⟨(slots B).map t.get,
    mem_tuples.2 ⟨by simp, by simpa using fun _ i a b e => e ▸ h i ⟨a, b⟩⟩,
    Table.ext fun _ => Table.get_ofList _⟩

theorem mem_bool_tables (t : Table B Bool) : t ∈ tables B [false, true] :=
  mem_tables fun i _ => by cases t.get i <;> simp

/-- The ranks are a permutation of the slots. -/
def IsOrder (ranks : Table B Int) : Prop :=
  ∀ i, IsSlot B i → IsSlot B (ranks.get i) ∧ ∀ j, IsSlot B j → ranks.get i = ranks.get j → i = j

theorem IsOrder.blank : IsOrder (Registers.blank : Registers B).ranks := by
  simp +contextual [IsOrder, IsSlot, Registers.blank]

theorem IsOrder.write {x : Registers B} (h : IsOrder x.ranks) (policy spelling) {a : Coded}
    (slot : IsSlot B a.slot ∨ a.slot = -1) : IsOrder (x.write policy a spelling).ranks := by
  intro i hi
  have here := h i hi
  have there := h a.slot
  refine ⟨?_, fun j hj => ?_⟩
  · simp only [Registers.write, get_table hi]; grind
  · have := (h j hj).1
    have := here.2 j hj
    simp only [Registers.write, get_table hi, get_table hj]; grind

theorem Registers.encode_slot (x : Registers B) (n) :
    IsSlot B (x.encode n).slot ∨ (x.encode n).slot = -1 := by
  have := x.encode_cases n
  grind

namespace ONPS
variable (M : ONPS K B Q Z)

/-- What a slot may hold besides its name: nothing, or a type, attributes and a pin. -/
def contents : List (Bool × (String × List String) × Bool) :=
  (false, ("", []), false) :: (pairs (pairs M.types M.attributes) [false, true]).map (true, ·)

def orders : List (Table B Int) :=
  if M.policy.order = .first then [Registers.blank.ranks] else (arrangements B (slots B)).map .ofList

def registerStates : List (Registers B) :=
  (pairs (tables B M.contents) M.orders).map fun (t, ranks) => Registers.anonymous
    { occupied := table B fun i => (t.get i).1, types := table B fun i => (t.get i).2.1.1,
      attributes := table B fun i => (t.get i).2.1.2, pinned := table B fun i => (t.get i).2.2,
      spellings := Registers.blank.spellings, ranks }

def tops : List (Top B) :=
  if M.readsFrame then
    (pairs (none :: M.frames.map some)
      (if M.pins then tables B [false, true] else [table B fun _ => false])).map fun p => ⟨p.1, p.2⟩
  else [.opened none]

theorem length_states : M.registerStates.length * M.tops.length = M.extraControl * M.orbits := by
  have orders : M.orders.length = if M.policy.order = .first then 1 else factorial B := by
    simp [orders, apply_ite length, length_arrangements]
  have contents : M.contents.length = 1 + 2 * M.types.length * M.attributes.length := by
    simp [contents]; grind
  simp only [registerStates, tops, tables, extraControl, orbits, apply_ite length, length_map,
    length_pairs, length_tuples, length_cons, length_nil, orders, contents]
  ac_rfl

structure SoundRegisters (x : Registers B) : Prop where
  slots : ∀ i, IsSlot B i →
    if x.occupied.get i then x.types.get i ∈ M.types ∧ x.attributes.get i ∈ M.attributes
    else x.types.get i = "" ∧ x.attributes.get i = [] ∧ x.pinned.get i = false
  order : IsOrder x.ranks
  fixed : M.policy.order = .first → x.ranks = Registers.blank.ranks

theorem SoundRegisters.mem {M : ONPS K B Q Z} {x} (h : M.SoundRegisters x) :
    x.anonymous ∈ M.registerStates := by
  refine mem_map.2 ⟨(table B fun i =>
    (x.occupied.get i, (x.types.get i, x.attributes.get i), x.pinned.get i), x.ranks),
    mem_pairs.2 ⟨mem_tables fun i hi => ?_, ?_⟩, ?_⟩
  · have := h.slots i hi
    rw [get_table hi]
    cases e : x.occupied.get i <;> simp_all [contents]
  · simp only [orders]
    split
    · simp [h.fixed ‹_›]
    refine mem_map.2 ⟨(Onps.slots B).map x.ranks.get,
      (mem_arrangements nodup_slots).2 ⟨by simp, ?_, ?_⟩, Table.ext fun _ => Table.get_ofList _⟩
    · exact pairwise_map.2 (nodup_slots.imp_of_mem fun hi hj ne e =>
        ne ((h.order _ (mem_slots.1 hi)).2 _ (mem_slots.1 hj) e))
    · exact forall_mem_map.2 fun i hi => mem_slots.2 (h.order i (mem_slots.1 hi)).1
  · simp +contextual [Registers.anonymous, Table.ext_iff]

theorem mem_tops {top : Top B} : top ∈ M.tops ↔
    (top.label = none ∨ M.readsFrame ∧ ∃ l ∈ M.frames, some l = top.label) ∧
    (¬ (M.readsFrame ∧ M.pins) → top.pointers = table B fun _ => false) := by
  obtain ⟨label, pointers⟩ := top
  have := mem_bool_tables pointers
  cases reads : M.readsFrame <;> cases pins : M.pins <;>
    simp [tops, reads, pins, Top.opened] <;> grind

theorem nextTop_mem {top a} (h : top ∈ M.tops) (declared : M.declares a) :
    M.nextTop top a ∈ M.tops := by
  match a with
  | .internal (.inl _) | .ret _ => exact h
  | .call c =>
    simp only [nextTop]
    split
    · simp_all [mem_tops, Top.opened, declares]
    · exact h
  | .internal (.inr a) =>
    rw [mem_tops] at h ⊢
    refine ⟨h.1, fun unread => Table.ext fun i hi => ?_⟩
    simp only [nextTop, h.2 unread, get_table hi]
    simp only [declares] at declared
    grind

/-- What a call saved can be restored over the registers `x`: a saved pin's slot is occupied. -/
def Restorable (x : Registers B) : Saved B → Prop
  | .pins pins => M.policy ≠ .scoped ∧ ∀ i, IsSlot B i → pins.get i → x.occupied.get i
  | .registers y => M.policy = .scoped ∧ y.anonymous = y ∧ M.SoundRegisters y

theorem Restorable.mono {M : ONPS K B Q Z} {x y saved} (h : M.Restorable x saved)
    (more : M.policy ≠ .scoped → ∀ i, IsSlot B i → x.occupied.get i → y.occupied.get i) :
    M.Restorable y saved := by
  cases saved with
  | pins => exact ⟨h.1, fun i hi pin => more h.1 i hi (h.2 i hi pin)⟩
  | registers => exact h

/-- The invariant of the compiled machine. -/
structure Sound (v : View B Q Z) (stack : List (Caller B Q Z)) : Prop where
  anonymous : v.registers.anonymous = v.registers
  registers : M.SoundRegisters v.registers
  top : v.top ∈ M.tops
  callers : ∀ c ∈ stack, c.label ∈ M.frames ∧ c.top ∈ M.tops ∧ M.Restorable v.registers c.saved

theorem sound_initial : M.Sound M.initial [] := by
  simp only [initial, discipline_eq]
  refine ⟨rfl, ⟨?_, .blank, fun _ => rfl⟩, by simp [mem_tops, Top.opened], nofun⟩
  simp +contextual [anyRules, Registers.anonymous, Registers.blank]

variable [Field K]

theorem Sound.move {M : ONPS K B Q Z} {v stack a after} (h : M.Sound v stack)
    (follow : M.follow v.registers stack a = some after) (ne : (M.move v stack a after).1 ≠ 0) :
    M.Sound (M.move v stack a after).2.1 (M.move v stack a after).2.2 := by
  have declared : M.declares a := Classical.byContradiction fun no => ne (if_neg no)
  have top := M.nextTop_mem h.top declared
  obtain ⟨slots, order, fixed⟩ := h.registers
  match a with
  | .internal (.inl _) => cases follow; exact ⟨rfl, ⟨slots, order, fixed⟩, top, h.callers⟩
  | .call c =>
    simp only [ONPS.follow, ONPS.move, caller, discipline_eq] at follow ⊢
    cases follow
    refine ⟨rfl, ⟨slots, order, fixed⟩, top,
      forall_mem_cons.2 ⟨⟨of_decide_eq_true declared, h.top, ?_⟩, h.callers⟩⟩
    simp only [anyRules, AnyPolicy.save]
    split
    · exact ⟨‹_›, h.anonymous, h.registers⟩
    refine ⟨‹_›, fun i hi => ?_⟩
    have := slots i hi
    simp only [Registers.anonymous]; grind
  | .ret r =>
    obtain _ | ⟨c, stack⟩ := stack
    · cases follow
    simp only [ONPS.follow, discipline_eq, head?_cons, Option.bind_some] at follow
    split at follow <;> cases follow
    obtain ⟨⟨_, top, restorable⟩, below⟩ := forall_mem_cons.1 h.callers
    obtain ⟨_, _, _, _, _ | y⟩ := c
    · refine ⟨rfl, ⟨fun i hi => ?_, order, fixed⟩, top, below⟩
      have := slots i hi
      have := restorable.2 i hi
      simp only [ONPS.move, anyRules, Saved.restore, Registers.anonymous]; grind
    · obtain ⟨saves, _, slots, order, fixed⟩ := restorable
      exact ⟨rfl, ⟨slots, order, fixed⟩, top, fun c hc =>
        ⟨(below c hc).1, (below c hc).2.1, (below c hc).2.2.mono (absurd saves)⟩⟩
  | .internal (.inr a) =>
    obtain ⟨n, code, rfl⟩ := M.follow_name follow
    refine ⟨rfl, ⟨fun i hi => ?_, order.write _ n.spelling (code ▸ v.registers.encode_slot n),
      fun first => ?_⟩, top, fun c hc => ?_⟩
    · have := slots i hi
      simp only [declares] at declared
      simp only [ONPS.move, Registers.anonymous, Registers.write, get_table hi]; grind
    · rw [← fixed first]
      exact Table.ext fun i hi => by
        simp [ONPS.move, Registers.anonymous, Registers.write, get_table hi, first]
    · obtain ⟨label, top, restorable⟩ := h.callers c hc
      exact ⟨label, top, restorable.mono fun _ i hi held => by
        simp [ONPS.move, Registers.anonymous, Registers.write, get_table hi, held]⟩

/-- The weight of a symbol and the configuration after it, where the weight is zero if no event
has that symbol. -/
def next (v : View B Q Z) (stack : List (Caller B Q Z)) (a : Canonical) :
    K × View B Q Z × List (Caller B Q Z) :=
  match M.follow v.registers stack a with
  | some after => M.move v stack a after
  | none => (0, v, stack)

theorem next_spec (v stack a w) (h : M.Sound v stack) :
    let (x, v', stack') := M.next v stack a
    M.compiledRun (a :: w) v stack = x * M.compiledRun w v' stack' ∧
      (x ≠ 0 → M.Sound v' stack') := by
  simp only [next, compiledRun]
  cases follow : M.follow v.registers stack a with
  | none => exact ⟨(Lean.Grind.Semiring.zero_mul _).symm, fun ne => absurd rfl ne⟩
  | some after => exact ⟨rfl, h.move follow⟩

def deterministic : Deterministic M.compiledRun M.Sound where
  internal a v := ((M.next v [] (.internal a)).1, (M.next v [] (.internal a)).2.1)
  call c v := ((M.next v [] (.call c)).1, (M.next v [] (.call c)).2.1, M.caller c v)
  ret r top v := ((M.next v [top] (.ret r)).1, (M.next v [top] (.ret r)).2.1)
  on_end _ _ _ := rfl
  on_empty _ _ _ := rfl
  on_call c w v stack h := M.next_spec v stack (.call c) w h
  on_internal a w v stack h := by
    have spec := M.next_spec v stack (.internal a) w h
    have same : M.follow v.registers stack (.internal a) =
        M.follow v.registers [] (.internal a) := by
      cases a <;> rfl
    simp only [next, same] at spec ⊢
    generalize M.follow v.registers [] (.internal a) = result at spec
    cases result <;> exact spec
  on_ret r w v top stack h := by
    have spec := M.next_spec v (top :: stack) (.ret r) w h
    have same : M.follow v.registers (top :: stack) (.ret r) =
        M.follow v.registers [top] (.ret r) := rfl
    simp only [next, same] at spec ⊢
    generalize M.follow v.registers [top] (.ret r) = result at spec
    cases result with
    | none => exact
      ⟨spec.1.trans (by simp only [Lean.Grind.Semiring.zero_mul]), fun ne => absurd rfl ne⟩
    | some => exact spec

theorem compiled_hasVPA {controls : List Q} {coordinates : List Z} (hQ : Enumerates controls)
    (hZ : Enumerates coordinates) :
    ∃ n ≤ controls.length * M.extraControl * coordinates.length * M.orbits,
      HasVPA M.compiled n := by
  obtain ⟨views, distinct, size, mem⟩ := exists_nodup <|
    (pairs (pairs controls coordinates) (pairs M.registerStates M.tops)).map
      fun ((q, z), x, top) => (⟨q, z, x, top⟩ : View B Q Z)
  obtain ⟨callers, distinct', _, mem'⟩ := exists_nodup <|
    (pairs (pairs controls coordinates)
      (pairs M.frames (pairs M.tops
        ((tables B [false, true]).map .pins ++ M.registerStates.map .registers)))).map
      fun ((q, z), label, top, saved) => (⟨label, q, z, top, saved⟩ : Caller B Q Z)
  refine ⟨views.length, ?_, M.deterministic.hasVPA ⟨distinct, distinct'⟩ (fun v stack h =>
    ⟨(mem _).2 ?_, fun c hc => (mem' _).2 ?_⟩) M.sound_initial⟩
  · simp only [length_map, length_pairs, length_states] at size
    exact Nat.le_trans size (Nat.le_of_eq (by ac_rfl))
  · exact mem_map.2 ⟨((v.control, v.coordinate), v.registers, v.top),
      by simp [hQ.2, hZ.2, h.top, h.anonymous ▸ h.registers.mem], rfl⟩
  · obtain ⟨label, top, restorable⟩ := h.callers c hc
    refine mem_map.2 ⟨((c.control, c.coordinate), c.label, c.top, c.saved), ?_, rfl⟩
    simp only [mem_pairs, hQ.2, hZ.2, label, top, true_and]
    match c.saved, restorable with
    | .pins pins, _ => exact mem_append_left _ (mem_map_of_mem (mem_bool_tables pins))
    | .registers y, ⟨_, same, sound⟩ => exact mem_append_right _ (mem_map_of_mem (same ▸ sound.mem))

end ONPS

end Onps
