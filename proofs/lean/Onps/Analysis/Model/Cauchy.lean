import Onps.Analysis.Order

/-! # Cauchy sequences in an ordered field -/

namespace Onps.Analysis
variable {K : Type} [OrderedField K]

def Eventually (P : Nat → Prop) : Prop := ∃ N, ∀ n ≥ N, P n

namespace Eventually
variable {P Q : Nat → Prop}

theorem always (h : ∀ n, P n) : Eventually P := ⟨0, fun n _ => h n⟩

theorem mono (h : Eventually P) (imp : ∀ n, P n → Q n) : Eventually Q :=
  h.imp fun _ h n le => imp n (h n le)

theorem and : Eventually P → Eventually Q → Eventually fun n => P n ∧ Q n
  | ⟨M, p⟩, ⟨N, q⟩ => ⟨M + N, fun n _ => ⟨p n (by omega), q n (by omega)⟩⟩

theorem onward (h : Eventually P) : Eventually fun n => ∀ m ≥ n, P m :=
  h.imp fun _ h _ le m le' => h m (Nat.le_trans le le')

theorem witness : Eventually P → ∃ n, P n
  | ⟨N, h⟩ => ⟨N, h N (Nat.le_refl N)⟩
end Eventually

/-- |a| ≤ ε -/
@[grind] def Within (a ε : K) : Prop := -ε ≤ a ∧ a ≤ ε

theorem Within.mul {a b δ ε : K} (ha : Within a δ) (hb : Within b ε) : Within (a * b) (δ * ε) := by
  have := mul_nonneg (a := δ - a) (b := ε - b) (by grind) (by grind)
  have := mul_nonneg (a := δ + a) (b := ε + b) (by grind) (by grind)
  have := mul_nonneg (a := δ - a) (b := ε + b) (by grind) (by grind)
  have := mul_nonneg (a := δ + a) (b := ε - b) (by grind) (by grind)
  constructor <;> grind only

/-- Multiplication is uniformly continuous on bounded sets. -/
theorem mul_close {M N ε : K} (hM : 0 < M) (hN : 0 < N) (pos : 0 < ε) :
    ∃ δ, 0 < δ ∧ ∀ {a a' b b' : K},
    Within a M → Within b' N → Within (a - a') δ → Within (b - b') δ →
      Within (a * b - a' * b') ε := by
  have sum : 0 < M + N := by grind
  refine ⟨ε / (M + N), div_pos pos sum, fun ha hb da db => ?_⟩
  have h₁ := ha.mul db
  have h₂ := hb.mul da
  have := div_mul_cancel ε sum
  generalize ε / (M + N) = δ at *
  unfold Within at *
  grind

structure Cauchy (K : Type) [OrderedField K] where
  term : Nat → K
  settles : ∀ ε, 0 < ε → Eventually fun n => ∀ m ≥ n, Within (term m - term n) ε

namespace Cauchy

theorem bounded (f : Cauchy K) : ∃ M, 0 < M ∧ Eventually fun n => Within (f.term n) M := by
  obtain ⟨N, h⟩ := (f.settles 1 (by grind)).witness
  exact ⟨maximum (f.term N) (-f.term N) + 1, by grind [maximum], N,
    fun n le => by have := h n le; grind [maximum]⟩

def const (q : K) : Cauchy K := ⟨fun _ => q, fun _ _ => .always (by grind)⟩

def neg (f : Cauchy K) : Cauchy K :=
  ⟨fun n => -f.term n, fun ε pos => (f.settles ε pos).mono (by grind)⟩

def add (f g : Cauchy K) : Cauchy K := ⟨fun n => f.term n + g.term n, fun ε _ =>
  ((f.settles (ε / 2) (by grind)).and (g.settles (ε / 2) (by grind))).mono fun n h m le => by
    have := h.1 m le; have := h.2 m le; clear h; grind⟩

def mul (f g : Cauchy K) : Cauchy K := ⟨fun n => f.term n * g.term n, fun _ pos =>
  have ⟨_, hM, bf⟩ := f.bounded
  have ⟨_, hN, bg⟩ := g.bounded
  have ⟨δ, hδ, close⟩ := mul_close hM hN pos
  (bf.onward.and (bg.and ((f.settles δ hδ).and (g.settles δ hδ)))).mono
    fun _ ⟨a, b, c, d⟩ m le => close (a m le) b (c m le) (d m le)⟩

/-- The reciprocals of a sequence that stays above a positive number. -/
def inv (f : Cauchy K) {c : K} (hc : 0 < c) (above : Eventually fun n => c ≤ f.term n) : Cauchy K :=
  ⟨fun n => 1 / f.term n, fun ε pos =>
    (above.onward.and (f.settles (c * c * ε) (mul_pos (mul_pos hc hc) pos))).mono fun n h m le => by
      have small {a : K} (ha : c ≤ a) : Within (1 / a) (1 / c) := by
        have pa := Std.lt_of_lt_of_le hc ha
        have := div_pos (a := 1) (by grind only) pa
        have : 1 / a ≤ 1 / c := (le_div_iff hc).2 <|
          Std.le_trans (mul_le_mul_left (Std.le_of_lt this) ha) (Std.le_of_eq (div_mul_cancel 1 pa))
        clear h; grind
      have hm := h.1 m le
      have hn := h.1 n (Nat.le_refl n)
      have product := ((small hm).mul (small hn)).mul (h.2 m le)
      generalize f.term m = a, f.term n = b at hm hn product
      clear h small
      have : a ≠ 0 ∧ b ≠ 0 ∧ c ≠ 0 := by grind only
      rw [show 1 / a * (1 / b) * (a - b) = -(1 / a - 1 / b) by grind only,
        show 1 / c * (1 / c) * (c * c * ε) = ε by grind only] at product
      grind⟩

/-- The limit of `f` is at most that of `g`. -/
def Le (f g : Cauchy K) : Prop := ∀ ε, 0 < ε → Eventually fun n => f.term n ≤ g.term n + ε

/-- They have the same limit. -/
def Same (f g : Cauchy K) : Prop := ∀ ε, 0 < ε → Eventually fun n => Within (f.term n - g.term n) ε

variable {f f' g g' h : Cauchy K}

theorem Le.of_eventually (h : Eventually fun n => f.term n ≤ g.term n) : Le f g :=
  fun _ _ => h.mono (by grind)

theorem Le.trans (a : Le f g) (b : Le g h) : Le f h := fun ε _ =>
  ((a (ε / 2) (by grind)).and (b (ε / 2) (by grind))).mono (by grind)

theorem same_iff : Same f g ↔ Le f g ∧ Le g f :=
  ⟨fun h => ⟨fun ε pos => (h ε pos).mono (by grind), fun ε pos => (h ε pos).mono (by grind)⟩,
    fun h ε pos => ((h.1 ε pos).and (h.2 ε pos)).mono (by grind)⟩

theorem Same.of_eventually (h : Eventually fun n => f.term n = g.term n) : Same f g :=
  fun _ _ => h.mono (by grind)

theorem Same.neg (a : Same f g) : Same f.neg g.neg := fun ε pos =>
  (a ε pos).mono (by grind [Cauchy.neg])

theorem Same.add (a : Same f f') (b : Same g g') : Same (f.add g) (f'.add g') := fun ε _ =>
  ((a (ε / 2) (by grind)).and (b (ε / 2) (by grind))).mono (by grind [Cauchy.add])

theorem Same.mul (a : Same f f') (b : Same g g') : Same (f.mul g) (f'.mul g') := fun _ pos =>
  have ⟨_, hM, bf⟩ := f.bounded
  have ⟨_, hN, bg⟩ := g'.bounded
  have ⟨δ, hδ, close⟩ := mul_close hM hN pos
  (bf.and (bg.and ((a δ hδ).and (b δ hδ)))).mono fun _ ⟨a, b, c, d⟩ => close a b c d

/-- One limit is below another exactly when some interval ends up between the sequences. -/
theorem not_le : ¬Le g f ↔ ∃ p q, p < q ∧ Eventually fun n => f.term n ≤ p ∧ q ≤ g.term n := by
  constructor
  · refine fun h => Classical.byContradiction fun none => h fun ε pos => ?_
    refine ((f.settles (ε / 3) (by grind only)).and (g.settles (ε / 3) (by grind only))).mono
      fun n near => Std.not_lt.1 fun far => none ?_
    refine ⟨f.term n + ε / 3, g.term n - ε / 3, by grind only, n, fun m le => ?_⟩
    have := near.1 m le
    have := near.2 m le
    clear near none; grind
  · intro ⟨p, q, _, apart⟩ le
    obtain ⟨n, _⟩ := (apart.and (le ((q - p) / 2) (by grind))).witness
    grind

end Cauchy
end Onps.Analysis
