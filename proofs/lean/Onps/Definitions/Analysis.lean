/-!
# Information, budgets and holographic codes

The definitions that the statements on these subjects use.

Core Lean has no real numbers, so a claim is stated for every ordered field that has what it needs:
a logarithm, or least upper bounds. The last statement says that these hypotheses can be met.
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

end
end Onps.Analysis
