import Onps.Definitions.Comparison
import Onps.Names.States

/-! # A declaration is a deterministic machine, and a finite one over few spellings (claim 6.5a) -/

namespace Onps
open Lean.Grind (Field Semiring)
open List

variable {K Q Z : Type} {B : Nat}

/-- The registers hold only these spellings, types and attributes, and their ranks are an order. -/
structure Registers.From (x : Registers B) (names : List Mention) : Prop where
  spellings : ∀ i, IsSlot B i → x.spellings.get i ∈ names.map (·.spelling)
  types : ∀ i, IsSlot B i → x.types.get i ∈ names.map (·.type)
  attributes : ∀ i, IsSlot B i → x.attributes.get i ∈ names.map (·.attributes)
  order : IsOrder x.ranks

theorem Registers.From.write {x : Registers B} {names n} (h : x.From names) (mem : n ∈ names)
    (policy) : (x.write policy (x.encode n) n.spelling).From names := by
  refine ⟨?_, ?_, ?_, h.order.write _ _ (x.encode_slot n)⟩ <;> intro i hi <;>
    simp only [Registers.write, get_table hi] <;> split
  all_goals first
    | exact mem_map.2 ⟨n, mem, rfl⟩
    | exact h.spellings i hi | exact h.types i hi | exact h.attributes i hi

/-- Finitely many things meet `P`. -/
def Listed {X : Type} (P : X → Prop) : Prop := ∃ l : List X, ∀ x, x ∈ l ↔ P x

theorem Listed.of_cover {X : Type} {P : X → Prop} (l : List X) (h : ∀ x, P x → x ∈ l) :
    Listed P := by
  classical
  exact ⟨l.filter (P ·), by simpa using h⟩

theorem Registers.listed (names : List Mention) : Listed fun x : Registers B => x.From names := by
  let flags := tables B [false, true]
  refine .of_cover ((pairs (pairs flags flags) (pairs
    (pairs (tables B (names.map (·.spelling))) (tables B (names.map (·.type))))
    (pairs (tables B (names.map (·.attributes))) (tables B (slots B))))).map
      fun ((occupied, pinned), (spellings, types), attributes, ranks) =>
        { occupied, pinned, spellings, types, attributes, ranks }) fun x h => ?_
  refine mem_map.2 ⟨((x.occupied, x.pinned), (x.spellings, x.types), x.attributes, x.ranks), ?_, rfl⟩
  simp only [mem_pairs]
  exact ⟨⟨mem_bool_tables _, mem_bool_tables _⟩, ⟨mem_tables h.spellings, mem_tables h.types⟩,
    mem_tables h.attributes, mem_tables fun i hi => mem_slots.2 (h.order i hi).1⟩

theorem View.listed {controls : List Q} {coordinates : List Z} (hQ : Enumerates controls)
    (hZ : Enumerates coordinates) (names : List Mention) (labels : List (Option String)) :
    Listed fun v : View B Q Z => v.registers.From names ∧ v.top.label ∈ labels := by
  obtain ⟨registers, mem⟩ := Registers.listed (B := B) names
  refine .of_cover ((pairs (pairs controls coordinates)
    (pairs registers (pairs labels (tables B [false, true])))).map
      fun ((q, z), x, label, pointers) => ⟨q, z, x, label, pointers⟩) fun v h => ?_
  exact mem_map.2 ⟨((v.control, v.coordinate), v.registers, v.top.label, v.top.pointers),
    by simp [hQ.2, hZ.2, mem, h, mem_bool_tables], rfl⟩

namespace ONPS
variable [Field K] (M : ONPS K B Q Z)

theorem onNames_run (h : List Event) (v : View B Q Z) (stack : List (String × View B Q Z)) :
    M.onNames.run h v stack =
      M.rawRun h ⟨v.registers, stack.map fun f => (f.1, M.policy.save f.2.registers)⟩ v.anonymous
        (stack.map fun f => M.caller f.1 f.2.anonymous) := by
  induction h generalizing v stack with
  | nil => cases stack <;> rfl
  | cons e h ih =>
    match e, stack with
    | .ret _, [] => rfl
    | .internal (.inl _), _ | .internal (.inr _), _ | .call _, _ =>
      rw [DVPA.run, ih]
      simp only [rawRun, onNames, read, discipline_eq]
      rfl
    | .ret r, (c, u) :: _ =>
      rw [DVPA.run, ih]
      simp only [rawRun, onNames, read, discipline_eq, Discipline.step, map_cons]
      by_cases fits : c = r
      · simp only [if_pos fits]; rfl
      · simp only [if_neg fits, Semiring.zero_mul]

theorem onNames_weight : M.onNames.weight = M.weight := funext fun h => M.onNames_run h _ []

theorem onNames_finite {controls : List Q} {coordinates : List Z} (hQ : Enumerates controls)
    (hZ : Enumerates coordinates) (L) : M.onNames.FiniteOver L := by
  -- An empty slot holds the first of these names.
  let names : List Mention := ⟨"", "", [], false⟩ :: L.internals.filterMap Sum.getRight?
  obtain ⟨states, mem⟩ := View.listed (B := B) hQ hZ names (none :: L.calls.map some)
  refine ⟨states, ?_⟩
  simp only [mem, onNames, read, discipline_eq]
  refine ⟨⟨⟨?_, ?_, ?_, .blank⟩, mem_cons_self⟩,
    fun p ⟨held, label⟩ => ⟨fun a ha => ?_, fun c hc => ⟨⟨held, ?_⟩, fun r _ q hq => ?_⟩⟩⟩
  iterate 3 exact fun i hi => by simp [anyRules, Registers.blank, get_table hi, names]
  · cases a with
    | inl => exact ⟨held, label⟩
    | inr n => exact ⟨held.write (mem_cons_of_mem _ (mem_filterMap.2 ⟨_, ha, rfl⟩)) _, label⟩
  · show (if M.readsFrame then Top.opened (some c) else p.top).label ∈ _
    split
    · exact mem_cons_of_mem _ (mem_map_of_mem hc)
    · exact label
  · simp only [Discipline.step, map_cons]
    by_cases fits : c = r
    · simp only [if_pos fits, anyRules, AnyPolicy.save]
      refine ⟨?_, label⟩
      split
      · exact held
      · exact ⟨hq.1.spellings, hq.1.types, hq.1.attributes, hq.1.order⟩
    · simpa only [if_neg fits] using hq

end ONPS

end Onps
