import Lean.Data.Json
import Onps.Definitions.Model

/-!
Runs the definitions that the statements use, so that `onps.proofs.kernel.replay` can compare them
with the Python. Each line of the input is a question in JSON, and gets a line with its answer.
-/

open Lean Onps

def field (α : Type) [FromJson α] (question : Json) (key : String) : Except String α :=
  question.getObjValAs? α key

instance : ToJson Rat := ⟨fun x => toString x⟩

instance : FromJson Policy := ⟨fun
  | "lru" => pure .lru
  | "fifo" => pure .fifo
  | "first" => pure .first
  | other => throw s!"no policy {other}"⟩

/-! ## Machines -/

/-- A symbol is the pair of its kind and its number. -/
def readWord {B : Type} (bracket : Nat → B) (word : List (String × Nat)) : Word B B Nat :=
  word.map fun
    | ("call", c) => .call (bracket c)
    | ("return", r) => .ret (bracket r)
    | (_, a) => .internal a

def machineWeights (question : Json) : Except String Json := do
  let initial ← field (Array Int) question "initial"
  let final ← field (Array Int) question "final"
  let moves ← field (List (String × List Nat × Int)) question "moves"
  let weight (kind : String) (place : List Nat) : Rat :=
    ∑ move ∈ moves.filter fun move => move.1 = kind ∧ move.2.1 = place, (move.2.2 : Rat)
  let machine : VPA Rat Nat Nat Nat Nat Nat := {
    states := .range initial.size
    stackSymbols := .range (← field Nat question "stack")
    distinct := ⟨List.nodup_range, List.nodup_range⟩
    initial := fun q => initial[q]!
    final := fun q => final[q]!
    internal := fun a p q => weight "internal" [a, 0, p, q]
    call := fun c γ p q => weight "call" [c, γ, p, q]
    ret := fun r γ p q => weight "return" [r, γ, p, q] }
  return toJson <| (← field (List _) question "words").map (machine.weight <| readWord id ·)

/-- Each word's weight in the Dyck language, whole and cut at a depth. -/
def dyckWeights (question : Json) : Except String Json := do
  let m := (← field Nat question "pairs") - 1
  let d ← field Nat question "depth"
  return toJson <| (← field (List _) question "words").map fun word =>
    let word := readWord (Fin.ofNat (m + 1)) word
    let weight := (dyckMachine Rat (m + 1) Nat).weight word
    [weight, if depth word ≤ d then weight else 0]

/-! ## Names -/

/-- The fields of Python's `Event`, and those of its `CanonicalSymbol`. -/
structure Record where
  kind : String
  label : String := ""
  slot : Int := -1
  type : String := ""
  attributes : List String := []
  pin : Bool := false
  deriving FromJson, ToJson

def Record.read {N : Type} (r : Record) (name : N) : Symbol String String (String ⊕ N) :=
  match r.kind with
  | "call" => .call r.label
  | "return" => .ret r.label
  | "symbol" => .internal (.inl r.label)
  | _ => .internal (.inr name)

def Record.event (r : Record) : Event := r.read ⟨r.label, r.type, r.attributes, r.pin⟩

def Record.canonical (r : Record) : Canonical :=
  let code : Code := match r.kind with | "new" => .new | "eq" => .eq | _ => .overflow
  r.read ⟨code, r.slot, r.type, r.attributes, r.pin⟩

def Record.of : Canonical → Record
  | .call label => { kind := "call", label }
  | .ret label => { kind := "return", label }
  | .internal (.inl label) => { kind := "symbol", label }
  | .internal (.inr a) =>
    { a with kind := match a.code with | .new => "new" | .eq => "eq" | .overflow => "overflow" }

instance {B V} [ToJson V] : ToJson (Table B V) := ⟨fun t => toJson t.entries.toList⟩

/-- A history's trace and its last registers, or null if it has a bad return. -/
def canonicalTrace (question : Json) : Except String Json := do
  let B ← field Nat question "slots"
  let history ← field (List Record) question "history"
  let run {S} (d : Discipline B S) :=
    (d.run d.start (history.map (·.event))).map fun (s, trace) => (s.registers, trace)
  let result ← match ← field String question "policy" with
    | "scoped" => pure (run (shipped.scoped B))
    | _ => (field Policy question "policy").map fun policy => run (shipped B policy)
  let some (x, trace) := result | return .null
  return json% { trace: $(trace.map Record.of), registers:
    [$(x.occupied), $(x.spellings), $(x.types), $(x.attributes), $(x.pinned), $(x.ranks)] }

def orbitCounts (question : Json) : Except String Json := do
  let (B, T, A) ← field (Nat × Nat × Nat) question "sizes"
  return toJson [orbitCount B 2 (T * A), (1 + 2 * T * A) ^ B, orbitCount B (2 * A) T,
    orbitBound 4 B T A, orbitBound 3 B T A]

/-! ## The ONPS, with a rule that depends on all that it may read -/

def digest (numbers : List Nat) : Nat := numbers.foldl (fun h n => (h * 31 + n + 1) % 10007) 0

def topNumbers {B} (top : Top B) : List Nat :=
  (top.label.getD "").length :: ((slots B).filter top.pointers.get).map Int.toNat

def viewNumbers {B} (v : View B Nat Nat) : List Nat :=
  let x := v.registers
  let order := ((slots B).filter x.occupied.get).mergeSort (x.ranks.get · ≤ x.ranks.get ·)
  [v.control, v.coordinate] ++ topNumbers v.top ++ order.flatMap fun i =>
    [i.toNat, (x.types.get i).length, (x.attributes.get i).length, (x.pinned.get i).toNat]

def rule {B} (v : View B Nat Nat) (popped : Option (Caller B Nat Nat)) (a : Canonical) :
    Rat × Nat × Nat :=
  let r := Record.of a
  let h := digest <| viewNumbers v ++
    popped.toList.flatMap (fun c => [c.control, c.coordinate] ++ topNumbers c.top) ++
    [r.kind.length, r.label.length, (r.slot + 1).toNat, r.type.length,
      r.attributes.length, r.pin.toNat]
  ((h % 61 : Nat), h / 61 % 2, h / 122 % 2)

/-- The raw weights of some histories, the compiled weights of some words, and the bound of 6.3. -/
def modelWeights (question : Json) : Except String Json := do
  let B ← field Nat question "slots"
  let M : ONPS Rat B Nat Nat := {
    control := 0
    coordinate := 0
    frames := ← field _ question "frames"
    symbols := ← field _ question "symbols"
    types := ← field _ question "types"
    attributes := ← field _ question "attributes"
    pins := ← field _ question "pins"
    policy := ← field _ question "policy"
    readsFrame := ← field _ question "reads_frame"
    rule
    final := fun v => (digest (viewNumbers v) + 1 : Nat) }
  let histories ← field (List (List Record)) question "histories"
  let words ← field (List (List Record)) question "words"
  return json% {
    raw: $(histories.map fun h => M.weight (h.map (·.event))),
    compiled: $(words.map fun w => M.compiled (w.map (·.canonical))),
    bound: $(2 * M.extraControl * 2 * M.orbits) }

def answer (question : Json) : Except String Json := do
  match ← field String question "subject" with
  | "machine" => machineWeights question
  | "dyck" => dyckWeights question
  | "canonicalizer" => canonicalTrace question
  | "orbits" => orbitCounts question
  | "onps" => modelWeights question
  | other => throw s!"no subject {other}"

def main : IO Unit := do
  for line in ← (← IO.getStdin).lines do
    IO.println (← IO.ofExcept (Json.parse line >>= answer)).compress
