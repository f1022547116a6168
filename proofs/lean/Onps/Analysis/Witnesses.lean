import Onps.Analysis.Envelopes

/-! # Forecasts that attain the envelopes, and that beat the truth -/

namespace Onps.Analysis
variable {K : Type} [LogField K] {α η : K}

/-- The distribution (p, 1 - p). -/
def coin (p : K) (y : Fin 2) : K := if y = 0 then p else 1 - p

theorem sum_two (f : Fin 2 → K) : ∑ y, f y = f 0 + f 1 := by simp [sum_fin_succ]

theorem coin_isDistribution {p : K} (h : 0 ≤ p ∧ p ≤ 1) : IsDistribution (coin p) :=
  ⟨by grind [coin], by simp [sum_two, coin]; grind⟩

theorem variation_coin {p q : K} (h : q ≤ p) : variation (coin p) (coin q) = p - q := by
  simp [variation, sum_two, coin]; grind [maximum]

/-- The oracle says `p`. With probability `c` the predictor says `q`, and a budget overflows if
`overflows`. Otherwise it is exact. -/
theorem exists_forecasts (c p q : K) (overflows : Prop) (hc : 0 ≤ c ∧ c ≤ 1)
    (hp : 0 ≤ p ∧ p ≤ 1) (hq : 0 ≤ q ∧ q ≤ 1) : ∃ S : Forecasts K Bool 2,
      (∀ f, S.E f = c * f true + (1 - c) * f false) ∧ (∀ ω, S.p ω = coin p) ∧
      S.q true = coin q ∧ S.q false = coin p ∧ ∀ ω, S.overflow ω ↔ ω ∧ overflows :=
  ⟨{ E f := c * f true + (1 - c) * f false
     isMean := ⟨⟨by grind, by grind⟩, by grind⟩
     positive f _ h := by
       have := mul_nonneg hc.1 (h true).1
       have := mul_nonneg (a := 1 - c) (by grind) (h false).1
       grind
     p _ := coin p
     q ω := coin (if ω then q else p)
     p_dist _ := coin_isDistribution hp
     q_dist _ := coin_isDistribution (by grind)
     overflow ω := ω ∧ overflows }, by simp⟩

theorem clippedLoss_one (h : α < 1) : clippedLoss α 1 = 0 := by
  rw [clippedLoss_of_ge (by grind), log_one]; grind

open Forecasts

theorem any_law_attained (h₀ : 0 < α) (low : 0 ≤ η) (high : η ≤ 1 - α) :
    ∃ (S : Forecasts K Bool 2) (y : Bool → Fin 2),
      S.pr S.overflow = 0 ∧ S.blur = η ∧ S.excess α y = log (1 + η / α) := by
  obtain ⟨S, hE, hp, hq, hq', ho⟩ :=
    exists_forecasts 1 (α + η) α False (by grind) (by grind) (by grind)
  refine ⟨S, fun _ => 0, by simp [pr, hE, ho], ?_, ?_⟩
  · simp [blur, hE, hp, hq, hq', ho, variation_self, variation_coin (show α ≤ α + η by grind)]
    grind
  · rw [show 1 + η / α = (α + η) / α by grind, log_div (by grind) h₀]
    simp [excess, hE, hp, hq, hq', coin, clippedLoss_of_ge (show α ≤ α + η by grind),
      clippedLoss_of_le (Std.le_refl α)]
    grind

theorem oracle_law_attained (h₀ : 0 < α) (h₁ : α < 1) (low : 0 ≤ η) (high : η ≤ 1 - α) :
    ∃ S : Forecasts K Bool 2,
      S.pr S.overflow = 0 ∧ S.blur = η ∧ S.oracleExcess α = slope α * η := by
  have pos : 0 < 1 - α := by grind
  obtain ⟨S, hE, hp, hq, hq', ho⟩ := exists_forecasts (η / (1 - α)) 1 α False
    ⟨div_nonneg low (by grind), (div_le_iff pos).2 (by grind)⟩ (by grind) (by grind)
  refine ⟨S, by simp [pr, hE, ho], ?_, ?_⟩
  · simp [blur, hE, hp, hq, hq', ho, variation_self, variation_coin (Std.le_of_lt h₁),
      div_mul_cancel η pos]
  · simp [oracleExcess, hE, hp, hq, hq', sum_two, coin, clippedLoss_one h₁,
      clippedLoss_of_le (Std.le_refl α), slope]
    grind

theorem overflow_attained {c : K} (h₀ : 0 < α) (h₁ : α < 1) (hc : 0 ≤ c ∧ c ≤ 1) :
    ∃ (S : Forecasts K Bool 2) (y : Bool → Fin 2),
      (∀ ω, ¬S.overflow ω → S.q ω = S.p ω) ∧ S.pr S.overflow = c ∧
      S.excess α y = -log α * c ∧ S.oracleExcess α = -log α * c := by
  obtain ⟨S, hE, hp, hq, hq', ho⟩ := exists_forecasts c 1 0 True hc (by grind) (by grind)
  refine ⟨S, fun _ => 0, by simp [ho, hp, hq'], by simp [pr, hE, ho], ?_⟩
  simp [excess, oracleExcess, hE, hp, hq, hq', sum_two, coin, clippedLoss_one h₁,
    clippedLoss_of_le (Std.le_of_lt h₀)]
  grind

/-- Ignoring an outcome whose probability ε is at most the floor pays. -/
theorem ignoring_pays {ε : K} (h₀ : 0 < ε) (hε : ε ≤ α) (h₁ : α < 1) : ∃ S : Forecasts K Bool 2,
    (∀ ω, S.p ω = coin (1 - ε) ∧ S.q ω = coin 1) ∧
    S.oracleExcess α = (1 - ε) * log (maximum (1 - ε) α) := by
  obtain ⟨S, hE, hp, -⟩ := exists_forecasts 1 (1 - ε) 1 False (by grind) (by grind) (by grind)
  refine ⟨{ S with q _ := coin 1, q_dist _ := coin_isDistribution (by grind) }, by simp [hp], ?_⟩
  simp [oracleExcess, hE, hp, sum_two, coin, clippedLoss_one h₁,
    clippedLoss_of_le (show 1 - 1 ≤ α by grind), clippedLoss_of_le (show 1 - (1 - ε) ≤ α by grind)]
  unfold clippedLoss; grind

theorem exists_negative_excess (h₀ : 0 < α) (h₁ : α < 1) :
    ∃ S : Forecasts K Bool 2, S.oracleExcess α < 0 := by
  obtain ⟨S, -, e⟩ := ignoring_pays h₀ (Std.le_refl α) h₁
  exact ⟨S, e ▸ Lean.Grind.OrderedRing.mul_neg_of_pos_of_neg (by grind)
    (log_neg (by grind [maximum]) (by grind [maximum]))⟩

end Onps.Analysis
