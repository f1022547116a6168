import Onps.Names.Safety

/-!
# Claims 6.2 and 6.2a under `scoped`

A name does what it does under LRU, so each proof reuses that case, and adds the saved registers.
-/

namespace Onps
open List

variable {B : Nat} {policy : Policy} {g : Renaming String String}

theorem Renaming.Carries.mention {x y : Registers B} (carries : g.Carries x y) (n : Mention) :
    let image := (rules B policy).mention y { n with spelling := g.to n.type n.spelling }
    image.2 = ((rules B policy).mention x n).2 ∧
      g.Carries ((rules B policy).mention x n).1 image.1 := by
  obtain ⟨same, after⟩ := step_equivariant (policy := policy) (.internal (.inr n)) carries
  exact ⟨(Sum.inr.inj (Symbol.internal.inj same)).symm, after⟩

theorem rules_nominal : (rules B policy).Nominal where
  empty i hi := by simp [rules, Registers.blank, Registers.name, get_table hi]
  mention _ _ _ n carries := carries.mention n
  enter _ := rfl
  leave g x x' y y' outer inner := by
    obtain ⟨_, _, _, ⟨⟩, ⟨⟩, _⟩ := Renaming.Relates.cases outer
    obtain ⟨_, _, _, ⟨⟩, ⟨⟩, names⟩ := Renaming.Relates.cases inner
    exact ⟨rfl, names⟩

theorem scoped_nominal : (scopedRules B).Nominal where
  empty := (rules_nominal (policy := .lru)).empty
  mention := (rules_nominal (policy := .lru)).mention
  enter _ := rfl
  leave _ _ _ _ _ outer _ := outer

variable {s t s' t' : Snapshot B (Registers B)}

theorem scoped_step_equivariant {e a} (related : s.Related g.Carries t)
    (step : (scopedRules B).step s e = some (s', a)) :
    ∃ t', (scopedRules B).step t (g.event e) = some (t', a) ∧ s'.Related g.Carries t' := by
  obtain ⟨x, ours⟩ := s
  obtain ⟨y, theirs⟩ := t
  obtain ⟨top, below⟩ := related
  match e with
  | .internal (.inl _) => cases step; exact ⟨_, rfl, top, below⟩
  | .call _ => cases step; exact ⟨_, rfl, top, rfl, top, below⟩
  | .internal (.inr n) =>
    cases step
    obtain ⟨same, after⟩ := top.mention (policy := .lru) n
    exact ⟨⟨_, theirs⟩, congrArg (fun a => some (_, Symbol.internal (Sum.inr a))) same, after, below⟩
  | .ret r =>
    obtain _ | ⟨⟨c, _⟩, _⟩ := ours
    · cases step
    obtain _ | ⟨⟨c', saved⟩, rest⟩ := theirs
    · exact below.elim
    obtain ⟨label, caller, below⟩ := below
    simp only [Discipline.step] at step
    split at step <;> cases step
    exact ⟨⟨saved, rest⟩, if_pos (label.symm.trans ‹_›), caller, below⟩

theorem scoped_equivariant {h w} (related : s.Related g.Carries t)
    (run : (scopedRules B).run s h = some (s', w)) :
    ∃ t', (scopedRules B).run t (h.map g.event) = some (t', w) ∧ s'.Related g.Carries t' := by
  induction h generalizing s t w with
  | nil => cases run; exact ⟨t, rfl, related⟩
  | cons e h ih =>
    obtain ⟨_, _, _, step, rest, rfl⟩ := Discipline.run_cons run
    obtain ⟨_, step, related⟩ := scoped_step_equivariant related step
    obtain ⟨t', rest, related⟩ := ih related rest
    exact ⟨t', by simp [Discipline.run, step, rest], related⟩

/-- The two lie in one orbit. -/
abbrev Alike (x y : Registers B) : Prop := ∃ g : Renaming String String, g.Carries x y

/-- What a step did, by the symbol that it gave. -/
theorem scoped_step_cases {e a} (step : (scopedRules B).step s e = some (t, a)) :
    match a with
    | .call c => t = ⟨s.registers, (c, s.registers) :: s.frames⟩
    | .ret r => s.frames = (r, t.registers) :: t.frames
    | .internal a => t.frames = s.frames ∧
      ∀ frames, (rules B .lru).step ⟨s.registers, frames⟩ e =
        some (⟨t.registers, frames⟩, .internal a) := by
  match e with
  | .internal (.inl _) | .internal (.inr _) => cases step; exact ⟨rfl, fun _ => rfl⟩
  | .call _ => cases step; rfl
  | .ret r =>
    obtain ⟨x, _ | ⟨⟨c, saved⟩, below⟩⟩ := s
    · cases step
    simp only [Discipline.step] at step
    split at step <;> cases step
    subst c; rfl

theorem scoped_same_orbits {h h' w} (related : s.Related Alike t)
    (ours : (scopedRules B).run s h = some (s', w))
    (theirs : (scopedRules B).run t h' = some (t', w)) : s'.Related Alike t' := by
  induction h generalizing s t h' w with
  | nil =>
    cases ours
    cases h' with
    | nil => cases theirs; exact related
    | cons => obtain ⟨_, _, _, _, _, e⟩ := Discipline.run_cons theirs; cases e
  | cons e h ih =>
    obtain ⟨s₁, a, w, step, rest, rfl⟩ := Discipline.run_cons ours
    cases h' with
    | nil => cases theirs
    | cons e' h' =>
      obtain ⟨t₁, _, _, step', rest', same⟩ := Discipline.run_cons theirs
      cases same
      refine ih ?_ rest rest'
      have one := scoped_step_cases step
      have other := scoped_step_cases step'
      obtain ⟨top, below⟩ := related
      cases a with
      | call c => cases one; cases other; exact ⟨top, rfl, top, below⟩
      | ret r => dsimp only at one other; rw [one, other] at below; exact below.2
      | internal a =>
        obtain ⟨g, top⟩ := top
        refine ⟨?_, by rw [one.1, other.1]; exact below⟩
        exact rules_same_orbits (policy := .lru) (h := [e]) (h' := [e']) (w := [.internal a]) top
          (by simp [Discipline.run, one.2]) (by simp [Discipline.run, other.2])

/-- The state as it would be if the calls had saved only their pins. -/
def Snapshot.pinsOnly (s : Snapshot B (Registers B)) : Snapshot B :=
  ⟨s.registers, s.frames.map fun f => (f.1, f.2.pinned)⟩

/-- Each frame's registers are safe, and have the names at which the frames around it point. -/
def AllSafe : Registers B → List (String × Registers B) → List (List Int) → Prop
  | x, [], frames => Safe (Snapshot.pinsOnly ⟨x, []⟩) frames
  | x, f :: saved, frames => Safe (Snapshot.pinsOnly ⟨x, f :: saved⟩) frames ∧
    (∀ i ∈ frames.tail.flatten, x.name i = f.2.name i) ∧ AllSafe f.2 saved frames.tail

theorem AllSafe.top {x : Registers B} {saved frames} (h : AllSafe x saved frames) :
    Safe (Snapshot.pinsOnly ⟨x, saved⟩) frames := by
  cases saved
  · exact h
  · exact h.1

/-- A frame's own pointers end at its return, which takes its names with it. -/
theorem AllSafe.step {frames e a} (safe : AllSafe s.registers s.frames frames)
    (step : (scopedRules B).step s e = some (t, a)) :
    AllSafe t.registers t.frames (nextPointers frames a) ∧
      ∀ i ∈ frames.flatten, i ∈ (nextPointers frames a).flatten →
        t.registers.name i = s.registers.name i := by
  have did := scoped_step_cases step
  have top := safe.top
  cases a with
  | call c =>
    cases did
    exact ⟨⟨(top.step (policy := .lru) (e := .call c) rfl).1, fun _ _ => rfl, safe⟩,
      fun _ _ _ => rfl⟩
  | ret r =>
    dsimp only at did
    rw [did] at safe
    exact ⟨safe.2.2, fun i _ open_ => (safe.2.1 i open_).symm⟩
  | internal a =>
    obtain ⟨after, kept⟩ := top.step (did.2 _)
    have outer : (nextPointers frames (.internal a)).tail = frames.tail := by
      cases frames <;> cases a <;> rfl
    refine ⟨?_, fun i hi _ => kept i hi⟩
    rw [did.1]
    generalize s.frames = saved at safe after
    cases saved with
    | nil => exact after
    | cons f saved =>
      refine ⟨after, fun i hi => ?_, outer ▸ safe.2.2⟩
      rw [outer] at hi
      refine (kept i ?_).trans (safe.2.1 i hi)
      cases frames with
      | nil => exact hi
      | cons => exact mem_append_right _ hi

theorem scoped_always_safe :
    (scopedRules B).Always fun s w => AllSafe s.registers s.frames (pointers w) := by
  have (h : List Event) : ∀ (s t : Snapshot B (Registers B)) w frames,
      AllSafe s.registers s.frames frames → (scopedRules B).run s h = some (t, w) →
      AllSafe t.registers t.frames (w.foldl nextPointers frames) := by
    induction h with
    | nil => intro _ _ _ _ safe run; cases run; exact safe
    | cons e h ih =>
      intro s t w frames safe run
      obtain ⟨_, _, _, step, rest, rfl⟩ := Discipline.run_cons run
      rw [foldl_cons]
      exact ih _ _ _ _ (safe.step step).1 rest
  exact fun h s w => this h _ s w _ (always_safe (policy := .lru) [] _ _ rfl)

theorem scoped_safe : let d := scopedRules B
    d.KeepsOpenPins ∧ d.PinsArePointers ∧ d.NoNameTwice := by
  refine ⟨fun h s w run i hi => ?_, fun h s w run => ?_,
    fun h s w run => (scoped_always_safe h s w run).top.distinct⟩ <;>
    have safe := scoped_always_safe h s w run
  · exact ⟨(safe.top.live i hi).1, (safe.top.live i hi).2,
      fun e t a step => (safe.step step).2 i hi⟩
  · have pins := safe.top.pins
    dsimp only
    match pointers w, pins with
    | _ :: _, pins => exact pins.1

end Onps
