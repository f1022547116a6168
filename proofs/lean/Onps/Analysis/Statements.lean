/-!
# Information, budgets and holographic codes: the statements

This file holds every definition that the claims use, and the claims themselves. It imports
nothing. `Claims.lean` proves each one.

Core Lean has no real numbers, so a claim is stated for every ordered field that has what it needs:
a logarithm, or least upper bounds. The last section says that these hypotheses can be met.
-/

namespace Onps.Analysis
noncomputable section
open Classical

/-! ## Numbers, sums and expectations -/

/-- A linearly ordered field, in which x / 0 = 0. -/
class OrderedField (K : Type) extends Lean.Grind.Field K, LE K, LT K,
  Std.IsLinearOrder K, Std.LawfulOrderLT K, Lean.Grind.OrderedRing K

attribute [scoped instance] Lean.Grind.Semiring.natCast

/-- An ordered field with a natural logarithm. Nothing is assumed of `log x` for `x ≤ 0`. -/
class LogField (K : Type) extends OrderedField K where
  log : K → K
  log_mul {x y : K} : 0 < x → 0 < y → log (x * y) = log x + log y
  log_le {x : K} : 0 < x → log x ≤ x - 1

export LogField (log)

/-- Every nonempty set that is bounded above has a least upper bound. -/
def Complete (K : Type) [OrderedField K] : Prop :=
  ∀ S : K → Prop, (∃ x, S x) → (∃ b, ∀ x, S x → x ≤ b) →
    ∃ s, ∀ b, s ≤ b ↔ ∀ x, S x → x ≤ b

section
variable {K Ω α : Type} [OrderedField K]

def sum (l : List α) (f : α → K) : K := l.foldr (fun a s => f a + s) 0

scoped macro "∑ " x:ident " ∈ " l:term ", " f:term:67 : term => `(sum $l fun $x => $f)
/-- The sum over `Fin n`, which is {0, …, n - 1}. -/
scoped macro "∑ " i:ident ", " f:term:67 : term => `(sum (List.finRange _) fun $i => $f)

/-- 1 if `p` holds, and otherwise 0. -/
def ind (p : Prop) : K := if p then 1 else 0

def maximum (x y : K) : K := if x ≤ y then y else x

/-- A law on `Ω`, finite or not, given by the mean `E f` of each function `f`. -/
abbrev Mean (K Ω : Type) := (Ω → K) → K

structure Linear (E : Mean K Ω) : Prop where
  add (f g : Ω → K) : E (fun ω => f ω + g ω) = E f + E g
  mul_left (c : K) (f : Ω → K) : E (fun ω => c * f ω) = c * E f

/-- The integral of any probability measure extends to such an `E` on all functions. -/
structure IsMean (E : Mean K Ω) : Prop extends Linear E where
  one : E (fun _ => 1) = 1

/-! ## Information

A random variable is any function on a finite probability space. -/

/-- A finite probability space. -/
structure Law (K Ω : Type) [OrderedField K] where
  /-- The outcomes that can happen. -/
  support : List Ω
  mass : Ω → K
  mass_pos : ∀ ω ∈ support, 0 < mass ω
  total : ∑ ω ∈ support, mass ω = 1

/-- Two variables taken together. -/
def joint {α β : Type} (X : Ω → α) (Y : Ω → β) (ω : Ω) : α × β := (X ω, Y ω)
scoped infixr:65 " & " => joint

/-- For each `u`, `q u` is a distribution. Its total may fall short of 1. -/
structure IsForecast {υ : Type} (q : υ → α → K) : Prop where
  nonneg : ∀ u y, 0 ≤ q u y
  total : ∀ u (ys : List α), ys.Nodup → ∑ y ∈ ys, q u y ≤ 1

/-- The tuple of the first `j` layers. -/
def layers (F : Nat → Ω → α) (j : Nat) (ω : Ω) : List α := (List.range j).map (F · ω)
end

namespace Law
variable {K Ω α β γ : Type} [LogField K] (P : Law K Ω)

def mean (f : Ω → K) : K := ∑ ω ∈ P.support, P.mass ω * f ω
/-- P(X = x) -/
def pr (X : Ω → α) (x : α) : K := P.mean fun ω => ind (X ω = x)
/-- P(Y = y | U = u), as a forecast of `y` from `u`. -/
def cond (Y : Ω → α) (U : Ω → β) (u : β) (y : α) : K := P.pr (Y & U) (y, u) / P.pr U u

/-- H(X) -/
def entropy (X : Ω → α) : K := P.mean fun ω => -log (P.pr X (X ω))
/-- H(X | Z) -/
def condEntropy (X : Ω → α) (Z : Ω → γ) : K := P.entropy (X & Z) - P.entropy Z
/-- I(X; Y) -/
def info (X : Ω → α) (Y : Ω → β) : K := P.entropy X + P.entropy Y - P.entropy (X & Y)
/-- I(X; Y | Z) -/
def condInfo (X : Ω → α) (Y : Ω → β) (Z : Ω → γ) : K :=
  P.condEntropy X Z - P.condEntropy X (Y & Z)

/-- `X` is almost surely a function of `Y`. -/
def FunctionOf (X : Ω → α) (Y : Ω → β) : Prop := ∃ f : β → α, ∀ ω ∈ P.support, X ω = f (Y ω)

/-- `X` is independent of `Y` given `Z`. -/
def Independent (X : Ω → α) (Y : Ω → β) (Z : Ω → γ) : Prop :=
  ∀ x y z, P.pr (X & Y & Z) (x, y, z) * P.pr Z z = P.pr (X & Z) (x, z) * P.pr (Y & Z) (y, z)

/-- `r` is the log loss of some forecast of `Y` from `U`. A forecast that rules out something that
can happen has infinite risk, so it is left out. -/
def IsRisk (Y : Ω → α) (U : Ω → β) (r : K) : Prop :=
  ∃ q, IsForecast q ∧ (∀ ω ∈ P.support, 0 < q (U ω) (Y ω)) ∧
    r = P.mean fun ω => -log (q (U ω) (Y ω))

/-- `r` is the least such risk: that of a Bayes-optimal predictor. -/
def IsBayesRisk (Y : Ω → α) (U : Ω → β) (r : K) : Prop :=
  P.IsRisk Y U r ∧ ∀ r', P.IsRisk Y U r' → r ≤ r'

/-- P(y | U, F_<j), at the values that `U` and the layers have at `ω`. Layers count from 0. -/
def chance (Y : Ω → α) (U : Ω → β) (F : Nat → Ω → γ) (ω : Ω) (y : α) (j : Nat) : K :=
  P.cond Y (layers F j & U) (layers F j ω, U ω) y

/-- g_j(y) -/
def gain (Y : Ω → α) (U : Ω → β) (F : Nat → Ω → γ) (ω : Ω) (y : α) (j : Nat) : K :=
  log (P.chance Y U F ω y (j + 1) / P.chance Y U F ω y j)
end Law

/-- **Claim 2.2, no free information**, for a state `X`, a history `H` and a future `F`. -/
def Claim_2_2 : Prop :=
  ∀ (K Ω α β γ : Type) [LogField K] (P : Law K Ω) (X : Ω → α) (H : Ω → β) (F : Ω → γ),
    P.FunctionOf X H →
      P.info H F = P.info X F + P.condInfo H F X ∧
      P.info X F ≤ P.info H F ∧
      (P.info X F = P.info H F ↔ P.Independent F H X)

/-- **Claim 4.1, the value of context.** -/
def Claim_4_1 : Prop :=
  ∀ (K Ω α β γ : Type) [LogField K] (P : Law K Ω) (Y : Ω → α) (U : Ω → β) (C : Ω → γ),
    P.IsBayesRisk Y U (P.condEntropy Y U) ∧
    P.IsBayesRisk Y (C & U) (P.condEntropy Y U - P.condInfo Y C U) ∧
    0 ≤ P.condInfo Y C U

/-- **Claim 4.2, context layer by layer**: the chain rule, the sum of the gains, and a negative
gain. Layers of different types fit in their disjoint union `γ`. -/
def Claim_4_2 : Prop :=
  ∀ (K : Type) [LogField K],
    (∀ (Ω α β γ : Type) (P : Law K Ω) (Y : Ω → α) (U : Ω → β) (F : Nat → Ω → γ) (d : Nat),
      P.condInfo Y (layers F d) U = ∑ j ∈ List.range d, P.condInfo Y (F j) (layers F j & U) ∧
      ∀ ω y, (∀ j ≤ d, 0 < P.chance Y U F ω y j) →
        ∑ j ∈ List.range d, P.gain Y U F ω y j = log (P.chance Y U F ω y d / P.cond Y U (U ω) y)) ∧
    ∃ (P : Law K Nat) (Y U : Nat → Bool) (F : Nat → Nat → Bool), ∃ ω ∈ P.support,
      (∀ j ≤ 1, 0 < P.chance Y U F ω (Y ω) j) ∧ P.gain Y U F ω (Y ω) 0 < 0

/-- **Claim 4.3, compressing a context** `C` to `Z`. -/
def Claim_4_3 : Prop :=
  ∀ (K Ω α β γ δ : Type) [LogField K] (P : Law K Ω)
    (Y : Ω → α) (U : Ω → β) (C : Ω → γ) (Z : Ω → δ),
    P.FunctionOf Z C →
      P.condInfo Y Z U ≤ P.condInfo Y C U ∧
      (P.condInfo Y Z U = P.condInfo Y C U ↔ P.Independent Y C (Z & U))

/-- **Claim 8.1, structure and wording**, for a word `W`, a class `S` and a history `H`. -/
def Claim_8_1 : Prop :=
  ∀ (K Ω α β γ : Type) [LogField K] (P : Law K Ω) (W : Ω → α) (S : Ω → β) (H : Ω → γ),
    (P.FunctionOf S W → P.condEntropy W H = P.condEntropy S H + P.condEntropy W (S & H)) ∧
    P.condEntropy W H = P.condEntropy S H + P.condEntropy W (S & H) - P.condEntropy S (W & H)

/-- **Claim B.1, the capture ratio ρ and the residual gain Δ** of Bayes-optimal predictors of `F`.
For ρ to lie in [0, 1], it must be defined, and the state `X` must be a function of the history `H`
and the local baseline `L`. -/
def Claim_B_1 : Prop :=
  ∀ (K Ω α β γ δ : Type) [LogField K] (P : Law K Ω)
    (F : Ω → α) (L : Ω → β) (X : Ω → γ) (H : Ω → δ) (ceL ceXL ceHL ceX ceHX : K),
    P.IsBayesRisk F L ceL → P.IsBayesRisk F (X & L) ceXL → P.IsBayesRisk F (H & L) ceHL →
    P.IsBayesRisk F X ceX → P.IsBayesRisk F (H & X) ceHX →
      let ρ := (ceL - ceXL) / (ceL - ceHL)
      ρ = P.condInfo F X L / P.condInfo F H L ∧
      (P.FunctionOf X (H & L) → ceL ≠ ceHL → 0 ≤ ρ ∧ ρ ≤ 1) ∧
      ceX - ceHX = P.condInfo F H X

/-! ## Budgets -/

section
variable {K : Type} [LogField K]

def IsDistribution {m : Nat} (p : Fin m → K) : Prop := (∀ y, 0 ≤ p y) ∧ ∑ y, p y = 1

/-- The total variation between two distributions. -/
def variation {m : Nat} (p q : Fin m → K) : K := ∑ y, maximum (p y - q y) 0

def clippedLoss (α q : K) : K := -log (maximum q α)

/-- An oracle `p` and a predictor `q`, which forecast one of `m` outcomes in each case. The cases
may be infinitely many, with any law. -/
structure Forecasts (K Case : Type) [LogField K] (m : Nat) where
  E : Mean K Case
  isMean : IsMean E
  positive : ∀ (f : Case → K) (b : K), (∀ ω, 0 ≤ f ω ∧ f ω ≤ b) → 0 ≤ E f
  (p q : Case → Fin m → K)
  p_dist : ∀ ω, IsDistribution (p ω)
  q_dist : ∀ ω, IsDistribution (q ω)
  /-- The event Ω, that a budget overflows. -/
  overflow : Case → Prop

namespace Forecasts
variable {Case : Type} {m : Nat} (S : Forecasts K Case m)

def pr (event : Case → Prop) : K := S.E fun ω => ind (event ω)

/-- The expected total variation outside Ω: E[TV(p, q); not Ω]. -/
def blur : K := S.E fun ω => ind (¬S.overflow ω) * variation (S.p ω) (S.q ω)

/-- The excess risk, when the case `ω` also settles the outcome `y ω`. So the outcomes have any law,
and Ω may depend on them. -/
def excess (α : K) (y : Case → Fin m) : K :=
  S.E fun ω => clippedLoss α (S.q ω (y ω)) - clippedLoss α (S.p ω (y ω))

/-- The excess risk, when a case is a history and the outcome is then drawn from `p`. -/
def oracleExcess (α : K) : K :=
  S.E fun ω => ∑ y, S.p ω y * (clippedLoss α (S.q ω y) - clippedLoss α (S.p ω y))
end Forecasts
end

/-- **Claim 7.1, the overflow envelope.** -/
def Claim_7_1 : Prop :=
  ∀ (K Case : Type) [LogField K] (m : Nat) (S : Forecasts K Case m) (y : Case → Fin m) (α : K),
    0 < α → α < 1 →
      let L := log (1 / α)
      ((∀ ω, ¬S.overflow ω → S.q ω = S.p ω) → S.excess α y ≤ L * S.pr S.overflow) ∧
      (∀ η, S.blur ≤ η → S.excess α y ≤ L * S.pr S.overflow + 2 * η / α) ∧
      ∀ (live depth : Case → Nat) (B D : Nat) (notKept : Case → Prop),
        (∀ ω, S.overflow ω ↔ live ω > B ∨ depth ω > D ∨ notKept ω) →
          L * S.pr S.overflow ≤ L * (S.pr (live · > B) + S.pr (depth · > D) + S.pr notKept)

/-- **Claim 7.1a, sharper envelopes.** -/
def Claim_7_1a : Prop :=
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

/-- **Claim 7.1b, the clipped loss is improper.** -/
def Claim_7_1b : Prop :=
  ∀ (K : Type) [LogField K],
    (∀ α : K, 0 < α → α < 1 → ∃ S : Forecasts K Bool 2, S.oracleExcess α < 0) ∧
    ∃ S : Forecasts K Bool 2,
      (∀ ω, S.p ω 0 = 3 / 4 ∧ S.p ω 1 = 1 / 4 ∧ S.q ω 0 = 1 ∧ S.q ω 1 = 0) ∧
      S.oracleExcess (1 / 4) = 3 / 4 * log (3 / 4)

/-! ## Holographic codes

A code is a vector of `R` coordinates, whose indices add and multiply modulo `R`. -/

abbrev Code (K : Type) (R : Nat) := Fin R → K

section
variable {K α : Type} [OrderedField K] {R n L V : Nat}

def inner (a b : Code K R) : K := ∑ j, a j * b j
/-- Circular convolution. -/
def bind (a b : Code K R) : Code K R := fun k => ∑ j, a j * b (k - j)
/-- Circular correlation. -/
def unbind (trace key : Code K R) : Code K R := fun k => ∑ j, key j * trace (k + j)
/-- The sum of the codes `a i`, for `i` in a list. -/
def superpose (l : List α) (a : α → Code K R) : Code K R := fun k => ∑ i ∈ l, a i k

/-- The law of `n` independent draws, of which draw `i` has the law `μ i`: an iterated mean. -/
def independent : {n : Nat} → (Fin n → Mean K α) → Mean K (Fin n → α)
  | 0, _, f => f Fin.elim0
  | _ + 1, μ, f => μ 0 fun x => independent (fun i => μ i.succ) fun xs => f (Fin.cases x xs)

variable [NeZero R]

/-- cos(2πj/R) and sin(2πj/R), by the laws that they obey. -/
structure Waves (K : Type) [OrderedField K] (R : Nat) [NeZero R] where
  (cos sin : Fin R → K)
  cos_sub : ∀ i j, cos (i - j) = cos i * cos j + sin i * sin j
  sin_sub : ∀ i j, sin (i - j) = sin i * cos j - cos i * sin j
  cos_eq_one : ∀ j, cos j = 1 ↔ j = 0

/-- The real part of the Fourier coefficient at frequency `k`. -/
def Waves.re (W : Waves K R) (a : Code K R) (k : Fin R) : K := ∑ j, a j * W.cos (j * k)
/-- Its imaginary part. -/
def Waves.im (W : Waves K R) (a : Code K R) (k : Fin R) : K := -∑ j, a j * W.sin (j * k)
/-- Its squared modulus. -/
def Waves.power (W : Waves K R) (a : Code K R) (k : Fin R) : K := W.re a k ^ 2 + W.im a k ^ 2

/-- The cyclic shifts of `a` are orthonormal. H.1 shows that this is power 1 at every frequency. -/
def Unitary (a : Code K R) : Prop := ∀ d, unbind a a d = ind (d = 0)

/-- The first four moments are those of N(0, v). No others are used. -/
def IsNormal (g : Mean K K) (v : K) : Prop :=
  IsMean g ∧ g (· ^ 1) = 0 ∧ g (· ^ 2) = v ∧ g (· ^ 3) = 0 ∧ g (· ^ 4) = 3 * v ^ 2

/-- A law on the unitary codes that negation and cyclic shifts leave alone. Independent uniform
phases give one, for these maps only turn each phase. -/
structure IsRandomUnitary (μ : Mean K (Code K R)) : Prop extends IsMean μ where
  unitary : ∀ f g, (∀ a, Unitary a → f a = g a) → μ f = μ g
  negate : ∀ f : Code K R → K, μ (fun a => f fun j => -a j) = μ f
  shift : ∀ (f : Code K R → K) d, μ (fun a => f fun j => a (j + d)) = μ f

/-- Store `n` pairs and unbind key `i`. This is the squared mean score of value `i`, over the
variance of the score of an unrelated code. All the codes are independent, with the law `μ`. -/
def signalToNoise (μ : Mean K (Code K R)) (i : Fin n) : K :=
  let E (f : (keys values : Fin n → Code K R) → (other : Code K R) → K) : K :=
    independent (fun _ => μ) fun k => independent (fun _ => μ) fun v => μ (f k v)
  let probe (k v : Fin n → Code K R) :=
    unbind (superpose (List.finRange n) fun j => bind (k j) (v j)) (k i)
  (E fun k v _ => inner (probe k v) (v i)) ^ 2 /
    ((E fun k v z => inner (probe k v) z ^ 2) - (E fun k v z => inner (probe k v) z) ^ 2)

/-- Mean zero, and unitary on average. H.3 shows that this is expected power 1 everywhere. -/
structure IsFlat (μ : Mean K (Code K R)) : Prop extends IsMean μ where
  centred : ∀ j, μ (fun a => a j) = 0
  flat : ∀ d, μ (fun a => unbind a a d) = ind (d = 0)

/-- `L` slots, each with one of `V` tokens. The last slot is the latest. -/
abbrev Window (L V : Nat) := Fin L → Fin V

/-- The score of `y` after `w`, from a memory of `cases`: windows, each with its next token. -/
def score (role : Fin L → Code K R) (token next : Fin V → Code K R)
    (cases : List (Window L V × Fin V)) (w : Window L V) (y : Fin V) : K :=
  let query (w : Window L V) := superpose (List.finRange L) fun p => bind (role p) (token (w p))
  inner (unbind (superpose cases fun c => bind (query c.1) (next c.2)) (query w)) (next y)

/-- The number of cases with `t` in slot `p`, and `y` next. -/
def count (cases : List (Window L V × Fin V)) (p : Fin L) (t y : Fin V) : K :=
  ∑ c ∈ cases, ind (c.1 p = t ∧ c.2 = y)

/-- A weighted finite automaton. The rank of its function is at most its number of states. -/
structure WFA (K Token State : Type) where
  states : List State
  (initial final : State → K)
  move : State → Token → State → K

def WFA.weightFrom {σ : Type} (M : WFA K α σ) (s : σ) : List α → K
  | [] => M.final s
  | t :: w => ∑ s' ∈ M.states, M.move s t s' * M.weightFrom s' w

def WFA.weight {σ : Type} (M : WFA K α σ) (w : List α) : K :=
  ∑ s ∈ M.states, M.initial s * M.weightFrom s w

/-- An undirected graph. Its links may have weights, and may be loops. -/
structure Graph (K : Type) [OrderedField K] (n : Nat) where
  link : Fin n → Fin n → K
  nonneg : ∀ i j, 0 ≤ link i j
  symm : ∀ i j, link i j = link j i

namespace Graph
variable (G : Graph K n)

/-- A set of vertices that no link leaves is empty, or has them all. -/
def Connected : Prop :=
  ∀ S : Fin n → Prop, (∀ i j, S i → 0 < G.link i j → S j) → ∀ i j, S i → S j

def degree (i : Fin n) : K := ∑ j, G.link i j
/-- The degree-weighted mean. -/
def mean (x : Fin n → K) : K := (∑ i, G.degree i * x i) / ∑ i, G.degree i
/-- The squared distance of `x` from the constant `c`, with the degrees as weights. -/
def distance (x : Fin n → K) (c : K) : K := ∑ i, G.degree i * (x i - c) ^ 2

/-- (1 - s) x + s D⁻¹ A x -/
def hebbian (s : K) (x : Fin n → K) : Fin n → K :=
  fun i => (1 - s) * x i + s * (∑ j, G.link i j * x j) / G.degree i

/-- `x` is an eigenvector of the update for `e`, other than the constants, which it fixes. -/
def IsEigen (s e : K) (x : Fin n → K) : Prop :=
  (∃ i j, x i ≠ x j) ∧ ∀ i, G.hebbian s x i = e * x i
end Graph
end

/-- **Claim H.1, the algebra of binding.** -/
def Claim_H_1 : Prop :=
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

/-- **Claim H.2, the signal-to-noise ratio of recall**, exactly, for all `n` and `R`. -/
def Claim_H_2 : Prop :=
  ∀ (K : Type) [OrderedField K] (R n : Nat) [NeZero R] (i : Fin n),
    let r : K := if R % 2 = 1 then 1 else 2
    (∀ g : Mean K K, IsNormal g (1 / (R : K)) →
      signalToNoise (independent fun _ : Fin R => g) i = (R : K) / ((n : K) + 1 + r / (R : K))) ∧
    ∀ μ : Mean K (Code K R), IsRandomUnitary μ → signalToNoise μ i = (R : K) / (n : K)

/-- **Claim H.3, a summed query is an additive model of its window.** Each code has a law of its
own. The automaton gives the expected score whatever history comes before the window. -/
def Claim_H_3 : Prop :=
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

/-- **Claim H.4, the plain Hebbian update collapses the codes.** It treats each coordinate alone, so
`x` holds one coordinate of every vertex's code. -/
def Claim_H_4 : Prop :=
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
def HypothesesCanBeMet : Prop :=
  ∃ (K : Type) (_ : LogField K), Complete K ∧ ∀ (R : Nat) [NeZero R],
    Nonempty (Waves K R) ∧ (∃ g : Mean K K, IsNormal g (1 / (R : K))) ∧
    ∃ μ : Mean K (Code K R), IsRandomUnitary μ ∧ IsFlat μ

end
end Onps.Analysis
