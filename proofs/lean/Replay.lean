import Lean.Data.Json
import Onps.Definitions.Comparison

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

instance : FromJson AnyPolicy := ⟨fun
  | "scoped" => pure .scoped
  | order => .shared <$> fromJson? order⟩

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
  let result := match ← field AnyPolicy question "policy" with
    | .scoped => run (shipped.scoped B)
    | .shared order => run (shipped B order)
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

def slotNumbers {B} (x : Registers B) : List Nat :=
  let order := ((slots B).filter x.occupied.get).mergeSort (x.ranks.get · ≤ x.ranks.get ·)
  order.flatMap fun i =>
    [i.toNat, (x.types.get i).length, (x.attributes.get i).length, (x.pinned.get i).toNat]

def viewNumbers {B} (v : View B Nat Nat) : List Nat :=
  [v.control, v.coordinate] ++ topNumbers v.top ++ slotNumbers v.registers

def callerNumbers {B} (c : Caller B Nat Nat) : List Nat :=
  [c.control, c.coordinate] ++ topNumbers c.top ++ match c.saved with
    | .pins pins => pins.entries.toList.map Bool.toNat
    | .registers x => slotNumbers x

def rule {B} (v : View B Nat Nat) (popped : Option (Caller B Nat Nat)) (a : Canonical) :
    Rat × Nat × Nat :=
  let r := Record.of a
  let h := digest <| viewNumbers v ++ popped.toList.flatMap callerNumbers ++
    [r.kind.length, r.label.length, (r.slot + 1).toNat, r.type.length,
      r.attributes.length, r.pin.toNat]
  ((h % 61 : Nat), h / 61 % 2, h / 122 % 2)

def readModel (B : Nat) (question : Json) : Except String (ONPS Rat B Nat Nat) := do
  return {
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

/-- The raw weights of some histories, the compiled weights of some words, and the bound of 6.3. -/
def modelWeights (question : Json) : Except String Json := do
  let M ← readModel (← field Nat question "slots") question
  let histories ← field (List (List Record)) question "histories"
  let words ← field (List (List Record)) question "words"
  return json% {
    raw: $(histories.map fun h => M.weight (h.map (·.event))),
    compiled: $(words.map fun w => M.compiled (w.map (·.canonical))),
    bound: $(2 * M.extraControl * 2 * M.orbits) }

/-! ## Two ONPSs, each with a table for a rule -/

/-- A row of the table is a control. Its columns are for a call, a return, a name that is not held,
one that is, and one that follows itself at once. The coordinate is 1 + the slot just used. -/
def readTabled (B : Nat) (question : Json) : Except String (ONPS Rat B Nat Nat) := do
  let table ← field (Array (Array (Int × Nat × Nat))) question "table"
  let final ← field (Array Int) question "final"
  return { ← readModel B question with
    final := fun v => final[v.control]!
    rule := fun v _ a =>
      let (column, slot) : Nat × Nat := match (a : Canonical) with
        | .call _ => (0, 0)
        | .internal (.inr a) =>
          let slot := (a.slot + 1).toNat
          (if a.code ≠ .eq then 2 else if slot ≠ v.coordinate then 3 else 4, slot)
        | _ => (1, 0)
      let (numerator, denominator, control) := table[v.control]![column]!
      (mkRat numerator denominator, control, slot) }

/-- The answer of the program of claim 6.5a. -/
def sameWeights (question : Json) : Except String Json := do
  let (one, other) ← field (Json × Json) question "models"
  let M ← readTabled (← field Nat one "slots") one
  let M' ← readTabled (← field Nat other "slots") other
  return toJson (M.compare M' (← field _ question "spellings") (10 ^ 6))

def answer (question : Json) : Except String Json := do
  match ← field String question "subject" with
  | "machine" => machineWeights question
  | "dyck" => dyckWeights question
  | "canonicalizer" => canonicalTrace question
  | "orbits" => orbitCounts question
  | "onps" => modelWeights question
  | "comparison" => sameWeights question
  | other => throw s!"no subject {other}"

def main : IO Unit := do
  for line in ← (← IO.getStdin).lines do
    IO.println (← IO.ofExcept (Json.parse line >>= answer)).compress
