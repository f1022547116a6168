import Onps.Definitions.Names
import Onps.Step

/-!
# A bounded ONPS and its compiler

A model of `onps.formal.model`, on top of the shipped register step.
-/

namespace Onps
open Lean.Grind

/-- The four shipped policies. Under three of them, all frames share one set of names. -/
inductive AnyPolicy | shared (order : Policy) | «scoped»
  deriving DecidableEq

def AnyPolicy.order : AnyPolicy → Policy
  | .shared order => order
  | .scoped => .lru

/-- What a call saves: the pins or, under `scoped`, the whole registers. -/
inductive Saved (B : Nat) | pins (pins : Table B Bool) | registers (x : Registers B)
  deriving DecidableEq

/-- The frame on top of the stack: its label, which the root lacks, and the slots that it pinned. -/
structure Top (B : Nat) where
  label : Option String
  pointers : Table B Bool
  deriving DecidableEq

/-- What a rule may read. The names in `registers` are replaced by their slots' numbers. -/
structure View (B : Nat) (Q Z : Type) where
  control : Q
  coordinate : Z
  registers : Registers B
  top : Top B
  deriving DecidableEq

/-- What a call pushes. -/
structure Caller (B : Nat) (Q Z : Type) where
  label : String
  control : Q
  coordinate : Z
  top : Top B
  saved : Saved B
  deriving DecidableEq

/-- An ONPS with `B` slots, controls `Q` and coordinates `Z`. The `rule` is any function at all.
It gives a weight, which is zero to forbid the event, and the next control and coordinate. At a
return it also sees what is popped. -/
structure ONPS (K : Type) (B : Nat) (Q Z : Type) where
  control : Q
  coordinate : Z
  frames : List String
  symbols : List String
  types : List String
  attributes : List (List String)
  pins : Bool
  policy : AnyPolicy
  readsFrame : Bool
  rule : View B Q Z → Option (Caller B Q Z) → Canonical → K × Q × Z
  final : View B Q Z → K

variable {K Q Z : Type} [Field K] {B : Nat}

/-- A spelling for a slot's number, in unary. No slot is spelled "". -/
def numeral (i : Int) : String := .ofList (.replicate (i.toNat + 1) '1')

def Registers.anonymous (x : Registers B) : Registers B :=
  { x with spellings := table B fun i => if x.occupied.get i then numeral i else "" }

def Top.opened (label : Option String) : Top B := ⟨label, table B fun _ => false⟩

namespace ONPS
variable (M : ONPS K B Q Z)

/-- The printed step of its policy. -/
def discipline : Discipline B (Saved B) :=
  let shared := shipped B M.policy.order
  let saving := shipped.scoped B
  { empty := if M.policy = .scoped then saving.empty else shared.empty
    mention := if M.policy = .scoped then saving.mention else shared.mention
    enter x :=
      if M.policy = .scoped then (saving.enter x).map id .registers
      else (shared.enter x).map id .pins
    leave x := fun | .registers y => saving.leave x y | .pins pins => shared.leave x pins }

def initial : View B Q Z := ⟨M.control, M.coordinate, M.discipline.empty.anonymous, .opened none⟩

/-- The symbol is in the alphabet that the ONPS declares. -/
def declares : Canonical → Bool
  | .call label | .ret label => label ∈ M.frames
  | .internal (.inl label) => label ∈ M.symbols
  | .internal (.inr a) => a.type ∈ M.types ∧ a.attributes ∈ M.attributes ∧ (a.pin → M.pins)

/-- The top frame after a symbol that is no return. It stays the root if no rule reads it. -/
def nextTop (top : Top B) : Canonical → Top B
  | .call label => if M.readsFrame then .opened label else top
  | .internal (.inr a) =>
    { top with pointers := table B fun i =>
        top.pointers.get i || (M.readsFrame && a.pin && i == a.slot) }
  | _ => top

def caller (label : String) (v : View B Q Z) : Caller B Q Z :=
  ⟨label, v.control, v.coordinate, v.top, (M.discipline.enter v.registers).2⟩

/-- The weight of a symbol, and the view and the stack after it, given the registers after it. -/
def move (v : View B Q Z) (stack : List (Caller B Q Z)) (a : Canonical) (after : Registers B) :
    K × View B Q Z × List (Caller B Q Z) :=
  let popped := match a with | .ret _ => stack.head? | _ => none
  let (weight, control, coordinate) := M.rule v popped a
  (if M.declares a then weight else 0,
   ⟨control, coordinate, after.anonymous, (popped.map (·.top)).getD (M.nextTop v.top a)⟩,
   match a with
   | .call c => M.caller c v :: stack
   | .ret _ => stack.tail
   | .internal _ => stack)

/-- The run on raw names: the canonicalizer keeps them, and the rule sees a view. -/
def rawRun : List Event → Snapshot B (Saved B) → View B Q Z → List (Caller B Q Z) → K
  | [], _, v, stack => if stack.isEmpty then M.final v else 0
  | e :: h, s, v, stack =>
    match M.discipline.step s e with
    | none => 0
    | some (s, a) =>
      let (weight, v, stack) := M.move v stack a s.registers
      weight * rawRun h s v stack

/-- The weight of a history of raw names: `ONPS.weight`. -/
def weight (h : List Event) : K := M.rawRun h M.discipline.start M.initial []

/-- The name-free registers after a canonical symbol, if some event has that symbol here. Up to
renaming, a name is a fresh one or one that a slot holds, so the compiler tries only those. -/
def follow (x : Registers B) (stack : List (Caller B Q Z)) : Canonical → Option (Registers B)
  | .call _ => some (M.discipline.enter x).1
  | .ret r => stack.head?.bind fun top =>
    if top.label = r then some (M.discipline.leave x top.saved) else none
  | .internal (.inl _) => some x
  | .internal (.inr a) =>
    let tries := ("" :: (slots B).map numeral).map fun spelling =>
      M.discipline.mention x ⟨spelling, a.type, a.attributes, a.pin⟩
    (tries.find? (·.2 = a)).map (·.1)

/-- The run of the compiled machine. Its states are views, and it never sees a name. -/
def compiledRun : List Canonical → View B Q Z → List (Caller B Q Z) → K
  | [], v, stack => if stack.isEmpty then M.final v else 0
  | a :: w, v, stack =>
    match M.follow v.registers stack a with
    | none => 0
    | some after =>
      let (weight, v, stack) := M.move v stack a after
      weight * compiledRun w v stack

/-- The function of canonical traces that `ONPS.compile` gives a machine for. -/
def compiled (w : List Canonical) : K := M.compiledRun w M.initial []

/-- What the control must hold besides Q: the eviction order, and the top frame if it is read. -/
def extraControl : Nat :=
  (if M.policy.order = .first then 1 else factorial B) *
  (if M.readsFrame then (M.frames.length + 1) * (if M.pins then 2 ^ B else 1) else 1)

/-- The orbits of the registers when no name sits in two slots (claim A.1a). -/
def orbits : Nat := (1 + 2 * M.types.length * M.attributes.length) ^ B

end ONPS

/-- Under LRU, with one type and no pins, every event weighs 1. Here `|Q| = |Z| = 1`. -/
def everyTrace (K : Type) [Field K] (B : Nat) : ONPS K B Unit Unit where
  control := ()
  coordinate := ()
  frames := []
  symbols := []
  types := ["t"]
  attributes := [[]]
  pins := false
  policy := .shared .lru
  readsFrame := false
  rule _ _ _ := (1, (), ())
  final _ := 1

/-- A symbol may stand only directly inside the frame with its label. Here `B = 0` too. -/
def frameReader (K : Type) [Field K] (labels : List String) : ONPS K 0 Unit Unit :=
  { everyTrace K 0 with
    frames := labels
    symbols := labels
    types := []
    readsFrame := true
    rule := fun
      | v, _, .internal (.inl a) => (if v.top.label = some a then 1 else 0, (), ())
      | _, _, _ => (1, (), ()) }

end Onps
