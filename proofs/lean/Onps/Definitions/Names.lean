import Onps.Definitions.Machines
import Onps.Definitions.Interface

/-!
# Renamings, canonical traces and orbits

The definitions that the statements on names use.
-/

namespace Onps

/-- A permutation of the spellings `N` for each type in `T`. -/
structure Renaming (T N : Type) where
  to : T → N → N
  back : T → N → N
  back_to : ∀ t n, back t (to t n) = n
  to_back : ∀ t n, to t (back t n) = n

def Renaming.name {T N : Type} (g : Renaming T N) (n : T × N) : T × N := (n.1, g.to n.1 n.2)

/-! ## The driver: `onps.formal.registers.Canonicalizer` -/

/-- A call, a return or a plain symbol, each with its label, or else a name. -/
abbrev Event := Symbol String String (String ⊕ Mention)

abbrev Canonical := Symbol String String (String ⊕ Coded)

/-- The registers, and for each open frame its label and what its call saved. -/
structure Snapshot (B : Nat) (S : Type := Table B Bool) where
  registers : Registers B
  frames : List (String × S)

variable {B : Nat} {S : Type}

/-- Read one event. A return that does not close the open frame is an error. -/
def Discipline.step (d : Discipline B S) (s : Snapshot B S) :
    Event → Option (Snapshot B S × Canonical)
  | .internal (.inl a) => some (s, .internal (.inl a))
  | .internal (.inr n) =>
    let (after, symbol) := d.mention s.registers n
    some (⟨after, s.frames⟩, .internal (.inr symbol))
  | .call c =>
    let (after, saved) := d.enter s.registers
    some (⟨after, (c, saved) :: s.frames⟩, .call c)
  | .ret r =>
    match s.frames with
    | (c, saved) :: below =>
      if c = r then some (⟨d.leave s.registers saved, below⟩, .ret r) else none
    | [] => none

/-- The state after a history, and its canonical trace. -/
def Discipline.run (d : Discipline B S) (s : Snapshot B S) :
    List Event → Option (Snapshot B S × List Canonical)
  | [] => some (s, [])
  | e :: h => (d.step s e).bind fun (s, a) => (d.run s h).map fun (s, w) => (s, a :: w)

def Discipline.start (d : Discipline B S) : Snapshot B S := ⟨d.empty, []⟩

/-- The name in a slot, if it is occupied. -/
def Registers.name (x : Registers B) (i : Int) : Option (String × String) :=
  if x.occupied.get i then some (x.types.get i, x.spellings.get i) else none

def Renaming.event (g : Renaming String String) : Event → Event
  | .internal (.inr n) => .internal (.inr { n with spelling := g.to n.type n.spelling })
  | e => e

/-- `t` is `s` with its names renamed by `g`. What an empty slot spells is no name. -/
def Renaming.Relates (g : Renaming String String) (s t : Snapshot B) : Prop :=
  t = { s with registers.spellings := t.registers.spellings } ∧
  ∀ i, IsSlot B i → t.registers.name i = (s.registers.name i).map g.name

/-- Renaming the first state and the history renames the last state, and keeps the trace. -/
def Discipline.Equivariant (d : Discipline B) : Prop :=
  ∀ (g : Renaming String String) s t h, g.Relates s t →
    match d.run s h, d.run t (h.map g.event) with
    | some (s', v), some (t', w) => v = w ∧ g.Relates s' t'
    | none, none => True
    | _, _ => False

def nextPointers : List (List Int) → Canonical → List (List Int)
  | frames, .call _ => [] :: frames
  | frames, .ret _ => frames.tail
  | top :: below, .internal (.inr a) =>
    (if a.pin ∧ a.code ≠ .overflow then a.slot :: top else top) :: below
  | frames, _ => frames

/-- The pointers of the innermost frame and of those around it: the slots that were pinned while
each was the innermost. The root frame is the last. -/
def pointers (trace : List Canonical) : List (List Int) := trace.foldl nextPointers [[]]

/-- `P` holds of the state and the trace after every history. -/
def Discipline.Always (d : Discipline B S) (P : Snapshot B S → List Canonical → Prop) : Prop :=
  ∀ h s w, d.run d.start h = some (s, w) → P s w

/-- A slot at which an open frame points holds a name, and no event changes that name. -/
def Discipline.KeepsPinnedNames (d : Discipline B S) : Prop :=
  d.Always fun s w => ∀ i ∈ (pointers w).flatten, IsSlot B i ∧ s.registers.name i ≠ none ∧
    ∀ e t a, d.step s e = some (t, a) → t.registers.name i = s.registers.name i

/-- The same while the pointer lasts. Under `scoped` a return ends its frame's pointers, and takes
their names too. -/
def Discipline.KeepsOpenPins (d : Discipline B S) : Prop :=
  d.Always fun s w => ∀ i ∈ (pointers w).flatten, IsSlot B i ∧ s.registers.name i ≠ none ∧
    ∀ e t a, d.step s e = some (t, a) → i ∈ (nextPointers (pointers w) a).flatten →
      t.registers.name i = s.registers.name i

def Discipline.PinsArePointers (d : Discipline B S) : Prop :=
  d.Always fun s w => ∀ i, IsSlot B i → (s.registers.pinned.get i ↔ i ∈ (pointers w).flatten)

def Discipline.NoNameTwice (d : Discipline B S) : Prop :=
  d.Always fun s _ => ∀ i j, IsSlot B i → IsSlot B j →
    s.registers.name i ≠ none → s.registers.name i = s.registers.name j → i = j

/-! ## Names on the stack -/

/-- The canonical trace of a history, unless it has a bad return. -/
def Discipline.trace (d : Discipline B S) (h : List Event) : Option (List Canonical) :=
  (d.run d.start h).map (·.2)

/-- `y` is `x` with its names renamed by `g`. -/
def Renaming.Carries (g : Renaming String String) (x y : Registers B) : Prop :=
  g.Relates ⟨x, []⟩ ⟨y, []⟩

/-- Two stacks have the same labels, and `R` relates what each pair of frames saved. -/
def FramesRelated (R : S → S → Prop) : List (String × S) → List (String × S) → Prop
  | [], [] => True
  | a :: s, b :: t => a.1 = b.1 ∧ R a.2 b.2 ∧ FramesRelated R s t
  | _, _ => False

/-- `R` relates the present registers, and those that each open frame saved. -/
def Snapshot.Related (R : Registers B → Registers B → Prop) (s t : Snapshot B (Registers B)) :
    Prop := R s.registers t.registers ∧ FramesRelated R s.frames t.frames

/-- The step starts with no names and commutes with renaming, and a call leaves the registers as
they are. A return may keep the present names, restore the caller's, or mix the two. -/
structure Discipline.Nominal (d : Discipline B S) : Prop where
  empty : ∀ i, IsSlot B i → d.empty.name i = none
  mention : ∀ (g : Renaming String String) x x' (n : Mention), g.Carries x x' →
    let image := d.mention x' { n with spelling := g.to n.type n.spelling }
    image.2 = (d.mention x n).2 ∧ g.Carries (d.mention x n).1 image.1
  enter : ∀ x, (d.enter x).1 = x
  leave : ∀ (g : Renaming String String) x x' y y', g.Carries x x' → g.Carries y y' →
    g.Carries (d.leave y (d.enter x).2) (d.leave y' (d.enter x').2)

/-- Every name in the history has one of these spellings. -/
def SpelledFrom (spellings : List String) (h : List Event) : Prop :=
  ∀ n : Mention, .internal (.inr n) ∈ h → n.spelling ∈ spellings

/-! ## Any equivariant update (the manuscript's definition 6.1) -/

/-- A system with states `X`, whose slots `S` hold names, perhaps one name in several. It reads a
finite label `L`, with or without a name. Its `action` is the allocation that it chooses, from its
finite control and the code, and `output` is its structural output. -/
structure System (T N S L X Action Output : Type) where
  rename : Renaming T N → X → X
  held : X → S → Option (T × N)
  update : X → L × Option (T × N) → X
  action : X → L × Option (T × (S → Prop)) → Action
  output : X → Output
  held_rename : ∀ g x i, held (rename g x) i = (held x i).map g.name
  /-- A state has no names but those in its slots. -/
  supported : ∀ g g' x, (∀ i n, held x i = some n → g.name n = g'.name n) → rename g x = rename g' x
  update_rename : ∀ g x l n, update (rename g x) (l, n.map g.name) = rename g (update x (l, n))
  action_rename : ∀ g x, action (rename g x) = action x
  output_rename : ∀ g x, output (rename g x) = output x

section
variable {T N S L X Action Output : Type} (M : System T N S L X Action Output)

/-- A name's code is its type and the block of slots that hold it. The empty block means "new". -/
def System.code (x : X) (a : L × Option (T × N)) : L × Option (T × (S → Prop)) :=
  (a.1, a.2.map fun n => (n.1, fun i => M.held x i = some n))

/-- The canonical trace: each code, with the action taken on it. -/
def System.trace : X → List (L × Option (T × N)) → List ((L × Option (T × (S → Prop))) × Action)
  | _, [] => []
  | x, a :: h => (M.code x a, M.action x (M.code x a)) :: trace (M.update x a) h

/-- The state at time `t`. -/
def System.after (x : X) (h : List (L × Option (T × N))) (t : Nat) : X :=
  (h.take t).foldl M.update x

end

/-! ## Orbits -/

/-- An occupied slot: a name of one of `T` types, one of `A` attribute values, and a pin. -/
structure Slot (T A : Nat) where
  name : Fin T × Nat
  value : Fin A
  pinned : Bool
  deriving DecidableEq

abbrev Configuration (T A : Nat) := List (Option (Slot T A))

variable {T A : Nat}

def SameOrbit (c d : Configuration T A) : Prop :=
  ∃ g : Renaming (Fin T) Nat, c.map (Option.map fun s => { s with name := g.name s.name }) = d

/-- Any two slots of the configuration that hold one name are related by `P`. -/
def Sharing (P : Slot T A → Slot T A → Prop) (c : Configuration T A) : Prop :=
  c.Pairwise fun a b => ∀ s t, a = some s → b = some t → s.name = t.name → P s t

/-- The configurations of `B` slots that meet `P` fall into exactly `n` orbits. -/
def HasOrbits (B : Nat) (P : Configuration T A → Prop) (n : Nat) : Prop :=
  ∃ representatives : List (Configuration T A),
    representatives.length = n ∧
    (∀ r ∈ representatives, r.length = B ∧ P r) ∧
    representatives.Pairwise (fun r r' => ¬ SameOrbit r r') ∧
    ∀ c, c.length = B → P c → ∃ r ∈ representatives, SameOrbit r c

def choose : Nat → Nat → Nat
  | _, 0 => 1
  | 0, _ + 1 => 0
  | n + 1, k + 1 => choose n k + choose n (k + 1)

/-- Stirling's numbers of the second kind: the partitions of `n` things into `k` blocks. -/
def stirling : Nat → Nat → Nat
  | 0, 0 => 1
  | 0, _ + 1 | _ + 1, 0 => 0
  | n + 1, k + 1 => stirling n k + (k + 1) * stirling n (k + 1)

def bell (n : Nat) : Nat := ∑ k ∈ List.range (n + 1), stirling n k

/-- `Σ_b C(B,b) vᵇ Σ_k S(b,k) xᵏ`: `v` choices for each occupied slot, and `x` for each name. -/
def orbitCount (B v x : Nat) : Nat :=
  ∑ b ∈ List.range (B + 1), choose B b * (v ^ b * ∑ k ∈ List.range (b + 1), stirling b k * x ^ k)

/-- `baseᴮ Bell(B) (TA)ᴮ`. The manuscript's bound has the base 4. -/
def orbitBound (base B T A : Nat) : Nat := base ^ B * bell B * (T * A) ^ B

end Onps
