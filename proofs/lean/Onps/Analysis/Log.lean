import Onps.Analysis.Order

/-! # What follows from the two laws of the logarithm -/

namespace Onps.Analysis
export LogField (log_mul log_le)
variable {K : Type} [LogField K] {x y : K}

@[simp] theorem log_one : log (1 : K) = 0 := by
  have := log_mul (K := K) (x := 1) (y := 1) (by grind) (by grind)
  rw [mul_one] at this
  grind

theorem log_div (hx : 0 < x) (hy : 0 < y) : log (x / y) = log x - log y := by
  have := log_mul (div_pos hx hy) hy
  rw [div_mul_cancel x hy] at this
  grind

theorem log_inv (hx : 0 < x) : log (1 / x) = -log x := by
  rw [log_div (by grind) hx, log_one]; grind

/-- The logarithm lies below its tangent at `y`. -/
theorem log_tangent (hx : 0 < x) (hy : 0 < y) : log x - log y ≤ x / y - 1 :=
  log_div hx hy ▸ log_le (div_pos hx hy)

theorem log_lt_log (hx : 0 < x) (h : x < y) : log x < log y := by
  have hy : 0 < y := by grind
  have := log_tangent hx hy
  have : x / y < 1 := (div_lt_iff hy).2 (by grind)
  grind

theorem log_le_log (hx : 0 < x) (h : x ≤ y) : log x ≤ log y := by
  have := @log_lt_log K _ x y hx
  grind

/-- The tangent at 1 touches only there, for the tangent halfway to `x` is lower at `x`. -/
theorem eq_one_of_log_eq (hx : 0 < x) (h : log x = x - 1) : x = 1 := by
  obtain ⟨y, rfl⟩ : ∃ y, x = 2 * y - 1 := ⟨(x + 1) / 2, by grind⟩
  have hy : 0 < y := by grind
  have h₁ := log_tangent hx hy
  have h₂ := log_le hy
  have : y * y ≤ 2 * y - 1 := (le_div_iff hy).1 (by grind)
  have := @sq_pos K _ (y - 1)
  grind

/-- The logarithm lies above its chords. -/
theorem log_concave {w : K} (hx : 0 < x) (hxy : x ≤ y) (h₀ : 0 ≤ w) (h₁ : w ≤ 1) :
    w * log x + (1 - w) * log y ≤ log (w * x + (1 - w) * y) := by
  have hw : 0 ≤ 1 - w := by grind
  have hm : 0 < w * x + (1 - w) * y := by have := mul_le_mul_left hw hxy; grind
  generalize e : w * x + (1 - w) * y = m at hm
  have := mul_le_mul_left h₀ (log_tangent hx hm)
  have := mul_le_mul_left hw (log_tangent (x := y) (by grind) hm)
  have : w * (x / m - 1) + (1 - w) * (y / m - 1) = 0 := by grind
  grind

end Onps.Analysis
