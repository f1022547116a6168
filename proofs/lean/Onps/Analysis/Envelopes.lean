import Onps.Analysis.ClippedLoss

/-! # Bounds on the excess risk, by averaging over the cases -/

namespace Onps.Analysis.Forecasts
variable {K Case : Type} [LogField K] {m : Nat} (S : Forecasts K Case m) {α η : K}

theorem mean_le {f g : Case → K} (b : K) (h : ∀ ω, f ω ≤ g ω ∧ g ω - f ω ≤ b) : S.E f ≤ S.E g := by
  have := S.positive (fun ω => g ω - f ω) b fun ω => by have := h ω; grind
  rw [S.isMean.sub] at this
  grind

theorem blur_nonneg : 0 ≤ S.blur := S.positive _ 1 fun ω => by
  have := variation_nonneg (S.p ω) (S.q ω)
  have := variation_le_one (S.p_dist ω) (S.q_dist ω)
  by_cases h : S.overflow ω <;> simp [h] <;> grind

theorem blur_eq_zero (h : ∀ ω, ¬S.overflow ω → S.q ω = S.p ω) : S.blur = 0 := by
  rw [← S.isMean.zero]
  exact congrArg S.E (funext fun ω => by by_cases e : S.overflow ω <;> simp [e, h, variation_self])

/-- Every envelope has this form: `f` lies in [-L, L], and outside Ω is below a line in the total
variation. -/
theorem envelope {f : Case → K} {a b : K} (ha : 0 ≤ a) (hb : 0 ≤ b) (hη : S.blur ≤ η)
    (range : ∀ ω, log α ≤ f ω ∧ f ω ≤ -log α)
    (line : ∀ ω, f ω ≤ a + b * variation (S.p ω) (S.q ω)) :
    S.E f ≤ -log α * S.pr S.overflow + (a + b * η) := by
  have := S.mean_le (f := f) (g := fun ω =>
      -log α * ind (S.overflow ω) + (a + b * (ind (¬S.overflow ω) * variation (S.p ω) (S.q ω))))
    (a + b - 2 * log α) fun ω => by
      have := range ω
      have := line ω
      have := mul_le_mul_left hb (variation_le_one (S.p_dist ω) (S.q_dist ω))
      by_cases h : S.overflow ω <;> simp [h] <;> grind
  simp only [S.isMean.add, S.isMean.mul_left, S.isMean.const] at this
  have := mul_le_mul_left hb hη
  unfold pr blur at *
  grind

/-- The line is the tangent of log(1 + v/α) at v = η. -/
theorem excess_le (h₀ : 0 < α) (h₁ : α < 1) (hη : S.blur ≤ η) (y : Case → Fin m) :
    S.excess α y ≤ -log α * S.pr S.overflow + log (1 + η / α) := by
  have := div_nonneg (Std.le_trans S.blur_nonneg hη) (Std.le_of_lt h₀)
  have pos : 0 < 1 + η / α := by grind
  generalize e : 1 + η / α = c at pos
  have ha := log_tangent (x := 1) (by grind) pos
  rw [log_one] at ha
  have value : log c = (log c + 1 / c - 1) + 1 / c / α * η := by
    have := div_mul_cancel 1 pos; grind
  rw [value]
  refine S.envelope (by grind) (Std.le_of_lt (div_pos (div_pos (by grind) pos) h₀)) hη
    (fun ω => excess_range h₀ h₁ ((S.p_dist ω).le_one _) ((S.q_dist ω).le_one _)) fun ω => ?_
  have := div_nonneg (variation_nonneg (S.p ω) (S.q ω)) (Std.le_of_lt h₀)
  have := log_tangent (x := 1 + variation (S.p ω) (S.q ω) / α) (by grind) pos
  have := excess_le_log h₀ (shortfall_le (S.p ω) (S.q ω) (y ω))
  clear value e
  grind

theorem oracleExcess_le (h₀ : 0 < α) (h₁ : α < 1) (hη : S.blur ≤ η) :
    S.oracleExcess α ≤ -log α * S.pr S.overflow + slope α * η := by
  rw [← zero_add (slope α * η)]
  refine S.envelope (by grind) (slope_nonneg h₀ h₁) hη (fun ω => ?_) fun ω => ?_
  · have hp := S.p_dist ω
    have range y := excess_range h₀ h₁ (hp.le_one y) ((S.q_dist ω).le_one y)
    have mean (c : K) : ∑ y, S.p ω y * c = c := by rw [← sum_mul, hp.2, one_mul]
    exact ⟨mean (log α) ▸ sum_le_sum fun y _ => mul_le_mul_left (hp.1 y) (range y).1,
      mean (-log α) ▸ sum_le_sum fun y _ => mul_le_mul_left (hp.1 y) (range y).2⟩
  · rw [zero_add, variation, mul_sum]
    exact sum_le_sum fun y _ => weighted_excess_le h₀ h₁ ((S.p_dist ω).1 y) ((S.p_dist ω).le_one y)

theorem union_bound {A B C U : Case → Prop} (h : ∀ ω, U ω ↔ A ω ∨ B ω ∨ C ω) :
    S.pr U ≤ S.pr A + S.pr B + S.pr C := by
  simp only [pr, ← S.isMean.add]
  exact S.mean_le 3 fun ω => by have := h ω; unfold ind; grind

end Onps.Analysis.Forecasts
