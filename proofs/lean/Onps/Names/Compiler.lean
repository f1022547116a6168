import Onps.Automata.Sums
import Onps.Definitions.Model
import Onps.Names.Equivariance

/-! # The compiled machine gives each trace its histories' weight (claim 6.3) -/

namespace Onps
open Lean.Grind (Field)
open List

variable {K Q Z : Type} [Field K] {B : Nat}

theorem numeral_inj {i j} (hi : IsSlot B i) (hj : IsSlot B j) : numeral i = numeral j ↔ i = j := by
  refine ⟨fun h => ?_, congrArg _⟩
  have := congrArg String.length h
  simp [numeral] at this
  omega

theorem numeral_ne (i) : numeral i ≠ "" := fun h => by
  simpa [numeral] using congrArg String.length h

namespace Registers
variable (x : Registers B)

@[simp] theorem anonymous_anonymous : x.anonymous.anonymous = x.anonymous := rfl

theorem anonymous_write (policy a spelling spelling') :
    (x.anonymous.write policy a spelling').anonymous = (x.write policy a spelling).anonymous := rfl

theorem name_anonymous {i} (h : IsSlot B i) :
    x.anonymous.name i = (x.name i).map fun n => (n.1, numeral i) := by
  simp only [name, anonymous, get_table h]; grind

theorem find_eq (n : Mention) (c : Choice)
    (h : if c.found then IsSlot B c.slot ∧ x.name c.slot = some (n.type, n.spelling) ∧
        ∀ j, IsSlot B j → x.name j = some (n.type, n.spelling) → j = c.slot
      else ∀ j, IsSlot B j → x.name j ≠ some (n.type, n.spelling)) :
    (x.find n).found = c.found ∧ (c.found → (x.find n).slot = c.slot) := by
  have := least_spec B (fun i => x.name i = some (n.type, n.spelling)) fun _ => 0
  rw [← find] at this
  cases e : c.found <;> simp [e] at this h ⊢ <;> grind

/-- Any name behaves as one of those that the compiler tries. -/
theorem encode_anonymous (n : Mention) : ∃ spelling ∈ "" :: (slots B).map numeral,
    x.anonymous.encode { n with spelling } = x.encode n := by
  have held := (least_spec B (fun i => x.name i = some (n.type, n.spelling)) fun _ => 0).1
  rw [← find] at held
  suffices ∃ spelling ∈ "" :: (slots B).map numeral,
      (x.anonymous.find { n with spelling }).found = (x.find n).found ∧
      ((x.find n).found → (x.anonymous.find { n with spelling }).slot = (x.find n).slot) by
    obtain ⟨spelling, mem, same⟩ := this
    have : x.anonymous.vacancy = x.vacancy ∧ x.anonymous.victim = x.victim := ⟨rfl, rfl⟩
    exact ⟨spelling, mem, by simp only [encode]; grind⟩
  by_cases found : (x.find n).found
  · obtain ⟨slot, name, _⟩ := held found
    refine ⟨numeral (x.find n).slot, mem_cons_of_mem _ (mem_map_of_mem (mem_slots.2 slot)),
      find_eq _ _ _ ?_⟩
    rw [if_pos found, name_anonymous _ slot, of_decide_eq_true name]
    refine ⟨slot, rfl, fun j hj e => (numeral_inj hj slot).1 ?_⟩
    rw [name_anonymous _ hj] at e
    cases h : x.name j <;> simp_all
  · refine ⟨"", mem_cons_self, find_eq _ _ _ ?_⟩
    rw [if_neg found]
    intro j hj
    simp [name_anonymous _ hj, numeral_ne]

end Registers

def AnyPolicy.save (policy : AnyPolicy) (x : Registers B) : Saved B :=
  if policy = .scoped then .registers x else .pins x.pinned

def Saved.restore (x : Registers B) : Saved B → Registers B
  | .pins pinned => { x with pinned }
  | .registers y => y

def Saved.anonymous : Saved B → Saved B
  | .pins pinned => .pins pinned
  | .registers y => .registers y.anonymous

theorem AnyPolicy.save_anonymous (policy : AnyPolicy) (x : Registers B) :
    policy.save x.anonymous = (policy.save x).anonymous := by
  unfold save; split <;> rfl

theorem Saved.restore_anonymous (saved : Saved B) (x : Registers B) :
    saved.anonymous.restore x.anonymous = (saved.restore x).anonymous := by
  cases saved <;> rfl

/-- The rules of all four policies at once. -/
def anyRules (B : Nat) (policy : AnyPolicy) : Discipline B (Saved B) where
  empty := .blank
  mention x n := (x.write policy.order (x.encode n) n.spelling, x.encode n)
  enter x := (x, policy.save x)
  leave := Saved.restore

namespace ONPS
variable (M : ONPS K B Q Z)

omit [Field K] in
theorem discipline_eq : M.discipline = anyRules B M.policy := by
  simp only [discipline, shipped_eq, scoped_eq]
  cases M.policy <;>
    exact Discipline.same (fun _ _ => rfl) ⟨rfl, fun _ => rfl, fun _ s => by cases s <;> rfl⟩

omit [Field K] in
theorem follow_name {x stack a after} (h : M.follow x stack (.internal (.inr a)) = some after) :
    ∃ n, x.encode n = a ∧ after = x.write M.policy.order a n.spelling := by
  simp only [follow, discipline_eq, Option.map_eq_some_iff] at h
  obtain ⟨result, found, rfl⟩ := h
  obtain ⟨spelling, _, rfl⟩ := mem_map.1 (mem_of_find?_eq_some found)
  have same := find?_some found
  replace same : x.encode ⟨spelling, a.type, a.attributes, a.pin⟩ = a := of_decide_eq_true same
  exact ⟨_, same, by simp only [anyRules, same]⟩

omit [Field K] in
theorem follow_encode (x : Registers B) (stack) (n : Mention) : ∃ spelling,
    M.follow x.anonymous stack (.internal (.inr (x.encode n))) =
      some (x.anonymous.write M.policy.order (x.encode n) spelling) := by
  cases h : M.follow x.anonymous stack (.internal (.inr (x.encode n))) with
  | some after => obtain ⟨n, _, rfl⟩ := M.follow_name h; exact ⟨_, rfl⟩
  | none =>
    obtain ⟨spelling, mem, same⟩ := x.encode_anonymous n
    simp only [follow, discipline_eq, Option.map_eq_none_iff, find?_eq_none] at h
    exact absurd (decide_eq_true same) (h _ (mem_map_of_mem mem))

/-- The simulation: the view's registers are the canonicalizer's without their names, and the
machine's stack holds the canonicalizer's. -/
theorem compiledRun_eq {h s t w v stack} (run : M.discipline.run s h = some (t, w))
    (registers : v.registers = s.registers.anonymous)
    (frames : s.frames.map (fun f => (f.1, f.2.anonymous)) =
      stack.map fun top => (top.label, top.saved)) :
    M.compiledRun w v stack = M.rawRun h s v stack := by
  induction h generalizing s w v stack with
  | nil => cases run; rfl
  | cons e h ih =>
    obtain ⟨s', a, w, step, rest, rfl⟩ := Discipline.run_cons run
    suffices ∃ after, M.follow v.registers stack a = some after ∧
        after.anonymous = s'.registers.anonymous ∧
        s'.frames.map (fun f => (f.1, f.2.anonymous)) =
          (M.move v stack a s'.registers).2.2.map fun top => (top.label, top.saved) by
      obtain ⟨after, follow, same, frames⟩ := this
      have move : M.move v stack a after = M.move v stack a s'.registers := by
        simp only [move, same]
      simp only [compiledRun, rawRun, step, follow, move]
      rw [ih rest rfl frames]
    obtain ⟨x, saved⟩ := s
    rw [discipline_eq] at step
    simp only [move, caller, registers]
    match e with
    | .internal (.inl _) => cases step; exact ⟨_, rfl, rfl, frames⟩
    | .call _ =>
      cases step
      simp only [follow, discipline_eq]
      exact ⟨_, rfl, rfl, by simpa [anyRules, AnyPolicy.save_anonymous] using frames⟩
    | .internal (.inr n) =>
      cases step
      obtain ⟨spelling, e⟩ := M.follow_encode x stack n
      exact ⟨_, e, rfl, frames⟩
    | .ret r =>
      obtain _ | ⟨⟨c, saved⟩, below⟩ := saved
      · cases step
      obtain _ | ⟨top, stack⟩ := stack
      · cases frames
      simp only [map_cons, cons.injEq, Prod.mk.injEq] at frames
      obtain ⟨⟨rfl, same⟩, frames⟩ := frames
      simp only [Discipline.step] at step
      split at step <;> cases step
      simp only [follow, discipline_eq, head?_cons, Option.bind_some]
      exact ⟨_, if_pos ‹_›, by simp [anyRules, ← same, Saved.restore_anonymous], frames⟩

end ONPS

end Onps
