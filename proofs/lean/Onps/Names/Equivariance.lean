import Onps.Names.Renamings
import Onps.Names.Rules

/-! # Canonical traces ignore names (claim 6.2), for the shipped step -/

namespace Onps

variable {B : Nat} {policy : Policy} {g : Renaming String String} {s t : Snapshot B}

/-- Two runs fail together, or give the same output and related states. -/
def Renaming.Agree {α : Type} (g : Renaming String String) :
    Option (Snapshot B × α) → Option (Snapshot B × α) → Prop
  | some (s, v), some (t, w) => v = w ∧ g.Relates s t
  | none, none => True
  | _, _ => False

theorem Discipline.run_cons {S} {d : Discipline B S} {s t e h w}
    (run : d.run s (e :: h) = some (t, w)) :
    ∃ s' a w', d.step s e = some (s', a) ∧ d.run s' h = some (t, w') ∧ w = a :: w' := by
  simp only [Discipline.run, Option.bind_eq_some_iff, Option.map_eq_some_iff] at run
  obtain ⟨⟨s', a⟩, step, ⟨t, w'⟩, rest, e⟩ := run
  cases e
  exact ⟨s', a, w', step, rest, rfl⟩

theorem Discipline.equivariant_of_step {d : Discipline B}
    (step : ∀ (g : Renaming _ _) s t e, g.Relates s t →
      g.Agree (d.step s e) (d.step t (g.event e))) :
    d.Equivariant := by
  intro g s t h related
  induction h generalizing s t with
  | nil => exact ⟨rfl, related⟩
  | cons e h ih =>
    have first := step g s t e related
    simp only [List.map_cons, Discipline.run]
    match d.step s e, d.step t (g.event e), first with
    | none, none, _ => trivial
    | some (s, _), some (t, _), ⟨same, related⟩ =>
      have rest := ih s t related
      simp only [Option.bind_some]
      match d.run s h, d.run t (h.map g.event), rest with
      | none, none, _ => trivial
      | some _, some _, ⟨tail, related⟩ => exact ⟨by simp [same, tail], related⟩

/-- Related states, taken apart. -/
theorem Renaming.Relates.cases (h : g.Relates s t) : ∃ x spellings frames,
    s = ⟨x, frames⟩ ∧ t = ⟨{ x with spellings }, frames⟩ ∧
    ∀ i, IsSlot B i → Registers.name { x with spellings } i = (x.name i).map g.name := by
  obtain ⟨e, names⟩ := h
  exact ⟨s.registers, t.registers.spellings, s.frames, rfl, e, by rw [e] at names; exact names⟩

theorem step_equivariant (e) (related : g.Relates s t) :
    g.Agree ((rules B policy).step s e) ((rules B policy).step t (g.event e)) := by
  obtain ⟨x, spellings, frames, rfl, rfl, names⟩ := related.cases
  match e with
  | .internal (.inl _) | .call _ => exact ⟨rfl, rfl, names⟩
  | .ret r =>
    obtain _ | ⟨⟨c, saved⟩, below⟩ := frames
    · trivial
    · simp only [Renaming.event, Discipline.step]
      split
      · exact ⟨rfl, rfl, names⟩
      · trivial
  | .internal (.inr n) =>
    have same := x.encode_congr n (spellings := spellings) (spelling := g.to n.type n.spelling) <|
      least_congr fun i hi => ⟨decide_eq_decide.2
        (names i hi ▸ g.map_name_eq (n := (n.type, n.spelling))), rfl⟩
    simp only [Renaming.event, Discipline.step, rules, same]
    refine ⟨rfl, rfl, fun i hi => ?_⟩
    simp only [Registers.name_write _ hi, names i hi]
    split <;> rfl

theorem rules_equivariant : (rules B policy).Equivariant :=
  Discipline.equivariant_of_step fun _ _ _ => step_equivariant

/-- Events with one symbol, from related states, are related by a renaming of those states. -/
theorem events_of_same_symbol {e e' s' t' a} (related : g.Relates s t)
    (ours : (rules B policy).step s e = some (s', a))
    (theirs : (rules B policy).step t e' = some (t', a)) :
    ∃ g' : Renaming String String, g'.Relates s t ∧ g'.event e = e' := by
  have source {s s' : Snapshot B} {e} (h : (rules B policy).step s e = some (s', a)) :
      match a with
      | .call c => e = .call c
      | .ret r => e = .ret r
      | .internal (.inl l) => e = .internal (.inl l)
      | .internal (.inr a) => ∃ n, e = .internal (.inr n) ∧ s.registers.encode n = a := by
    unfold Discipline.step at h
    simp only [rules] at h
    grind
  have ours := source ours
  have theirs := source theirs
  match a with
  | .call _ | .ret _ | .internal (.inl _) => exact ⟨g, related, by rw [ours, theirs]; rfl⟩
  | .internal (.inr a) =>
    obtain ⟨n, rfl, hn⟩ := ours
    obtain ⟨n', rfl, hn'⟩ := theirs
    have fields : n.type = n'.type ∧ n.attributes = n'.attributes ∧ n.pin = n'.pin := by
      have := hn.trans hn'.symm
      simp_all [Registers.encode, Coded.ext_iff]
    have first := s.registers.encode_cases n
    have second := t.registers.encode_cases n'
    simp only [hn, hn'] at first second
    have names := related.2
    obtain ⟨g', e, rest⟩ := g.of_same_code (fun m => ∃ i, IsSlot B i ∧ s.registers.name i = some m)
      (n := (n.type, n.spelling)) (n' := (n'.type, n'.spelling)) fields.1 (by
        obtain ⟨code, slot, held⟩ | ⟨absent, code⟩ := first
        · have := names _ slot
          exact .inl (by grind)
        · exact .inr ⟨by grind, fun m ⟨i, slot, held⟩ => by have := names i slot; grind⟩)
    refine ⟨g', ⟨related.1, fun i slot => ?_⟩, ?_⟩
    · rw [names i slot]
      cases held : s.registers.name i with
      | none => rfl
      | some m => exact congrArg some (rest m ⟨i, slot, held⟩).symm
    · cases n'; simp_all [Renaming.event, Renaming.name]

theorem rules_same_orbits {h h' s' t' w} (related : g.Relates s t)
    (ours : (rules B policy).run s h = some (s', w))
    (theirs : (rules B policy).run t h' = some (t', w)) :
    ∃ g' : Renaming String String, g'.Relates s' t' := by
  induction h generalizing g s t h' w with
  | nil =>
    cases ours
    cases h' with
    | nil => cases theirs; exact ⟨g, related⟩
    | cons => obtain ⟨_, _, _, _, _, e⟩ := Discipline.run_cons theirs; cases e
  | cons e h ih =>
    obtain ⟨s₁, a, w, step, rest, rfl⟩ := Discipline.run_cons ours
    cases h' with
    | nil => cases theirs
    | cons e' h' =>
      obtain ⟨t₁, _, _, step', rest', same⟩ := Discipline.run_cons theirs
      cases same
      obtain ⟨g', related, rfl⟩ := events_of_same_symbol related step step'
      have next := step_equivariant (policy := policy) e related
      rw [step, step'] at next
      exact ih next.2 rest rest'

end Onps
