import Onps.Names.Equivariance

/-! # Pins are safe (claim 6.2a) -/

namespace Onps
open List

variable {B : Nat} {policy : Policy}

/-- The present pins, and those that each open call saved, are the pointers from there outwards. -/
def PinsMatch : List (Table B Bool) → List (List Int) → Prop
  | [], [] => True
  | pins :: saved, top :: below =>
    (∀ i, IsSlot B i → (pins.get i ↔ i ∈ (top :: below).flatten)) ∧ PinsMatch saved below
  | _, _ => False

structure Safe (s : Snapshot B) (frames : List (List Int)) : Prop where
  pins : PinsMatch (s.registers.pinned :: s.frames.map (·.2)) frames
  live : ∀ i ∈ frames.flatten, IsSlot B i ∧ s.registers.name i ≠ none
  distinct : ∀ i j, IsSlot B i → IsSlot B j →
    s.registers.name i ≠ none → s.registers.name i = s.registers.name j → i = j

theorem Safe.step {s t : Snapshot B} {frames e a} (safe : Safe s frames)
    (step : (rules B policy).step s e = some (t, a)) :
    Safe t (nextPointers frames a) ∧
      ∀ i ∈ frames.flatten, t.registers.name i = s.registers.name i := by
  obtain ⟨x, saved⟩ := s
  obtain _ | ⟨top, below⟩ := frames
  · exact safe.pins.elim
  obtain ⟨⟨here, outer⟩, live, distinct⟩ := safe
  match e with
  | .internal (.inl _) => cases step; exact ⟨⟨⟨here, outer⟩, live, distinct⟩, fun _ _ => rfl⟩
  | .call _ => cases step; exact ⟨⟨⟨here, here, outer⟩, live, distinct⟩, fun _ _ => rfl⟩
  | .ret r =>
    obtain _ | ⟨⟨c, pins⟩, saved⟩ := saved
    · cases step
    simp only [Discipline.step] at step
    split at step <;> cases step
    exact ⟨⟨outer, fun i hi => live i (mem_append_right _ hi), distinct⟩, fun _ _ => rfl⟩
  | .internal (.inr n) =>
    cases step
    have cases := x.encode_cases n
    have type : (x.encode n).type = n.type := rfl
    generalize x.encode n = a at cases type
    have names i hi := x.name_write (i := i) (policy := policy) (a := a) (spelling := n.spelling) hi
    simp only [flatten_cons] at here live distinct cases
    refine ⟨⟨⟨fun i hi => ?_, outer⟩, fun i hi => ?_, fun i j hi hj => ?_⟩, fun i hi => ?_⟩
    · have := here i hi
      simp only [Registers.write, get_table hi, flatten_cons]
      grind
    · have := live i
      have := names i
      simp only [nextPointers, flatten_cons] at hi
      grind
    · simp only [names i hi, names j hj]
      have := distinct i j hi hj
      have := distinct i a.slot hi
      have := distinct j a.slot hj
      grind
    · have := live i hi
      have := here i this.1
      simp only [flatten_cons] at hi
      grind

theorem always_safe : (rules B policy).Always fun s w => Safe s (pointers w) := by
  have (h : List Event) : ∀ s t w frames, Safe s frames → (rules B policy).run s h = some (t, w) →
      Safe t (w.foldl nextPointers frames) := by
    induction h with
    | nil => intro _ _ _ _ safe run; cases run; exact safe
    | cons e h ih =>
      intro s t w frames safe run
      obtain ⟨_, _, _, step, rest, rfl⟩ := Discipline.run_cons run
      rw [foldl_cons]
      exact ih _ _ _ _ (safe.step step).1 rest
  refine fun h s w => this h _ s w _ ⟨⟨?_, trivial⟩, by simp, ?_⟩ <;>
    simp +contextual [Discipline.start, rules, Registers.blank, Registers.name, IsSlot]

theorem rules_safe : let d := rules B policy
    d.KeepsPinnedNames ∧ d.PinsArePointers ∧ d.NoNameTwice := by
  refine ⟨fun h s w run i hi => ?_, fun h s w run => ?_,
    fun h s w run => (always_safe h s w run).distinct⟩ <;> have safe := always_safe h s w run
  · exact ⟨(safe.live i hi).1, (safe.live i hi).2, fun e t a step => (safe.step step).2 i hi⟩
  · have pins := safe.pins
    dsimp only
    match pointers w, pins with
    | _ :: _, pins => exact pins.1

/-- Writes each name into every slot, and ignores pins. -/
def careless : Discipline 2 :=
  { rules 2 .first with
    mention := fun x n =>
      ({ x with
          occupied := table 2 fun _ => true
          spellings := table 2 fun _ => n.spelling
          types := table 2 fun _ => n.type },
        ⟨.new, 0, n.type, n.attributes, n.pin⟩) }

theorem careless_equivariant : careless.Equivariant := by
  refine Discipline.equivariant_of_step fun g s t e related => ?_
  match e with
  | .internal (.inl l) => exact step_equivariant (policy := .first) (.internal (.inl l)) related
  | .call c => exact step_equivariant (policy := .first) (.call c) related
  | .ret r => exact step_equivariant (policy := .first) (.ret r) related
  | .internal (.inr n) =>
    obtain ⟨x, spellings, frames, rfl, rfl, _⟩ := related.cases
    exact ⟨rfl, rfl, fun i hi => by simp [careless, Registers.name, get_table hi, Renaming.name]⟩

theorem careless_unsafe :
    ¬ careless.KeepsPinnedNames ∧ ¬ careless.PinsArePointers ∧ ¬ careless.NoNameTwice := by
  let mention (spelling : String) : Event := .internal (.inr ⟨spelling, "t", [], true⟩)
  refine ⟨fun h => ?_, fun h => ?_, fun h => ?_⟩ <;> have h := h [mention "a"] _ _ rfl
  · have := (h 0 (by simp [pointers, nextPointers, careless])).2.2 (mention "b") _ _ rfl
    simp [careless, Registers.name] at this
  · have := h 0 (by omega)
    simp [pointers, nextPointers, Discipline.start, careless, rules, Registers.blank] at this
  · have := h 0 1 (by omega) (by omega)
    simp [careless, Registers.name] at this

end Onps
