import Onps.Definitions.Machines

/-! # Learning from weight queries and equivalence queries -/

namespace Onps
open Lean.Grind

/-- A program that can see a function from `W` to `K` only by asking for one value at a time. -/
inductive Asking (W K α : Type)
  | answer (a : α)
  | ask (w : W) (next : K → Asking W K α)

variable {W K α C R I : Type}

def Asking.run (f : W → K) : Asking W K α → α
  | .answer a => a
  | .ask w next => (next (f w)).run f

/-- The number of weight queries. -/
def Asking.cost (f : W → K) : Asking W K α → Nat
  | .answer _ => 0
  | .ask w next => (next (f w)).cost f + 1

/-- A learner proposes a machine in each state, and goes to the next on a counterexample. -/
structure Learner (K C R I State : Type) where
  start : Asking (Word C R I) K State
  propose : State → VPA K C R I Nat (Nat × C)
  refine : State → Word C R I → Asking (Word C R I) K State

/-- Whichever counterexamples of length at most `m` it is given, the learner reaches a machine that
has none within `e` equivalence queries, the last included, and `q` weight queries. -/
def Learner.Within [Field K] {State} (L : Learner K C R I State) (f : Word C R I → K) (m : Nat) :
    (e : Nat) → (q : Nat) → Asking (Word C R I) K State → Prop
  | 0, _, _ => False
  | e + 1, q, step => step.cost f ≤ q ∧
    ∀ w, w.length ≤ m → (L.propose (step.run f)).weight w ≠ f w →
      L.Within f m e (q - step.cost f) (L.refine (step.run f) w)

end Onps
