import Onps.Automata.Equivalence
import Onps.Names.FewNames
import Onps.Names.FiniteMachine

/-!
# Equivalence on raw histories is decidable (claim 6.5a)

A history on which two declarations differ closes its frames. Spelled anew it has the same traces,
and so the same weights. One of those is not zero, so all its events are declared.
-/

namespace Onps
open Lean.Grind (Field Semiring)
open List

variable {K Q Z Q' Z' : Type} [Field K] {B B' : Nat} {spellings : List String}

theorem anyRules_nominal (policy) : (anyRules B policy).Nominal := by
  have shared := rules_nominal (B := B) (policy := policy.order)
  refine ⟨shared.empty, shared.mention, fun _ => rfl, ?_⟩
  cases policy with
  | shared => exact shared.leave
  | «scoped» => exact scoped_nominal.leave

namespace ONPS
variable (M : ONPS K B Q Z) (M' : ONPS K B' Q' Z')

def DeclaresEvent : Event → Prop
  | .call label | .ret label => label ∈ M.frames
  | .internal (.inl label) => label ∈ M.symbols
  | .internal (.inr n) => n.type ∈ M.types ∧ n.attributes ∈ M.attributes ∧ (n.pin → M.pins)

theorem of_rawRun_ne_zero {h s v stack} (ne : M.rawRun h s v stack ≠ 0)
    (height : s.frames.length = stack.length) :
    Closes Eq (s.frames.map (·.1)) h ∧ ∀ e ∈ h, M.DeclaresEvent e := by
  induction h generalizing s v stack with
  | nil => cases stack <;> simp_all [rawRun]
  | cons e h ih =>
    rw [rawRun, discipline_eq] at ne
    split at ne
    · exact absurd rfl ne
    rename_i t a step
    have declared : M.declares a :=
      Classical.byContradiction fun no => ne (by simp [move, no, Semiring.zero_mul])
    have rest := ih fun zero => ne ((congrArg _ zero).trans (Semiring.mul_zero _))
    rw [forall_mem_cons, DeclaresEvent.eq_def]
    match e with
    | .internal (.inl _) | .internal (.inr _) =>
      cases step
      exact ⟨(rest height).1, of_decide_eq_true declared, (rest height).2⟩
    | .call _ =>
      cases step
      have rest := rest (congrArg (· + 1) height)
      exact ⟨rest.1, of_decide_eq_true declared, rest.2⟩
    | .ret r =>
      obtain ⟨x, _ | ⟨⟨c, saved⟩, below⟩⟩ := s
      · cases step
      simp only [Discipline.step] at step
      split at step <;> cases step
      have rest := rest (by simp [← height])
      exact ⟨⟨‹_›, rest.1⟩, of_decide_eq_true declared, rest.2⟩

theorem of_weight_ne_zero {h} (ne : M.weight h ≠ 0) :
    Balanced Eq h ∧ ∀ e ∈ h, M.DeclaresEvent e :=
  (M.of_rawRun_ne_zero ne rfl).imp_left balanced_iff.2

theorem rawRun_of_bad_return {h s} (bad : M.discipline.run s h = none) (v stack) :
    M.rawRun h s v stack = 0 := by
  induction h generalizing s v stack with
  | nil => cases bad
  | cons e h ih =>
    rw [rawRun]
    split
    · rfl
    rename_i t a step
    simp [ih (s := t) (by simpa [Discipline.run, step] using bad), Semiring.mul_zero]

/-- A weight is a function of the trace. -/
theorem weight_eq (h) : M.weight h = ((M.discipline.trace h).map M.compiled).getD 0 := by
  rw [Discipline.trace]
  cases run : M.discipline.run M.discipline.start h with
  | none => exact M.rawRun_of_bad_return run ..
  | some result => exact (M.compiledRun_eq run rfl rfl).symm

theorem same_weights (distinct : spellings.Nodup) (room : 3 * (B + B') < spellings.length)
    (agree : ∀ h, SpelledFrom spellings h → M.weight h = M'.weight h) : M.weight = M'.weight := by
  funext h
  by_cases closed : Balanced Eq h
  · obtain ⟨k, _, spelled, one, other⟩ := few_names (anyRules_nominal M.policy)
      (anyRules_nominal M'.policy) distinct room closed
    simpa only [weight_eq, discipline_eq, one, other] using agree k spelled
  · have := mt (M.of_weight_ne_zero (h := h))
    have := mt (M'.of_weight_ne_zero (h := h))
    grind

omit [Field K] in
theorem has_of_declared {h} (spelled : SpelledFrom spellings h)
    (declared : ∀ e ∈ h, M.DeclaresEvent e) {frames symbols names}
    (more : M.frames ⊆ frames ∧ M.symbols ⊆ symbols ∧ M.mentions spellings ⊆ names) :
    ∀ e ∈ h, Alphabet.Has ⟨frames, frames, symbols.map .inl ++ names.map .inr⟩ e := by
  intro e he
  match e, declared e he with
  | .call _, mem | .ret _, mem => exact more.1 mem
  | .internal (.inl _), mem => exact mem_append_left _ (mem_map_of_mem (more.2.1 mem))
  | .internal (.inr n), ⟨type, attributes, pin⟩ =>
    refine mem_append_right _ (mem_map_of_mem (more.2.2 ?_))
    simp only [mentions, mem_flatMap, mem_map]
    exact ⟨_, spelled n he, _, type, _, attributes, n.pin, by grind, rfl⟩

theorem compare_decides [DecidableEq K] [DecidableEq Q] [DecidableEq Z] [DecidableEq Q']
    [DecidableEq Z'] (finite : ∀ L, M.onNames.FiniteOver L) (finite' : ∀ L, M'.onNames.FiniteOver L)
    (distinct : spellings.Nodup) (room : 3 * (B + B') < spellings.length) :
    Decides (M.compare M' spellings) (∀ h, M.weight h = M'.weight h) := by
  refine (Comparison.decides (finite _) (finite' _)).imp_right fun right fuel answer e =>
    (right fuel answer e).trans ?_
  simp only [onNames_weight]
  refine ⟨fun agree => congrFun (M.same_weights M' distinct room fun h spelled => ?_),
    fun agree h _ => agree h⟩
  by_cases zero : M.weight h = 0
  · by_cases zero' : M'.weight h = 0
    · rw [zero, zero']
    exact agree h <| M'.has_of_declared spelled (M'.of_weight_ne_zero zero').2
      (by simp +contextual [subset_def])
  · exact agree h <| M.has_of_declared spelled (M.of_weight_ne_zero zero).2
      (by simp +contextual [subset_def])

end ONPS

end Onps
