/-!
# The language of the register step

The meaning in Lean of `onps.formal.registers.interface`. The step itself, `Onps/Step.lean`, is
printed in this language from the Python at each run.
-/

namespace Onps

/-- A value for each of `B` slots. -/
structure Table (B : Nat) (V : Type) where
  entries : Vector V B
  deriving DecidableEq

variable {B : Nat} {V : Type}

abbrev IsSlot (B : Nat) (i : Int) : Prop := 0 ≤ i ∧ i < B

def slots (B : Nat) : List Int := (List.range B).map Int.ofNat

/-- Outside the slots Python counts from the end or raises. Proofs know nothing of this value. -/
opaque Table.outside [Inhabited V] (t : Table B V) (i : Int) : V

def Table.get [Inhabited V] (t : Table B V) (i : Int) : V :=
  if h : IsSlot B i then t.entries[i.toNat]'(by omega) else t.outside i

def table (B : Nat) (entry : Int → V) : Table B V := ⟨.ofFn fun i => entry i.val⟩

/-- The answer to a search among the slots. `slot` is 0 when nothing was `found`. -/
structure Choice where
  found : Bool
  slot : Int

/-- Of the slots that meet the predicate, that with the least key, and then the lowest. -/
def least : Nat → (predicate : Int → Bool) → (key : Int → Int) → Choice
  | 0, _, _ => ⟨false, 0⟩
  | n + 1, predicate, key =>
    let best := least n predicate key
    if predicate n ∧ (best.found → key n < key best.slot) then ⟨true, n⟩ else best

/-- `ops.hash`. Proofs know nothing of it. -/
opaque textHash : String → Int

/-- A name event. A name is the pair of its type and its spelling. -/
structure Mention where
  spelling : String
  type : String
  attributes : List String
  pin : Bool
  deriving DecidableEq

@[ext] structure Registers (B : Nat) where
  occupied : Table B Bool
  spellings : Table B String
  types : Table B String
  attributes : Table B (List String)
  pinned : Table B Bool
  /-- Each slot's place in the eviction order, from 0 for the first to go. -/
  ranks : Table B Int
  deriving DecidableEq

inductive Code | new | eq | overflow
  deriving DecidableEq

/-- The canonical symbol of a name. An overflow has the slot -1. -/
@[ext] structure Coded where
  code : Code
  slot : Int
  type : String
  attributes : List String
  pin : Bool
  deriving DecidableEq

/-- A register step: the registers at the start, and what a name, a call and a return do.
A call pushes an `S`: the pins or, under `scoped`, the whole registers. -/
structure Discipline (B : Nat) (S : Type := Table B Bool) where
  empty : Registers B
  mention : Registers B → Mention → Registers B × Coded
  enter : Registers B → Registers B × S
  leave : Registers B → S → Registers B

/-- The eviction orders: by last use, by time of entry, and by slot number. -/
inductive Policy | lru | fifo | first
  deriving DecidableEq

end Onps
