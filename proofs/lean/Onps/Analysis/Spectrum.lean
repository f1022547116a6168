import Onps.Analysis.Binding

/-! # The Fourier transform

It turns binding into a product. So the power spectrum is the transform of the autocorrelation, and
is 1 at every frequency exactly when the autocorrelation is an impulse. -/

namespace Onps.Analysis.Waves
variable {K : Type} [OrderedField K] {R : Nat} [NeZero R] (W : Waves K R)

theorem cos_zero : W.cos 0 = 1 := (W.cos_eq_one 0).2 rfl

theorem sin_zero : W.sin 0 = 0 := by
  have := W.sin_sub 0 0
  rw [show (0 - 0 : Fin R) = 0 by grind] at this
  grind

theorem cos_add (i j : Fin R) : W.cos (i + j) = W.cos i * W.cos j - W.sin i * W.sin j := by
  rw [show i + j = i - (0 - j) by grind, W.cos_sub, W.cos_sub, W.sin_sub, cos_zero, sin_zero]
  grind

theorem sin_add (i j : Fin R) : W.sin (i + j) = W.sin i * W.cos j + W.cos i * W.sin j := by
  rw [show i + j = i - (0 - j) by grind, W.sin_sub, W.cos_sub, W.sin_sub, cos_zero, sin_zero]
  grind

/-- A wave sums to zero over a period, unless it is constant: turning it leaves its sum alone. -/
theorem sum_cos (d : Fin R) : ∑ k, W.cos (d * k) = ind (d = 0) * (R : K) := by
  by_cases h : d = 0
  · simp [h, Fin.zero_mul, cos_zero, sum_fin_const]
  · have forward := sum_shift 1 fun k => W.cos (d * k)
    have backward := sum_shift (0 - 1) fun k => W.cos (d * k)
    have e₁ (k : Fin R) : d * (k + 1) = d * k + d := by grind
    have e₂ (k : Fin R) : d * (k + (0 - 1)) = d * k - d := by grind
    simp only [e₁, e₂, cos_add, cos_sub, sum_add, sum_sub, ← sum_mul] at forward backward
    have : W.cos d ≠ 1 := mt (W.cos_eq_one d).1 h
    simp only [h, ind_false, zero_mul]
    clear e₁ e₂ h
    grind

theorem spectrum_bind (a b : Code K R) (k : Fin R) :
    W.re (bind a b) k = W.re a k * W.re b k - W.im a k * W.im b k ∧
    W.im (bind a b) k = W.re a k * W.im b k + W.im a k * W.re b k := by
  have pairs (wave : Fin R → K) :
      ∑ d, bind a b d * wave (d * k) = ∑ i, ∑ j, a i * b j * wave (i * k + j * k) := by
    simp only [bind, sum_mul]
    rw [sum_comm]
    refine sum_ext fun i => ?_
    rw [← sum_shift i]
    exact sum_ext fun j => by
      rw [show j + i - i = j by grind, show (j + i) * k = i * k + j * k by grind]
  simp only [re, im, pairs, cos_add, sin_add]
  simp only [← (sum_linear _).neg, sum_mul_sum, ← sum_add, ← sum_sub]
  constructor <;> exact sum_ext fun _ => sum_ext (by grind only)

theorem spectrum_unbind (a b : Code K R) (k : Fin R) :
    W.re (unbind b a) k = W.re a k * W.re b k + W.im a k * W.im b k ∧
    W.im (unbind b a) k = W.re a k * W.im b k - W.im a k * W.re b k := by
  have mirror (wave : Fin R → K) : ∑ j, a (0 - j) * wave (j * k) = ∑ j, a j * wave (0 - j * k) := by
    rw [← sum_reflect 0]
    exact sum_ext fun j => by
      rw [show 0 - (0 - j) = j by grind, show (0 - j) * k = 0 - j * k by grind]
  have even : W.re (fun j => a (0 - j)) k = W.re a k := by
    simp [re, mirror, cos_sub, cos_zero, sin_zero]
  have odd : W.im (fun j => a (0 - j)) k = -W.im a k := by
    simp only [im, mirror, sin_sub, cos_zero, sin_zero, ← (sum_linear _).neg]
    exact sum_ext (by grind only)
  simp only [unbind_eq, spectrum_bind, even, odd]
  grind only

theorem parseval (a b : Code K R) :
    ∑ k, (W.re a k * W.re b k + W.im a k * W.im b k) = (R : K) * inner a b := by
  simp only [← (W.spectrum_unbind a b _).1]
  simp only [re]
  rw [sum_comm]
  simp only [← mul_sum, sum_cos]
  rw [sum_single 0 fun d ne => by simp [ne]]
  simp [unbind, inner, Lean.Grind.CommSemiring.mul_comm (R : K)]

theorem power_eq (a : Code K R) (k : Fin R) :
    W.power a k = ∑ d, unbind a a d * W.cos (d * k) := by
  rw [← re, (W.spectrum_unbind a a k).1, power]; grind only

/-- The cosine transform is one to one on even vectors. -/
theorem transform_eq_one {c : Code K R} (even : ∀ d, c (0 - d) = c d) :
    (∀ d, c d = ind (d = 0)) ↔ ∀ k, ∑ d, c d * W.cos (d * k) = 1 := by
  refine ⟨fun h k => by simp [h, sum_fin_pick, Fin.zero_mul, cos_zero], fun h e => ?_⟩
  have orthogonal (d : Fin R) : ∑ k, W.cos (d * k) * W.cos (e * k) * 2 =
      ind (d = e) * (R : K) + ind (d = 0 - e) * (R : K) := by
    rw [ind_congr (show d = e ↔ d - e = 0 by grind),
      ind_congr (show d = 0 - e ↔ d + e = 0 by grind),
      ← W.sum_cos, ← W.sum_cos, ← sum_add]
    refine sum_ext fun k => ?_
    rw [show (d - e) * k = d * k - e * k by grind, show (d + e) * k = d * k + e * k by grind,
      cos_add, cos_sub]
    grind
  have : ind (e = 0) * (R : K) * 2 = c e * (R : K) + c (0 - e) * (R : K) := calc
    _ = ∑ k, (∑ d, c d * W.cos (d * k)) * W.cos (e * k) * 2 := by
      simp only [h, one_mul]; rw [← sum_mul, sum_cos]
    _ = ∑ d, c d * ∑ k, W.cos (d * k) * W.cos (e * k) * 2 := by
      simp only [sum_mul, mul_sum]; rw [sum_comm]
      exact sum_ext fun _ => sum_ext fun _ => by grind
    _ = ∑ d, (ind (d = e) * (c d * (R : K)) + ind (d = 0 - e) * (c d * (R : K))) :=
      sum_ext fun d => by rw [orthogonal]; grind
    _ = _ := by rw [sum_add, sum_fin_pick, sum_fin_pick]
  rw [even] at this
  have : (R : K) ≠ 0 := (Std.ne_of_lt dimension_pos).symm
  clear orthogonal h even
  grind

theorem unitary_iff (a : Code K R) : Unitary a ↔ ∀ k, W.power a k = 1 := by
  simp only [power_eq]
  exact W.transform_eq_one (unbind_self_neg a)

theorem flat_iff {μ : Mean K (Code K R)} (h : IsMean μ) :
    (∀ d, μ (fun a => unbind a a d) = ind (d = 0)) ↔ ∀ k, μ (fun a => W.power a k) = 1 := by
  simp only [power_eq, h.map_sum, h.mul_right]
  exact W.transform_eq_one fun d => by simp only [unbind_self_neg]

end Onps.Analysis.Waves
