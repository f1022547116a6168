import Onps.Definitions.Model

/-!
# The statements

`Statement.«5.1».identityBlock` is a part of claim 5.1, which `onps verify 5.1` gives in words.
`Claims.lean` proves each statement under the same name, and the run fails if it omits one. The
terms are defined in `Definitions/`. Neither this file nor those depend on a proof.
-/

namespace Statement

section Automata
open Onps Lean.Grind List

/-! ## Nesting and rank -/

/-- The prefixes `c_a₁ … c_aₖ` against the suffixes `r_bₖ … r_b₁` form an identity matrix. -/
def «5.1».identityBlock : Prop :=
  ∀ (K : Type) [Field K] (m : Nat) (I : Type) (a b : List (Fin m)),
    flatHankel (dyck K m I) (a.map .call) (b.reverse.map .ret) = if a = b then 1 else 0

/-- For each `k` that block has size `mᵏ`. -/
def «5.1».rankAtLeast : Prop :=
  ∀ (K : Type) [Field K] (m : Nat) (I : Type) (k n : Nat),
    RankAtMost (flatHankel (dyck K m I)) n → m ^ k ≤ n

/-- So the flat rank is infinite, and for `m = 1` too. -/
def «5.1».infiniteRank : Prop :=
  ∀ (K : Type) [Field K] (m : Nat) (I : Type) (n : Nat), 1 ≤ m →
    ¬ RankAtMost (flatHankel (dyck K m I)) n

/-- Cut at depth `d`, the Dyck language has flat rank `Σ_{j ≤ d} mʲ`. -/
def «5.1a».cut : Prop :=
  ∀ (K : Type) [Field K] (m : Nat) (I : Type) (d : Nat),
    HasRank (flatHankel fun w => if depth w ≤ d then dyck K m I w else 0)
      (∑ j ∈ range (d + 1), m ^ j)

/-- So has its block on the prefixes and suffixes of length at most `d`. -/
def «5.1a».block : Prop :=
  ∀ (K : Type) [Field K] (m : Nat) (I : Type) (d : Nat),
    HasRank (fun u v : { w : List _ // w.length ≤ d } => flatHankel (dyck K m I) u.val v.val)
      (∑ j ∈ range (d + 1), m ^ j)

def «5.2».noWFA : Prop :=
  ∀ (K : Type) [Field K] (m : Nat) (I : Type) (n : Nat), 1 ≤ m → ¬ HasWFA (dyck K m I) n

def «5.2».oneStateVPA : Prop :=
  ∀ (K : Type) [Field K] (m : Nat) (I : Type), (dyckMachine K m I).weight = dyck K m I

/-- After `c_i xᴸ` with `i` uniform, a predictor that sees the last `L` symbols and gives the
return `r_j` the probability `q window j` is right with probability at most `1/m`. -/
def «5.3».window : Prop :=
  ∀ (K : Type) [Field K] [LE K] [LT K] [Std.IsLinearOrder K] [Std.LawfulOrderLT K] [OrderedRing K]
    (m L : Nat) (q : Word (Fin m) (Fin m) Unit → Fin m → K),
    (∀ window, ∑ j ∈ finRange m, q window j ≤ 1) →
    let history (i : Fin m) : Word (Fin m) (Fin m) Unit := .call i :: replicate L (.internal ())
    let last (w : Word (Fin m) (Fin m) Unit) := w.drop (w.length - L)
    ∑ i ∈ finRange m, 1 / OfNat.ofNat m * q (last (history i)) i ≤ 1 / OfNat.ofNat m

/-- The top of the stack is the one return that completes the word. -/
def «5.3».stack : Prop :=
  ∀ (m L : Nat) (i j : Fin m),
    let history : Word (Fin m) (Fin m) Unit := .call i :: replicate L (.internal ())
    Balanced Eq (history ++ [.ret j]) ↔ (openCalls history).head? = some j

/-- Over no field does a nested rank of at most `n²` give a VPA with at most `n` states. -/
def «5.a».refuted : Prop :=
  ∀ (K : Type) [Field K], ¬ ∀ (f : Word Empty Empty Unit → K) (n : Nat), OnNestedWords f →
    RankAtMost (nestedHankel f) (n ^ 2) → ∃ k ≤ n, HasVPA f k

/-- `aaa` has nested rank `2²` and needs four states. -/
def «5.a».fourStates : Prop :=
  ∀ (K : Type) [Field K],
    HasRank (nestedHankel (threeLetters K)) 4 ∧ ∀ n, HasVPA (threeLetters K) n → 4 ≤ n

/-- In characteristic zero, `k!` on `cᵏrᵏ` has nested rank 2 and no machine at all. -/
def «5.a».noMachine : Prop :=
  ∀ (K : Type) [Field K] [IsCharP K 0], OnNestedWords (factorials K) ∧
    HasRank (nestedHankel (factorials K)) 2 ∧ ∀ n, ¬ HasVPA (factorials K) n

def «5.b».bounds : Prop :=
  ∀ (K C R I : Type) [Field K] (f : Word C R I → K) (n : Nat), HasVPA f n →
    RankAtMost (nestedHankel f) n ∧ RankAtMost (contextHankel f) (n ^ 2)

def «5.b».attained : Prop :=
  ∀ (K : Type) [Field K] (n : Nat), ∃ f : Word Empty Empty Bool → K,
    HasVPA f n ∧ HasRank (nestedHankel f) n ∧ HasRank (contextHankel f) (n ^ 2)

/-- With finitely many calls, `f` has a VPA exactly when its context rank is finite. -/
def «5.c».characterisation : Prop :=
  ∀ (K C R I : Type) [Field K] (calls : List C) (f : Word C R I → K), Enumerates calls →
    ((∃ n, HasVPA f n) ↔ OnNestedWords f ∧ ∃ r, HasRank (contextHankel f) r)

/-- And then one with `r` states and `r·|calls|` stack symbols. -/
def «5.c».size : Prop :=
  ∀ (K C R I : Type) [Field K] (calls : List C) (f : Word C R I → K) (r : Nat), Enumerates calls →
    OnNestedWords f → HasRank (contextHankel f) r → HasVPAWith f r (r * calls.length)

/-- If the context algebra acts faithfully, the fewest states are the nested rank. -/
def «5.d».minimal : Prop :=
  ∀ (K C R I : Type) [Field K] (calls : List C) (f : Word C R I → K) (n : Nat), Enumerates calls →
    OnNestedWords f → HasRank (nestedHankel f) n → ActsFaithfully f →
    HasVPA f n ∧ ∀ k, HasVPA f k → n ≤ k

/-- The hypothesis can be met with brackets: the Dyck languages' algebras act faithfully. -/
def «5.d».example : Prop :=
  ∀ (K : Type) [Field K] (m : Nat) (I : Type), ActsFaithfully (dyck K m I)

/-! ## Names and orbits -/

/-- Renamed histories have one trace, and states related by the renaming. That holds at every
time, since a prefix of a history is a history. `shipped` is printed from the Python. -/
def «6.2».sameTrace : Prop := ∀ B policy, (shipped B policy).Equivariant

/-- Conversely, the first orbit and the trace fix the last orbit. -/
def «6.2».sameOrbits : Prop :=
  ∀ B policy (g : Renaming String String) s t h h' s' t' w, g.Relates s t →
    (shipped B policy).run s h = some (s', w) → (shipped B policy).run t h' = some (t', w) →
    ∃ g' : Renaming String String, g'.Relates s' t'

/-- The same for any equivariant update, with duplicate slots allowed, and with the outputs. -/
def «6.2».generalSameTrace : Prop :=
  ∀ (T N S L X Action Output : Type) (M : System T N S L X Action Output) g x h,
    let renamed := h.map fun (l, n) => (l, n.map g.name)
    M.trace (M.rename g x) renamed = M.trace x h ∧
    ∀ t, M.after (M.rename g x) renamed t = M.rename g (M.after x h t) ∧
      M.output (M.after (M.rename g x) renamed t) = M.output (M.after x h t)

def «6.2».generalSameOrbits : Prop :=
  ∀ (T N S L X Action Output : Type) (M : System T N S L X Action Output) g x h h',
    M.trace (M.rename g x) h' = M.trace x h →
    ∀ t, ∃ g', M.after (M.rename g x) h' t = M.rename g' (M.after x h t)

/-- There are such systems: one keeps the last `B` names read, duplicates included. -/
def «6.2».generalExample : Prop :=
  ∀ (T N : Type) (B : Nat), ∃ M : System T N Nat Unit (List (T × N)) Unit Nat,
    ∀ x n i, M.held x i = x[i]? ∧ M.update x ((), some n) = (n :: x).take B

def «6.2a».pinsAreSafe : Prop :=
  ∀ B policy, let d := shipped B policy
    d.KeepsPinnedNames ∧ d.PinsArePointers ∧ d.NoNameTwice

/-- Equivariance implies none of the three. -/
def «6.2a».notFromEquivariance : Prop :=
  ∃ d : Discipline 2, d.Equivariant ∧ ¬ d.KeepsPinnedNames ∧ ¬ d.PinsArePointers ∧ ¬ d.NoNameTwice

/-- All configurations, even if two slots of one name differ in their attributes. -/
def «A.1».bound : Prop :=
  ∀ B T A, 1 ≤ T → 1 ≤ A →
    ∃ n ≤ orbitBound 4 B T A, HasOrbits B (fun _ : Configuration T A => True) n

/-- When the slots of one name agree in their attributes. -/
def «A.1a».exact : Prop :=
  ∀ B T A, HasOrbits B (Sharing fun s t : Slot T A => s.value = t.value) (orbitCount B 2 (T * A))

/-- When no name sits in two slots. -/
def «A.1a».distinct : Prop :=
  ∀ B T A, HasOrbits B (Sharing fun _ _ : Slot T A => False) ((1 + 2 * T * A) ^ B)

/-- When each slot has attributes of its own. -/
def «A.1a».perSlot : Prop :=
  ∀ B T A, HasOrbits B (fun _ : Configuration T A => True) (orbitCount B (2 * A) T)

/-- `3ᴮ` can replace `4ᴮ`, for each of the three. -/
def «A.1a».tighterBound : Prop :=
  ∀ B T A, 1 ≤ T → 1 ≤ A → ∀ n ∈ [orbitCount B 2 (T * A), (1 + 2 * T * A) ^ B, orbitCount B (2 * A) T],
    n ≤ orbitBound 3 B T A

/-! ## Compiling an ONPS -/

/-- The compiled machine gives a history's trace the weight of the history, for any rule. -/
def «6.3».sameWeights : Prop :=
  ∀ (K Q Z : Type) [Field K] (B : Nat) (M : ONPS K B Q Z) h s w,
    M.discipline.run M.discipline.start h = some (s, w) → M.compiled w = M.weight h

/-- It is a VPA of at most `|Q| |Z| N` states, once Q holds what 6.3a adds. Its nested rank is at
most that number, and not just its square. -/
def «6.3».finite : Prop :=
  ∀ (K Q Z : Type) [Field K] (B : Nat) (M : ONPS K B Q Z) (controls : List Q) (coordinates : List Z),
    Enumerates controls → Enumerates coordinates →
    ∃ n ≤ controls.length * M.extraControl * coordinates.length * M.orbits,
      HasVPA M.compiled n ∧ RankAtMost (nestedHankel M.compiled) n

/-- Under LRU any machine needs `B!` states, though `|Q| = |Z| = 1`. -/
def «6.3a».evictionOrder : Prop :=
  ∀ (K : Type) [Field K] (B n : Nat), HasVPA (everyTrace K B).compiled n → factorial B ≤ n

/-- Reading the top frame gives context rank `m + 1`, though `|Q| |Z| N = 1`. -/
def «6.3a».topFrame : Prop :=
  ∀ (K : Type) [Field K] (labels : List String), labels.Nodup →
    HasRank (contextHankel (frameReader K labels).compiled) (labels.length + 1) ∧
    ∀ n, HasVPA (frameReader K labels).compiled n → labels.length + 1 ≤ n ^ 2

end Automata

end Statement
