import Onps.Automata.Bounds
import Onps.Names.Compiler

/-!
# Reading the top frame costs states (claim 6.3a)

A well-matched word multiplies the weight by a factor that depends on the top frame alone. There
are `m + 1` top frames, and the words `ε, x₁, …, xₘ` tell them apart.
-/

namespace Onps.TopFrame
open Lean.Grind List

variable (K : Type) [Field K] (labels : List String)

/-- The compiled machine, with only the top frame's label for a state. -/
def run : List Canonical → Option String → List (String × Option String) → K
  | [], _, stack => if stack.isEmpty then 1 else 0
  | .internal (.inl a) :: w, top, stack =>
    (if a ∈ labels then if top = some a then 1 else 0 else 0) * run w top stack
  | .internal (.inr _) :: _, _, _ => 0
  | .call c :: w, top, stack => if c ∈ labels then run w (some c) ((c, top) :: stack) else 0
  | .ret _ :: _, _, [] => 0
  | .ret r :: w, _, (c, top) :: stack => (if c = r ∧ r ∈ labels then 1 else 0) * run w top stack

theorem compiledRun_eq (w v stack) : (frameReader K labels).compiledRun w v stack =
    run K labels w v.top.label (stack.map fun c => (c.label, c.top.label)) := by
  induction w generalizing v stack with
  | nil => cases stack <;> rfl
  | cons a w ih =>
    simp only [ONPS.compiledRun, ih]
    match a, stack with
    | .internal (.inr a), _ =>
      split <;> simp [run, ONPS.move, ONPS.declares, frameReader, Semiring.zero_mul]
    | .ret _, [] => rfl
    | .ret r, c :: _ =>
      by_cases e : c.label = r <;> by_cases known : r ∈ labels <;>
        simp [run, ONPS.follow, ONPS.move, ONPS.declares, frameReader, e, known, Semiring.zero_mul]
    | .internal (.inl a), _ =>
      by_cases known : a ∈ labels <;>
        simp [run, ONPS.follow, ONPS.move, ONPS.declares, ONPS.nextTop, frameReader, known]
    | .call c, _ =>
      by_cases e : c ∈ labels <;> simp [run, ONPS.follow, ONPS.move, ONPS.declares, ONPS.nextTop,
        ONPS.caller, frameReader, Top.opened, e, Semiring.zero_mul, Semiring.one_mul]

theorem compiled_eq (w) : (frameReader K labels).compiled w = run K labels w none [] :=
  compiledRun_eq ..

theorem factor {w} (h : WellMatched w) (top) :
    ∃ x : K, ∀ v stack, run K labels (w ++ v) top stack = x * run K labels v top stack := by
  induction h generalizing top with
  | empty => exact ⟨1, fun _ _ => (Semiring.one_mul _).symm⟩
  | internal a _ ih =>
    obtain ⟨x, e⟩ := ih top
    cases a with
    | inl a => exact ⟨_ * x, fun _ _ => by rw [cons_append, run, e, ← Semiring.mul_assoc]⟩
    | inr => exact ⟨0, fun _ _ => (Semiring.zero_mul _).symm⟩
  | @nest c r _ _ _ _ _ inner outer =>
    obtain ⟨x, hx⟩ := inner (some c)
    obtain ⟨y, hy⟩ := outer top
    refine ⟨if c = r ∧ r ∈ labels then x * y else 0, fun v stack => ?_⟩
    simp only [cons_append, append_assoc, run, hx, hy]
    clear hx hy inner outer
    grind

theorem context_rank (distinct : labels.Nodup) :
    HasRank (contextHankel (frameReader K labels).compiled) (labels.length + 1) := by
  let tops := none :: labels.map some
  have size : tops.length = labels.length + 1 := by simp [tops]
  have nodup : tops.Nodup := nodup_cons.2 ⟨by simp, nodup_map distinct (by simp)⟩
  rw [← size]
  constructor
  · let basis (top) (w : Nested String String (String ⊕ Coded)) := (factor K labels w.2 top).choose
    have linear (u v) : ∀ top ∈ tops, ∀ stack : List _, (∀ c ∈ stack, c.2 ∈ tops) →
        InSpan tops basis fun w => run K labels (u ++ (w.val ++ v)) top stack := by
      induction u with
      | nil =>
        exact fun top mem stack _ =>
          ((InSpan.member nodup mem).smul (run K labels v top stack)).of_eq
          fun w => ((factor K labels w.2 top).choose_spec v stack).trans (CommSemiring.mul_comm ..)
      | cons a u ih =>
        intro top mem stack below
        match a, stack with
        | .internal (.inl _), _ => exact .smul _ (ih top mem _ below)
        | .internal (.inr _), _ | .ret _, [] => exact .zero fun _ => rfl
        | .ret _, (_, top) :: _ =>
          exact .smul _ (ih top (forall_mem_cons.1 below).1 _ (forall_mem_cons.1 below).2)
        | .call c, stack =>
          by_cases known : c ∈ labels
          · exact (ih (some c) (by simp [tops, known]) ((c, top) :: stack)
              (forall_mem_cons.2 ⟨mem, below⟩)).of_eq fun _ => if_pos known
          · exact .zero fun _ => if_neg known
    exact .of_columns _ basis fun c =>
      (linear c.val.1 c.val.2 none mem_cons_self [] nofun).of_eq fun _ => compiled_eq ..
  · intro n h
    refine h.triangular tops (fun | none => .empty | some a => .letter (.inl a))
      (fun | none => Nested.empty.context .empty
           | some c => ⟨([.call c], [.ret c]), .nest (u := []) trivial .empty .empty⟩) ?_
      (pairwise_cons.2 ⟨?_, pairwise_map.2 (distinct.imp ?_)⟩) <;>
    simp +contextual [tops, contextHankel, compiled_eq, run, Nested.empty, Nested.letter,
      Nested.context] <;> grind

end Onps.TopFrame
