/-!
# Nested words, weighted machines and ranks

The definitions that the statements on automata use. Weights lie in any field `K`.
-/

namespace Onps
open Lean.Grind

/-- A finite sum, written `∑ i ∈ l, f i`. -/
def sum {K ι : Type} [Semiring K] : List ι → (ι → K) → K
  | [], _ => 0
  | i :: l, f => f i + sum l f

@[inherit_doc sum]
scoped macro "∑ " i:ident " ∈ " l:term ", " f:term:67 : term => `(sum $l fun $i => $f)

open Classical in
/-- 1 if `p` holds, and otherwise 0. -/
noncomputable def indicator {K : Type} [Field K] (p : Prop) : K := if p then 1 else 0

def factorial : Nat → Nat
  | 0 => 1
  | n + 1 => (n + 1) * factorial n

/-! ## Words -/

/-- An alphabet of calls `C`, returns `R` and internal symbols `I`. -/
inductive Symbol (C R I : Type)
  | call (c : C)
  | ret (r : R)
  | internal (a : I)
  deriving DecidableEq

abbrev Word (C R I : Type) := List (Symbol C R I)

variable {K C R I Q Γ X Y : Type} [Field K]

/-- The grammar `S → ε | a S | c S r S`, where the return `r` must fit the call `c`. -/
inductive Balanced (fits : C → R → Prop) : Word C R I → Prop
  | empty : Balanced fits []
  | internal (a) {v} : Balanced fits v → Balanced fits (.internal a :: v)
  | nest {c r u v} :
    fits c r → Balanced fits u → Balanced fits v → Balanced fits (.call c :: (u ++ .ret r :: v))

/-- Each call has a return, of any kind, and each return has a call. -/
abbrev WellMatched : Word C R I → Prop := Balanced fun _ _ => True

/-- The greatest excess of calls over returns in a prefix. -/
def depth : Word C R I → Nat
  | [] => 0
  | .call _ :: w => depth w + 1
  | .ret _ :: w => depth w - 1
  | .internal _ :: w => depth w

/-! ## Machines -/

/-- A weighted visibly pushdown automaton. Each transition's weight is given by its symbol, the
stack symbol that it pushes or pops, its source and its target. -/
structure VPA (K C R I Q Γ : Type) where
  states : List Q
  stackSymbols : List Γ
  distinct : states.Nodup ∧ stackSymbols.Nodup
  initial : Q → K
  final : Q → K
  internal : I → Q → Q → K
  call : C → Γ → Q → Q → K
  ret : R → Γ → Q → Q → K

/-- The total weight of the runs on a word from a state and a stack to the empty stack. -/
def VPA.run (A : VPA K C R I Q Γ) : Word C R I → Q → List Γ → K
  | [], p, [] => A.final p
  | [], _, _ :: _ => 0
  | .internal a :: w, p, s => ∑ q ∈ A.states, A.internal a p q * A.run w q s
  | .call c :: w, p, s =>
    ∑ γ ∈ A.stackSymbols, ∑ q ∈ A.states, A.call c γ p q * A.run w q (γ :: s)
  | .ret _ :: _, _, [] => 0
  | .ret r :: w, p, γ :: s => ∑ q ∈ A.states, A.ret r γ p q * A.run w q s

def VPA.weight (A : VPA K C R I Q Γ) (w : Word C R I) : K :=
  ∑ q ∈ A.states, A.initial q * A.run w q []

/-- Some VPA with `n` states and `g` stack symbols computes `f`. -/
def HasVPAWith (f : Word C R I → K) (n g : Nat) : Prop :=
  ∃ (Q Γ : Type) (A : VPA K C R I Q Γ),
    A.states.length = n ∧ A.stackSymbols.length = g ∧ A.weight = f

/-- Some VPA with `n` states computes `f`. -/
def HasVPA (f : Word C R I → K) (n : Nat) : Prop := ∃ g, HasVPAWith f n g

/-- A weighted finite automaton is a VPA that reads every symbol as internal. -/
def HasWFA (f : List X → K) (n : Nat) : Prop :=
  ∃ f' : Word Empty Empty X → K, HasVPA f' n ∧ ∀ w, f' (w.map .internal) = f w

/-- `f` is a function of nested words: any other word weighs zero. -/
def OnNestedWords (f : Word C R I → K) : Prop := ∀ w, ¬ WellMatched w → f w = 0

/-- The list has each element of its type exactly once, so the type is finite. -/
def Enumerates (l : List X) : Prop := l.Nodup ∧ ∀ x, x ∈ l

/-! ## Ranks -/

/-- The matrix, which may be infinite, factors through `n` dimensions. -/
def RankAtMost (H : X → Y → K) (n : Nat) : Prop :=
  ∃ (u : X → Nat → K) (v : Nat → Y → K), ∀ x y, H x y = ∑ i ∈ List.range n, u x i * v i y

def HasRank (H : X → Y → K) (r : Nat) : Prop := RankAtMost H r ∧ ∀ n, RankAtMost H n → r ≤ n

abbrev Nested (C R I : Type) := { w : Word C R I // WellMatched w }

/-- A prefix and a suffix that together are well matched. -/
abbrev Context (C R I : Type) := { c : Word C R I × Word C R I // WellMatched (c.1 ++ c.2) }

def flatHankel (f : List X → K) (u v : List X) : K := f (u ++ v)

def nestedHankel (f : Word C R I → K) (u v : Nested C R I) : K := f (u.val ++ v.val)

def contextHankel (f : Word C R I → K) (w : Nested C R I) (c : Context C R I) : K :=
  f (c.val.1 ++ (w.val ++ c.val.2))

/-- The context algebra is the combinations of well-matched words, modulo those that weigh zero in
every context. A word `w` acts on the nested matrix's rows by sending that of `u` to that of `uw`.
The action is faithful if a combination that sends every row to zero is zero in the algebra. -/
def ActsFaithfully (f : Word C R I → K) : Prop :=
  ∀ terms : List (K × Nested C R I),
    (∀ u v : Nested C R I, ∑ t ∈ terms, t.1 * f (u.val ++ (t.2.val ++ v.val)) = 0) →
    ∀ c, ∑ t ∈ terms, t.1 * contextHankel f t.2 c = 0

/-! ## Particular functions -/

/-- The indicator of the Dyck language on `m` pairs of brackets, with fillers from `I`. -/
noncomputable def dyck (K : Type) [Field K] (m : Nat) (I : Type) (w : Word (Fin m) (Fin m) I) : K :=
  indicator (Balanced Eq w)

/-- The one-state machine that pushes a call's type, and checks it at the return. -/
def dyckMachine (K : Type) [Field K] (m : Nat) (I : Type) :
    VPA K (Fin m) (Fin m) I Unit (Fin m) where
  states := [()]
  stackSymbols := List.finRange m
  distinct := ⟨by simp, List.nodup_finRange m⟩
  initial _ := 1
  final _ := 1
  internal _ _ _ := 1
  call c γ _ _ := if c = γ then 1 else 0
  ret r γ _ _ := if γ = r then 1 else 0

/-- The calls that are open after a word, the innermost first. -/
def openCalls (w : Word C R I) : List C :=
  w.foldl (init := []) fun
    | s, .call c => c :: s
    | s, .ret _ => s.tail
    | s, .internal _ => s

/-- The indicator of the word `aaa`. -/
def threeLetters (K : Type) [Field K] (w : Word Empty Empty Unit) : K :=
  if w.length = 3 then 1 else 0

attribute [local instance] Semiring.natCast in
/-- `k!` on `cᵏrᵏ`, and zero elsewhere. -/
def factorials (K : Type) [Field K] (w : Word Unit Unit Empty) : K :=
  let k := w.length / 2
  if w = .replicate k (.call ()) ++ .replicate k (.ret ()) then (factorial k : K) else 0

end Onps
