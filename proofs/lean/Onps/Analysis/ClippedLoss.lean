import Onps.Analysis.Sums
import Onps.Analysis.Log

/-! # The excess clipped loss in one case

Here `p` and `q` are the probabilities that the oracle and the predictor give to an outcome, and
`-log α` is the range L of the loss. -/

namespace Onps.Analysis
variable {K : Type} [LogField K] {α p q : K} {m : Nat}

theorem log_neg (h₀ : 0 < α) (h₁ : α < 1) : log α < 0 := by simpa using log_lt_log h₀ h₁

theorem clippedLoss_of_le (h : q ≤ α) : clippedLoss α q = -log α := by
  simp [clippedLoss, maximum, h]

theorem clippedLoss_of_ge (h : α ≤ q) : clippedLoss α q = -log q := by
  rw [clippedLoss, show maximum q α = q by grind [maximum]]

theorem clippedLoss_range (h₀ : 0 < α) (h₁ : α < 1) (hq : q ≤ 1) :
    0 ≤ clippedLoss α q ∧ clippedLoss α q ≤ -log α := by
  have := log_le_log (y := maximum q α) h₀ (by grind [maximum])
  have := log_le_log (x := maximum q α) (y := 1) (by grind [maximum]) (by grind [maximum])
  rw [log_one] at this
  unfold clippedLoss; grind

theorem excess_range (h₀ : 0 < α) (h₁ : α < 1) (hp : p ≤ 1) (hq : q ≤ 1) :
    log α ≤ clippedLoss α q - clippedLoss α p ∧ clippedLoss α q - clippedLoss α p ≤ -log α := by
  have := clippedLoss_range h₀ h₁ hp
  have := clippedLoss_range h₀ h₁ hq
  grind

theorem excess_le_log {v : K} (h₀ : 0 < α) (hv : maximum (p - q) 0 ≤ v) :
    clippedLoss α q - clippedLoss α p ≤ log (1 + v / α) := by
  have hq : α ≤ maximum q α := by grind [maximum]
  have hp : 0 < maximum p α := by grind [maximum]
  have close : maximum p α ≤ maximum q α + v := by grind [maximum]
  have hr : 0 ≤ v / α := div_nonneg (by grind [maximum]) (by grind)
  have cancel := div_mul_cancel v h₀
  unfold clippedLoss
  generalize v / α = r at *
  have := mul_le_mul_left hr hq
  have := log_le_log (y := (1 + r) * maximum q α) hp (by grind)
  rw [log_mul (by grind) (by grind)] at this
  grind

/-- The slope of the chord of the logarithm from α to 1: L / (1 - α). -/
noncomputable def slope (α : K) : K := -log α / (1 - α)

theorem slope_nonneg (h₀ : 0 < α) (h₁ : α < 1) : 0 ≤ slope α :=
  div_nonneg (by have := log_neg h₀ h₁; grind) (by grind)

theorem neg_log_le_chord {r : K} (h₀ : 0 < α) (h₁ : α < 1) (low : α ≤ r) (high : r ≤ 1) :
    -log r ≤ slope α * (1 - r) := by
  have pos : 0 < 1 - α := by grind
  have := log_concave (y := 1) (w := (1 - r) / (1 - α)) h₀ (by grind)
    (div_nonneg (by grind) (by grind)) ((div_le_iff pos).2 (by grind))
  rw [show (1 - r) / (1 - α) * α + (1 - (1 - r) / (1 - α)) * 1 = r by
    have := div_mul_cancel (1 - r) pos; grind, log_one] at this
  unfold slope; grind

/-- An outcome's excess, weighted by its probability, against its share of the variation. -/
theorem weighted_excess_le (h₀ : 0 < α) (h₁ : α < 1) (hp₀ : 0 ≤ p) (hp₁ : p ≤ 1) :
    p * (clippedLoss α q - clippedLoss α p) ≤ slope α * maximum (p - q) 0 := by
  have hs := slope_nonneg h₀ h₁
  have hq : α ≤ maximum q α := by grind [maximum]
  by_cases h : maximum p α ≤ maximum q α
  · have := mul_le_mul_left hp₀ (log_le_log (by grind [maximum]) h)
    have := mul_nonneg hs (show 0 ≤ maximum (p - q) 0 by grind [maximum])
    unfold clippedLoss; grind
  · have above : maximum q α < p := by grind [maximum]
    have pos : 0 < p := by grind
    have := mul_le_mul_left (Std.le_of_lt h₀) hp₁
    have chord := neg_log_le_chord (r := maximum q α / p) h₀ h₁
      ((le_div_iff pos).2 (by grind)) ((div_le_iff pos).2 (by grind))
    rw [log_div (by grind) pos] at chord
    rw [clippedLoss_of_ge (q := p) (by grind), clippedLoss]
    calc
      _ = p * -(log (maximum q α) - log p) := by grind
      _ ≤ p * (slope α * (1 - maximum q α / p)) := mul_le_mul_left hp₀ chord
      _ = slope α * (p - maximum q α) := by have := div_mul_cancel (maximum q α) pos; grind
      _ ≤ _ := mul_le_mul_left hs (by grind [maximum])

/-! ## Total variation -/

theorem IsDistribution.le_one {p : Fin m → K} (h : IsDistribution p) (y : Fin m) : p y ≤ 1 :=
  h.2 ▸ le_sum (fun y _ => h.1 y) (List.mem_finRange y)

theorem shortfall_le (p q : Fin m → K) (y : Fin m) : maximum (p y - q y) 0 ≤ variation p q :=
  le_sum (f := fun y => maximum (p y - q y) 0) (by grind [maximum]) (List.mem_finRange y)

theorem variation_nonneg (p q : Fin m → K) : 0 ≤ variation p q := sum_nonneg (by grind [maximum])

theorem variation_le_one {p q : Fin m → K} (hp : IsDistribution p) (hq : IsDistribution q) :
    variation p q ≤ 1 :=
  hp.2 ▸ sum_le_sum fun y _ => by have := hp.1 y; have := hq.1 y; grind [maximum]

theorem variation_self (p : Fin m → K) : variation p p = 0 :=
  (sum_ext (by grind [maximum])).trans sum_zero

/-! ## Comparing the bounds -/

theorem slope_le (h₀ : 0 < α) (h₁ : α < 1) : slope α ≤ 1 / α := by
  have := log_le (div_pos (a := 1) (by grind) h₀)
  rw [log_inv h₀] at this
  rw [slope, div_le_iff (by grind), show 1 / α * (1 - α) = 1 / α - 1 by grind]
  exact this

theorem slope_mul_le_log {η : K} (h₀ : 0 < α) (h₁ : α < 1) (low : 0 ≤ η) (high : η ≤ 1 - α) :
    slope α * η ≤ log (1 + η / α) := by
  have chord := neg_log_le_chord (r := α + η) h₀ h₁ (by grind) (by grind)
  have : slope α * (1 - α) = -log α := div_mul_cancel _ (by grind)
  rw [show 1 + η / α = (α + η) / α by grind, log_div (by grind) h₀]
  grind

end Onps.Analysis
