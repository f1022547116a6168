import Onps.Definitions.Model

/-!
# A program that compares two declarations

Classical logic has a function that answers any question, so a claim of decidability must name a
program. Nothing in this file is `noncomputable`: Lean compiles all of it, and the replay runs it.
The statements say that it halts and is right, so a reader need not check how it works.
-/

namespace Onps
open Lean.Grind

/-! ## Deterministic machines -/

/-- A deterministic weighted VPA. Each step gives a weight and the next state. A call pushes itself
with the state that it left, which is all that a deterministic machine could push. -/
structure DVPA (K C R I Q : Type) where
  start : Q
  final : Q → K
  internal : I → Q → K × Q
  call : C → Q → K × Q
  ret : R → C × Q → Q → K × Q

/-- A finite part of an alphabet. -/
structure Alphabet (C R I : Type) where
  calls : List C
  returns : List R
  internals : List I

variable {K C R I Q Q' Z Z' : Type} [Field K] {B B' : Nat}

def Alphabet.Has (L : Alphabet C R I) : Symbol C R I → Prop
  | .call c => c ∈ L.calls
  | .ret r => r ∈ L.returns
  | .internal a => a ∈ L.internals

def DVPA.run (A : DVPA K C R I Q) : Word C R I → Q → List (C × Q) → K
  | [], p, [] => A.final p
  | [], _, _ :: _ | .ret _ :: _, _, [] => 0
  | .internal a :: w, p, s => (A.internal a p).1 * A.run w (A.internal a p).2 s
  | .call c :: w, p, s => (A.call c p).1 * A.run w (A.call c p).2 ((c, p) :: s)
  | .ret r :: w, p, top :: s => (A.ret r top p).1 * A.run w (A.ret r top p).2 s

def DVPA.weight (A : DVPA K C R I Q) (w : Word C R I) : K := A.run w A.start []

/-- Some list of states has the start, and no step on a symbol of `L` leaves it. -/
def DVPA.FiniteOver (A : DVPA K C R I Q) (L : Alphabet C R I) : Prop :=
  ∃ states : List Q, A.start ∈ states ∧ ∀ p ∈ states,
    (∀ a ∈ L.internals, (A.internal a p).2 ∈ states) ∧
    ∀ c ∈ L.calls, (A.call c p).2 ∈ states ∧
      ∀ r ∈ L.returns, ∀ q ∈ states, (A.ret r (c, p) q).2 ∈ states

/-- Given fuel enough the program answers, and each answer that it gives says whether `P` holds. -/
def Decides (program : (fuel : Nat) → Option Bool) (P : Prop) : Prop :=
  (∃ fuel, program fuel ≠ none) ∧ ∀ fuel answer, program fuel = some answer → (answer ↔ P)

/-! ## Comparing two of them -/

/-- Some well-matched word leads two machines from `source` to `target`, with these `weights`. -/
structure Summary (K Q Q' : Type) where
  source : Q × Q'
  target : Q × Q'
  weights : K × K

def Summary.empty (p : Q × Q') : Summary K Q Q' := ⟨p, p, 1, 1⟩

/-- The summary after one more step of each machine. -/
def Summary.step (s : Summary K Q Q') (one : K × Q) (other : K × Q') : Summary K Q Q' :=
  ⟨s.source, (one.2, other.2), s.weights.1 * one.1, s.weights.2 * other.1⟩

/-- A call, with the summaries up to it and through it. -/
structure OpenCall (K C Q Q' : Type) where
  label : C
  before : Summary K Q Q'
  after : Summary K Q Q'

variable [DecidableEq K] [DecidableEq Q] [DecidableEq Q']

/-- Whether a vector of the plane is a combination of some independent ones. -/
def spans : List (K × K) → K × K → Bool
  | [], v => v.1 = 0 ∧ v.2 = 0
  | [u], v => u.1 * v.2 = u.2 * v.1
  | _, _ => true

/-- The weights of the known summaries from `p` to `q`. -/
def weightsBetween (known : List (Summary K Q Q')) (p q : Q × Q') : List (K × K) :=
  (known.filter fun s => s.target = q ∧ s.source = p).map (·.weights)

/-- Two machines, and the symbols on which they are compared. -/
structure Comparison (K C R I Q Q' : Type) where
  one : DVPA K C R I Q
  other : DVPA K C R I Q'
  alphabet : Alphabet C R I

namespace Comparison
variable (P : Comparison K C R I Q Q')

def start : Q × Q' := (P.one.start, P.other.start)

def internal (s : Summary K Q Q') (a : I) : Summary K Q Q' :=
  s.step (P.one.internal a s.target.1) (P.other.internal a s.target.2)

def call (s : Summary K Q Q') (c : C) : OpenCall K C Q Q' :=
  ⟨c, s, s.step (P.one.call c s.target.1) (P.other.call c s.target.2)⟩

def ret (o : OpenCall K C Q Q') (inner : Summary K Q Q') (r : R) : Summary K Q Q' :=
  (o.after.step (inner.weights.1, inner.target.1) (inner.weights.2, inner.target.2)).step
    (P.one.ret r (o.label, o.before.target.1) inner.target.1)
    (P.other.ret r (o.label, o.before.target.2) inner.target.2)

/-- Each call, followed by each summary that starts where it leads, and by each return. -/
def closed (calls : List (OpenCall K C Q Q')) (inners : List (Summary K Q Q')) :
    List (Summary K Q Q') :=
  calls.flatMap fun o => (inners.filter (·.source = o.after.target)).flatMap fun inner =>
    P.alphabet.returns.map (P.ret o inner)

/-- A pending summary is dropped if the known ones with its ends span its weights. Otherwise it
becomes known, and its extensions are pending. `calls` has the calls after the known summaries. -/
def search : (fuel : Nat) → (known : List (Summary K Q Q')) → (calls : List (OpenCall K C Q Q')) →
    (pending : List (Summary K Q Q')) → Option (List (Summary K Q Q'))
  | _, known, _, [] => some known
  | 0, _, _, _ :: _ => none
  | fuel + 1, known, calls, s :: pending =>
    if spans (weightsBetween known s.source s.target) s.weights then
      search fuel known calls pending
    else
      let own := P.alphabet.calls.map (P.call s)
      search fuel (s :: known) (own ++ calls) <| pending ++
        (P.alphabet.internals.map (P.internal s) ++ own.map (.empty ·.after.target) ++
          P.closed own (s :: known) ++ P.closed calls [s])

/-- The machines agree if they do at the end of each summary from the start. -/
def answer (fuel : Nat) : Option Bool :=
  (P.search fuel [] [] [.empty P.start]).map fun known => known.all fun s =>
    s.source = P.start →
      s.weights.1 * P.one.final s.target.1 = s.weights.2 * P.other.final s.target.2

end Comparison

/-! ## Declarations as such machines -/

def View.anonymous (v : View B Q Z) : View B Q Z := { v with registers := v.registers.anonymous }

namespace ONPS
variable (M : ONPS K B Q Z)

/-- One event, from a view whose registers have their real names, above a stack of such views. -/
def read (e : Event) (stack : List (String × View B Q Z)) (v : View B Q Z) : K × View B Q Z :=
  let frames := stack.map fun (c, u) => (c, (M.discipline.enter u.registers).2)
  match M.discipline.step ⟨v.registers, frames⟩ e with
  | none => (0, v)
  | some (s, a) =>
    let moved := M.move v.anonymous (stack.map fun (c, u) => M.caller c u.anonymous) a s.registers
    (moved.1, { moved.2.1 with registers := s.registers })

/-- The declaration as a machine on raw events. It has infinitely many states. -/
def onNames : DVPA K String String (String ⊕ Mention) (View B Q Z) where
  start := { M.initial with registers := M.discipline.empty }
  final v := M.final v.anonymous
  internal a := M.read (.internal a) []
  call c := M.read (.call c) []
  ret r top := M.read (.ret r) [top]

/-- The name events that it declares, with these spellings. -/
def mentions (spellings : List String) : List Mention :=
  spellings.flatMap fun spelling => M.types.flatMap fun type =>
    M.attributes.flatMap fun attributes =>
      [false, M.pins].map fun pin => ⟨spelling, type, attributes, pin⟩

/-- Compare two declarations on the events that either declares, over these spellings. -/
def compare [DecidableEq Z] [DecidableEq Z'] (M' : ONPS K B' Q' Z') (spellings : List String) :
    (fuel : Nat) → Option Bool :=
  let frames := (M.frames ++ M'.frames).eraseDups
  let symbols := (M.symbols ++ M'.symbols).eraseDups
  let names := (M.mentions spellings ++ M'.mentions spellings).eraseDups
  Comparison.answer ⟨M.onNames, M'.onNames, frames, frames, symbols.map .inl ++ names.map .inr⟩

end ONPS

end Onps
