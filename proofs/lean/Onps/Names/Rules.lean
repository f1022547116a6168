import Onps.Definitions.Names
import Onps.Step

/-!
# The shipped step follows the rules of the manual

Only `shipped_mention`, `shipped_eq` and `scoped_eq` look inside the printed step. They match each
search with a rule's by what it means, so they survive edits of the Python that keep its behaviour.
-/

-- Some steps are needed only by other ways of writing the Python.
set_option linter.unusedSimpArgs false

namespace Onps

variable {B : Nat} {V : Type} {i : Int}

@[grind =] theorem get_table [Inhabited V] {f : Int → V} (h : IsSlot B i) :
    (table B f).get i = f i := by
  simp [Table.get, table, h, Int.max_eq_left h.1]

/-- The same for `simp`, which splits the hypothesis in two. -/
@[simp] theorem get_table_of_bounds [Inhabited V] {f : Int → V} (low : 0 ≤ i) (high : i < B) :
    (table B f).get i = f i := get_table ⟨low, high⟩

@[ext] theorem Table.ext [Inhabited V] {s t : Table B V}
    (h : ∀ i, IsSlot B i → s.get i = t.get i) : s = t := by
  cases s; cases t
  congr 1
  ext i hi
  simpa [Table.get, IsSlot, hi] using h i (by omega)

@[simp] theorem mem_slots : i ∈ slots B ↔ IsSlot B i := by
  simp only [slots, List.mem_map, List.mem_range]
  exact ⟨by grind, fun h => ⟨i.toNat, by grind⟩⟩

theorem least_spec (B : Nat) (p : Int → Bool) (key : Int → Int) :
    let c := least B p key
    (c.found → IsSlot B c.slot ∧ p c.slot ∧
      ∀ j, IsSlot B j → p j → key c.slot < key j ∨ key c.slot = key j ∧ c.slot ≤ j) ∧
    (¬ c.found → ∀ j, IsSlot B j → ¬ p j) := by
  induction B with
  | zero => simp [least]; omega
  | succ n ih =>
    have last j : IsSlot (n + 1) j ↔ IsSlot n j ∨ j = n := by grind
    simp only [least, last]
    generalize least n p key = c at ih
    obtain ⟨_ | _, slot⟩ := c <;> simp at ih ⊢ <;> split <;> simp <;> grind

theorem least_congr {p q : Int → Bool} {key key' : Int → Int}
    (h : ∀ i, IsSlot B i → p i = q i ∧ key i = key' i) : least B p key = least B q key' := by
  induction B with
  | zero => rfl
  | succ n ih =>
    have := (least_spec n q key').1
    have := h n (by omega)
    have := h (least n q key').slot
    simp only [least, ih fun i _ => h i (by omega)]
    grind

namespace Registers
variable (x : Registers B)

/-- The slot that holds a name. -/
def find (n : Mention) : Choice :=
  least B (fun i => x.name i = some (n.type, n.spelling)) fun _ => 0

/-- The lowest empty slot. -/
def vacancy : Choice := least B (fun i => !x.occupied.get i) fun _ => 0

/-- The first unpinned slot in the eviction order. -/
def victim : Choice := least B (fun i => !x.pinned.get i) x.ranks.get

/-- The canonical symbol of a name. -/
def encode (n : Mention) : Coded where
  code :=
    if (x.find n).found then .eq
    else if x.vacancy.found ∨ x.victim.found then .new else .overflow
  slot :=
    if (x.find n).found then (x.find n).slot
    else if x.vacancy.found then x.vacancy.slot
    else if x.victim.found then x.victim.slot else -1
  type := n.type
  attributes := n.attributes
  pin := n.pin

/-- The registers after a name with the symbol `a`. -/
def write (policy : Policy) (a : Coded) (spelling : String) : Registers B where
  occupied := table B fun i => i = a.slot ∨ x.occupied.get i
  spellings := table B fun i => if i = a.slot then spelling else x.spellings.get i
  types := table B fun i => if i = a.slot then a.type else x.types.get i
  attributes := table B fun i => if i = a.slot then a.attributes else x.attributes.get i
  pinned := table B fun i => (i = a.slot ∧ a.pin) ∨ x.pinned.get i
  ranks := table B fun i =>
    if a.slot ≠ -1 ∧ (policy = .lru ∨ policy = .fifo ∧ a.code = .new) then
      if i = a.slot then B - 1
      else if x.ranks.get a.slot < x.ranks.get i then x.ranks.get i - 1 else x.ranks.get i
    else x.ranks.get i

def blank : Registers B :=
  ⟨table B fun _ => false, table B fun _ => "", table B fun _ => "", table B fun _ => [],
    table B fun _ => false, table B fun i => i⟩

end Registers

def rules (B : Nat) (policy : Policy) : Discipline B where
  empty := .blank
  mention x n := (x.write policy (x.encode n) n.spelling, x.encode n)
  enter x := (x, x.pinned)
  leave x saved := { x with pinned := saved }

def scopedRules (B : Nat) : Discipline B (Registers B) where
  empty := .blank
  mention := (rules B .lru).mention
  enter x := (x, x)
  leave _ saved := saved

/-- With the searches decided, compare the printed step with the rules, slot by slot. -/
local macro "follows_rules" : tactic =>
  `(tactic| simp +contextual [rules, Registers.write, Registers.encode, Table.ext_iff, *] <;> grind)

theorem shipped_mention (x : Registers B) (n : Mention) :
    (∀ policy, (shipped B policy).mention x n = (rules B policy).mention x n) ∧
    (shipped.scoped B).mention x n = (rules B .lru).mention x n := by
  have find (p key) (h : ∀ i, IsSlot B i →
      p i = decide (x.name i = some (n.type, n.spelling)) ∧ key i = 0) :
      least B p key = x.find n := least_congr h
  have vacancy (p key) (h : ∀ i, IsSlot B i → p i = (!x.occupied.get i) ∧ key i = 0) :
      least B p key = x.vacancy := least_congr h
  have victim (p key) (h : ∀ i, IsSlot B i → p i = (!x.pinned.get i) ∧ key i = x.ranks.get i) :
      least B p key = x.victim := least_congr h
  refine ⟨fun policy => ?orders, ?_⟩
  case' orders => cases policy
  all_goals
    dsimp only [shipped, shipped.lru, shipped.fifo, shipped.first, shipped.scoped]
    simp (disch := (clear find vacancy victim; grind [Registers.name])) only [find, vacancy, victim]
    clear find vacancy victim
    by_cases held : (x.find n).found
    · follows_rules
    by_cases empty : x.vacancy.found
    · follows_rules
    by_cases free : x.victim.found <;> follows_rules

theorem Discipline.same {S} {d e : Discipline B S} (mention : ∀ x n, d.mention x n = e.mention x n)
    (frames : d.empty = e.empty ∧ (∀ x, d.enter x = e.enter x) ∧
      ∀ x s, d.leave x s = e.leave x s) :
    d = e := by
  cases d; cases e; simp_all [funext_iff]

theorem scoped_eq (B) : shipped.scoped B = scopedRules B := by
  refine Discipline.same (fun x n => (shipped_mention x n).2) ?_
  dsimp only [shipped.scoped, scopedRules, Registers.blank]
  simp +contextual [Registers.ext_iff, Table.ext_iff]

theorem shipped_eq (B policy) : shipped B policy = rules B policy := by
  refine Discipline.same (fun x n => (shipped_mention x n).1 policy) ?_
  cases policy <;>
    dsimp only [shipped, shipped.lru, shipped.fifo, shipped.first, rules, Registers.blank] <;>
    simp +contextual [Registers.ext_iff, Table.ext_iff]

namespace Registers
variable (x : Registers B) (n : Mention)

theorem name_write {policy a spelling} (h : IsSlot B i) :
    (x.write policy a spelling).name i =
      if i = a.slot then some (a.type, spelling) else x.name i := by
  simp only [name, write, get_table h]; grind

/-- A name is held, or it takes an empty or unpinned slot, or it overflows. -/
theorem encode_cases :
    let a := x.encode n
    (a.code = .eq ∧ IsSlot B a.slot ∧ x.name a.slot = some (n.type, n.spelling)) ∨
    (∀ i, IsSlot B i → x.name i ≠ some (n.type, n.spelling)) ∧
      (a.code = .new ∧ IsSlot B a.slot ∧ (x.name a.slot = none ∨ ¬ x.pinned.get a.slot) ∨
       a.code = .overflow ∧ a.slot = -1) := by
  have held := least_spec B (fun i => x.name i = some (n.type, n.spelling)) fun _ => 0
  have empty := (least_spec B (fun i => !x.occupied.get i) fun _ => 0).1
  have free := (least_spec B (fun i => !x.pinned.get i) x.ranks.get).1
  rw [← find] at held; rw [← vacancy] at empty; rw [← victim] at free
  have : x.occupied.get x.vacancy.slot = false → x.name x.vacancy.slot = none := by
    simp +contextual [name]
  simp only [encode]
  grind

/-- The symbol reads the spellings only to see which slots hold the name. -/
theorem encode_congr {spellings} {spelling}
    (h : find { x with spellings } { n with spelling } = x.find n) :
    encode { x with spellings } { n with spelling } = x.encode n := by
  simp only [encode, h]; rfl

end Registers

end Onps
