import Onps.Definitions.Analysis
import Onps.Definitions.Comparison
import Onps.Definitions.Learning
import Onps.Definitions.Nominal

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

/-- One learner, which knows neither `r` nor `m`, finds each function of context rank `r ≥ 1` within
`r` equivalence queries and polynomially many weight queries. -/
def «5.e».learner : Prop :=
  ∀ (K C R I : Type) [Field K] (calls : List C) (returns : List R) (internals : List I),
    Enumerates calls → Enumerates returns → Enumerates internals →
    ∃ (State : Type) (L : Learner K C R I State), ∀ f r m,
      OnNestedWords f → HasRank (contextHankel f) r → 1 ≤ r →
      let rows := 4 + r * internals.length + r * r * (calls.length * returns.length)
      L.Within f m r (r * (r * (m + 1) + 2 * (r * rows))) L.start

/-! ## Names and orbits -/

/-- Renamed histories have one trace, and states related by the renaming. That holds at every
time, since a prefix of a history is a history. `shipped` is printed from the Python. -/
def «6.2».sameTrace : Prop := ∀ B policy, (shipped B policy).Equivariant

/-- Conversely, the first orbit and the trace fix the last orbit. -/
def «6.2».sameOrbits : Prop :=
  ∀ B policy (g : Renaming String String) s t h h' s' t' w, g.Relates s t →
    (shipped B policy).run s h = some (s', w) → (shipped B policy).run t h' = some (t', w) →
    ∃ g' : Renaming String String, g'.Relates s' t'

/-- Under `scoped`, renaming a history keeps its trace, and renames the saved names too. -/
def «6.2».scopedSameTrace : Prop :=
  ∀ B (g : Renaming String String) s t h s' w, s.Related g.Carries t →
    (shipped.scoped B).run s h = some (s', w) →
    ∃ t', (shipped.scoped B).run t (h.map g.event) = some (t', w) ∧ s'.Related g.Carries t'

/-- Its converse holds frame by frame: each frame's registers have a renaming of their own. -/
def «6.2».scopedSameOrbits : Prop :=
  ∀ B s t h h' s' t' w, let alike x y := ∃ g : Renaming String String, g.Carries x y
    s.Related alike t → (shipped.scoped B).run s h = some (s', w) →
    (shipped.scoped B).run t h' = some (t', w) → s'.Related alike t'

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

def «6.2a».scopedPinsAreSafe : Prop :=
  ∀ B, let d := shipped.scoped B
    d.KeepsOpenPins ∧ d.PinsArePointers ∧ d.NoNameTwice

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
  ∀ B T A, 1 ≤ T → 1 ≤ A →
    ∀ n ∈ [orbitCount B 2 (T * A), (1 + 2 * T * A) ^ B, orbitCount B (2 * A) T],
    n ≤ orbitBound 3 B T A

/-! ## Compiling an ONPS -/

/-- The compiled machine gives a history's trace the weight of the history, for any rule and
each of the four policies. -/
def «6.3».sameWeights : Prop :=
  ∀ (K Q Z : Type) [Field K] (B : Nat) (M : ONPS K B Q Z) h s w,
    M.discipline.run M.discipline.start h = some (s, w) → M.compiled w = M.weight h

/-- It is a VPA of at most `|Q| |Z| N` states, once Q holds what 6.3a adds. Its nested rank is at
most that number, and not just its square. -/
def «6.3».finite : Prop :=
  ∀ (K Q Z : Type) [Field K] (B : Nat) (M : ONPS K B Q Z)
  (controls : List Q) (coordinates : List Z),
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

/-! ## Deciding equivalence on raw names -/

/-- The program `compare` decides whether two ONPSs weigh every history alike, over all spellings.
Each has any rule, any number of slots and any of the four policies, `scoped` included. -/
def «6.5a».decidable : Prop :=
  ∀ (K Q Z Q' Z' : Type) [Field K] [DecidableEq K] [DecidableEq Q] [DecidableEq Z] [DecidableEq Q']
    [DecidableEq Z'] (B B' : Nat) (M : ONPS K B Q Z) (M' : ONPS K B' Q' Z')
    (qs : List Q) (zs : List Z) (qs' : List Q') (zs' : List Z') (spellings : List String),
    Enumerates qs → Enumerates zs → Enumerates qs' → Enumerates zs' →
    spellings.Nodup → 3 * (B + B') < spellings.length →
    Decides (M.compare M' spellings) (∀ h, M.weight h = M'.weight h)

/-- For they agree on all histories if they do on those over `3 (B + B') + 1` spellings. -/
def «6.5a».sameWeights : Prop :=
  ∀ (K Q Z Q' Z' : Type) [Field K] (B B' : Nat) (M : ONPS K B Q Z) (M' : ONPS K B' Q' Z') spellings,
    spellings.Nodup → 3 * (B + B') < spellings.length →
    (∀ h, SpelledFrom spellings h → M.weight h = M'.weight h) → M.weight = M'.weight

/-- On finitely many events an ONPS is a finite deterministic weighted VPA. -/
def «6.5a».finiteMachine : Prop :=
  ∀ (K Q Z : Type) [Field K] (B : Nat) (M : ONPS K B Q Z) (qs : List Q) (zs : List Z) events,
    Enumerates qs → Enumerates zs → M.onNames.weight = M.weight ∧ M.onNames.FiniteOver events

/-- And the program `answer` decides whether any two such machines agree. -/
def «6.5a».finiteQuestion : Prop :=
  ∀ (K C R I Q Q' : Type) [Field K] [DecidableEq K] [DecidableEq Q] [DecidableEq Q']
    (A : DVPA K C R I Q) (A' : DVPA K C R I Q') L, A.FiniteOver L → A'.FiniteOver L →
    Decides (Comparison.answer ⟨A, A', L⟩) (∀ w, (∀ a ∈ w, L.Has a) → A.weight w = A'.weight w)

/-- Whatever two sets of registers make of a history with all its frames closed, they make of one
over any `3 (B + B') + 1` spellings. That holds for any steps that commute with renaming. -/
def «6.5a».fewNames : Prop :=
  ∀ (B B' : Nat) (S S' : Type) (d : Discipline B S) (d' : Discipline B' S') spellings h,
    d.Nominal → d'.Nominal → spellings.Nodup → 3 * (B + B') < spellings.length → Balanced Eq h →
    ∃ k, Balanced Eq k ∧ SpelledFrom spellings k ∧ d.trace k = d.trace h ∧ d'.trace k = d'.trace h

/-- That covers any two of the four shipped policies. -/
def «6.5a».shippedPolicies : Prop :=
  ∀ B, (∀ policy, (shipped B policy).Nominal) ∧ (shipped.scoped B).Nominal

/-! ## Realisation with names on the stack -/

/-- An equivariant function of nested words with names has an orbit-finite machine that never
guesses, exactly when the rows of short words span, each word's by those with its own names. -/
def «6.5b».characterisation : Prop :=
  ∀ (K L : Type) [Field K] (labels : List L) (f : NamedWord L → K),
    Enumerates labels → Invariant f → OnNestedWords f → (HasNominalVPA f ↔ ∃ ℓ, ShortRowsSpan f ℓ)

end Automata

section Analysis
open Onps.Analysis Classical

/-! ## Information -/

/-- No free information, for a state `X`, a history `H` and a future `F`. -/
def «2.2».noFreeInformation : Prop :=
  ∀ (K Ω α β γ : Type) [LogField K] (P : Law K Ω) (X : Ω → α) (H : Ω → β) (F : Ω → γ),
    P.FunctionOf X H →
      P.info H F = P.info X F + P.condInfo H F X ∧
      P.info X F ≤ P.info H F ∧
      (P.info X F = P.info H F ↔ P.Independent F H X)

/-- The value of context. -/
def «4.1».valueOfContext : Prop :=
  ∀ (K Ω α β γ : Type) [LogField K] (P : Law K Ω) (Y : Ω → α) (U : Ω → β) (C : Ω → γ),
    P.IsBayesRisk Y U (P.condEntropy Y U) ∧
    P.IsBayesRisk Y (C & U) (P.condEntropy Y U - P.condInfo Y C U) ∧
    0 ≤ P.condInfo Y C U

/-- Context layer by layer: the chain rule, the sum of the gains, and a negative
gain. Layers of different types fit in their disjoint union `γ`. -/
def «4.2».layerByLayer : Prop :=
  ∀ (K : Type) [LogField K],
    (∀ (Ω α β γ : Type) (P : Law K Ω) (Y : Ω → α) (U : Ω → β) (F : Nat → Ω → γ) (d : Nat),
      P.condInfo Y (layers F d) U = ∑ j ∈ List.range d, P.condInfo Y (F j) (layers F j & U) ∧
      ∀ ω y, (∀ j ≤ d, 0 < P.chance Y U F ω y j) →
        ∑ j ∈ List.range d, P.gain Y U F ω y j = log (P.chance Y U F ω y d / P.cond Y U (U ω) y)) ∧
    ∃ (P : Law K Nat) (Y U : Nat → Bool) (F : Nat → Nat → Bool), ∃ ω ∈ P.support,
      (∀ j ≤ 1, 0 < P.chance Y U F ω (Y ω) j) ∧ P.gain Y U F ω (Y ω) 0 < 0

/-- Compressing a context `C` to `Z`. -/
def «4.3».compression : Prop :=
  ∀ (K Ω α β γ δ : Type) [LogField K] (P : Law K Ω)
    (Y : Ω → α) (U : Ω → β) (C : Ω → γ) (Z : Ω → δ),
    P.FunctionOf Z C →
      P.condInfo Y Z U ≤ P.condInfo Y C U ∧
      (P.condInfo Y Z U = P.condInfo Y C U ↔ P.Independent Y C (Z & U))

/-- Structure and wording, for a word `W`, a class `S` and a history `H`. -/
def «8.1».structureAndWording : Prop :=
  ∀ (K Ω α β γ : Type) [LogField K] (P : Law K Ω) (W : Ω → α) (S : Ω → β) (H : Ω → γ),
    (P.FunctionOf S W → P.condEntropy W H = P.condEntropy S H + P.condEntropy W (S & H)) ∧
    P.condEntropy W H = P.condEntropy S H + P.condEntropy W (S & H) - P.condEntropy S (W & H)

/-- The capture ratio ρ and the residual gain Δ of Bayes-optimal predictors of `F`.
For ρ to lie in [0, 1], it must be defined, and the state `X` must be a function of the history `H`
and the local baseline `L`. -/
def «B.1».captureRatio : Prop :=
  ∀ (K Ω α β γ δ : Type) [LogField K] (P : Law K Ω)
    (F : Ω → α) (L : Ω → β) (X : Ω → γ) (H : Ω → δ) (ceL ceXL ceHL ceX ceHX : K),
    P.IsBayesRisk F L ceL → P.IsBayesRisk F (X & L) ceXL → P.IsBayesRisk F (H & L) ceHL →
    P.IsBayesRisk F X ceX → P.IsBayesRisk F (H & X) ceHX →
      let ρ := (ceL - ceXL) / (ceL - ceHL)
      ρ = P.condInfo F X L / P.condInfo F H L ∧
      (P.FunctionOf X (H & L) → ceL ≠ ceHL → 0 ≤ ρ ∧ ρ ≤ 1) ∧
      ceX - ceHX = P.condInfo F H X

/-! ## Budgets -/

/-- The overflow envelope. -/
def «7.1».envelope : Prop :=
  ∀ (K Case : Type) [LogField K] (m : Nat) (S : Forecasts K Case m) (y : Case → Fin m) (α : K),
    0 < α → α < 1 →
      let L := log (1 / α)
      ((∀ ω, ¬S.overflow ω → S.q ω = S.p ω) → S.excess α y ≤ L * S.pr S.overflow) ∧
      (∀ η, S.blur ≤ η → S.excess α y ≤ L * S.pr S.overflow + 2 * η / α) ∧
      ∀ (live depth : Case → Nat) (B D : Nat) (notKept : Case → Prop),
        (∀ ω, S.overflow ω ↔ live ω > B ∨ depth ω > D ∨ notKept ω) →
          L * S.pr S.overflow ≤ L * (S.pr (live · > B) + S.pr (depth · > D) + S.pr notKept)

/-- Sharper envelopes. -/
def «7.1a».sharperEnvelopes : Prop :=
  ∀ (K : Type) [LogField K] (α : K), 0 < α → α < 1 →
    let L := log (1 / α)
    -- The two bounds hold,
    (∀ (Case : Type) (m : Nat) (S : Forecasts K Case m) (η : K), S.blur ≤ η →
      (∀ y, S.excess α y ≤ L * S.pr S.overflow + log (1 + η / α)) ∧
      S.oracleExcess α ≤ L * S.pr S.overflow + η * L / (1 - α)) ∧
    -- and are at most half of 2η/α.
    (∀ η, 0 ≤ η → log (1 + η / α) ≤ η / α ∧ η * L / (1 - α) ≤ η / α) ∧
    -- For η ≤ 1 - α the second is the smaller, and each is attained.
    (∀ η, 0 ≤ η → η ≤ 1 - α →
      η * L / (1 - α) ≤ log (1 + η / α) ∧
      (∃ (S : Forecasts K Bool 2) (y : Bool → Fin 2),
        S.pr S.overflow = 0 ∧ S.blur = η ∧ S.excess α y = log (1 + η / α)) ∧
      ∃ S : Forecasts K Bool 2,
        S.pr S.overflow = 0 ∧ S.blur = η ∧ S.oracleExcess α = η * L / (1 - α)) ∧
    -- So is L·P(Ω).
    ∀ c, 0 ≤ c → c ≤ 1 → ∃ (S : Forecasts K Bool 2) (y : Bool → Fin 2),
      (∀ ω, ¬S.overflow ω → S.q ω = S.p ω) ∧ S.pr S.overflow = c ∧
      S.excess α y = L * c ∧ S.oracleExcess α = L * c

/-- The clipped loss is improper. -/
def «7.1b».improperLoss : Prop :=
  ∀ (K : Type) [LogField K],
    (∀ α : K, 0 < α → α < 1 → ∃ S : Forecasts K Bool 2, S.oracleExcess α < 0) ∧
    ∃ S : Forecasts K Bool 2,
      (∀ ω, S.p ω 0 = 3 / 4 ∧ S.p ω 1 = 1 / 4 ∧ S.q ω 0 = 1 ∧ S.q ω 1 = 0) ∧
      S.oracleExcess (1 / 4) = 3 / 4 * log (3 / 4)

/-! ## Holographic codes -/

/-- The algebra of binding. -/
def «H.1».binding : Prop :=
  ∀ (K : Type) [OrderedField K] (R : Nat) [NeZero R] (a b c : Code K R) (s t : K),
    bind a b = bind b a ∧
    bind (bind a b) c = bind a (bind b c) ∧
    bind a (fun j => s * b j + t * c j) = (fun k => s * bind a b k + t * bind a c k) ∧
    bind (fun j => s * b j + t * c j) a = (fun k => s * bind b a k + t * bind c a k) ∧
    inner (bind a b) c = inner b (unbind c a) ∧
    ((∀ x, unbind (bind a x) a = x) ↔ Unitary a) ∧
    ∀ W : Waves K R, (Unitary a ↔ ∀ k, W.power a k = 1) ∧
      -- The package computes on spectra: it multiplies, multiplies by the conjugate, and sums.
      (∀ k, W.re (bind a b) k = W.re a k * W.re b k - W.im a k * W.im b k ∧
        W.im (bind a b) k = W.re a k * W.im b k + W.im a k * W.re b k) ∧
      (∀ k, W.re (unbind b a) k = W.re a k * W.re b k + W.im a k * W.im b k ∧
        W.im (unbind b a) k = W.re a k * W.im b k - W.im a k * W.re b k) ∧
      ∑ k, (W.re a k * W.re b k + W.im a k * W.im b k) = (R : K) * inner a b

/-- The signal-to-noise ratio of recall, exactly, for all `n` and `R`. -/
def «H.2».recall : Prop :=
  ∀ (K : Type) [OrderedField K] (R n : Nat) [NeZero R] (i : Fin n),
    let r : K := if R % 2 = 1 then 1 else 2
    (∀ g : Mean K K, IsNormal g (1 / (R : K)) →
      signalToNoise (independent fun _ : Fin R => g) i = (R : K) / ((n : K) + 1 + r / (R : K))) ∧
    ∀ μ : Mean K (Code K R), IsRandomUnitary μ → signalToNoise μ i = (R : K) / (n : K)

/-- A summed query is an additive model of its window. Each code has a law of its
own. The automaton gives the expected score whatever history comes before the window. -/
def «H.3».additiveWindow : Prop :=
  ∀ (K : Type) [OrderedField K] (R L V : Nat) [NeZero R] (cases : List (Window L V × Fin V)),
    (∀ (W : Waves K R) (μ : Mean K (Code K R)), IsMean μ → (∀ j, μ (fun a => a j) = 0) →
      (IsFlat μ ↔ ∀ k, μ (fun a => W.power a k) = 1)) ∧
    (∀ (ρ : Fin L → Mean K (Code K R)) (τ ν : Fin V → Mean K (Code K R)),
      (∀ p, IsFlat (ρ p)) → (∀ t, IsFlat (τ t)) → (∀ y, IsFlat (ν y)) → ∀ w y,
        (independent ρ fun role => independent τ fun token => independent ν fun next =>
          score role token next cases w y) = ∑ p, count cases p (w p) y) ∧
    ∃ (State : Type) (M : WFA K (Fin V) State), M.states.length = L * V + 2 ∧
      (∀ (history : List (Fin V)) (w : Window L V) y,
        M.weight (history ++ List.ofFn w ++ [y]) = ∑ p, count cases p (w p) y) ∧
      -- As in 5.3: a guess from its scores at which of `m` histories came before a window is
      -- right with mean probability at most 1/m.
      ∀ (m : Nat) (history : Fin m → List (Fin V)) (w : Window L V)
        (guess : (Fin V → K) → Fin m → K), (∀ scores, ∑ i, guess scores i ≤ 1) →
          ∑ i, guess (fun y => M.weight (history i ++ List.ofFn w ++ [y])) i ≤ 1

/-- The plain Hebbian update collapses the codes. It treats each coordinate alone, so
`x` holds one coordinate of every vertex's code. -/
def «H.4».collapse : Prop :=
  ∀ (K : Type) [OrderedField K], Complete K →
  ∀ (n : Nat) (G : Graph K n) (s : K), 2 ≤ n → G.Connected → 0 < s → s < 1 →
    let after (t : Nat) := Nat.repeat (G.hebbian s) t
    -- Every code tends to the mean.
    (∀ x (ε : K), 0 < ε → ∃ T, ∀ t ≥ T, ∀ i, (after t x i - G.mean x) ^ 2 < ε) ∧
    ∃ rate : K, 0 ≤ rate ∧ rate < 1 ∧
      -- The rate is the second-largest eigenvalue modulus.
      (∀ e x, G.IsEigen s e x → -rate ≤ e ∧ e ≤ rate) ∧
      -- The distance falls at least at that rate,
      (∀ x t, G.distance (after t x) (G.mean x) ≤ (rate ^ 2) ^ t * G.distance x (G.mean x)) ∧
      -- and exactly at it from an eigenvector of that modulus.
      ∃ e x, G.IsEigen s e x ∧ (e = rate ∨ e = -rate) ∧
        ∀ t, G.distance (after t x) (G.mean x) = (rate ^ 2) ^ t * G.distance x (G.mean x)

/-! ## Nothing holds vacuously -/

/-- Some field has a logarithm and least upper bounds. In every dimension it has sines and cosines,
and laws of the three kinds that H.2 and H.3 assume. Those claims need no law to be positive, and
the one that has the normal moments is not shown to be. -/
def «4.1».hypothesesCanBeMet : Prop :=
  ∃ (K : Type) (_ : LogField K), Complete K ∧ ∀ (R : Nat) [NeZero R],
    Nonempty (Waves K R) ∧ (∃ g : Mean K K, IsNormal g (1 / (R : K))) ∧
    ∃ μ : Mean K (Code K R), IsRandomUnitary μ ∧ IsFlat μ

end Analysis

end Statement
