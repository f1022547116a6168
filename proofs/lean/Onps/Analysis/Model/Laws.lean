import Onps.Analysis.Binding

/-! # Laws that meet the hypotheses on random codes -/

namespace Onps.Analysis
variable {K : Type} [OrderedField K]

/-- Weights on 0, ±1 and ±2 that give the first four moments of N(0, v). They may be negative, which
spares us square roots. -/
theorem exists_normal (v : K) : ∃ g : Mean K K, IsNormal g v := by
  refine ⟨fun f => f 0 + (4 * v - 3 * v ^ 2) / 6 * (f 1 + f (-1) - 2 * f 0) +
    (3 * v ^ 2 - v) / 24 * (f 2 + f (-2) - 2 * f 0), ⟨⟨?_, ?_⟩, ?_⟩, ?_, ?_, ?_, ?_⟩ <;> grind

/-- The uniform law on the 2R vectors with one coordinate ±1 and the others 0. -/
theorem exists_randomUnitary (R : Nat) [NeZero R] : ∃ μ : Mean K (Code K R), IsRandomUnitary μ := by
  let spike (c : K) (d : Fin R) : Code K R := fun j => ind (j = d) * c
  have unitary (c : K) (hc : c * c = 1) (d : Fin R) : Unitary (spike c d) := fun e => by
    simp only [unbind, spike, Lean.Grind.Semiring.mul_assoc, sum_fin_pick]
    rw [ind_congr (show e + d = d ↔ e = 0 by grind)]
    grind
  obtain ⟨w, hw⟩ : ∃ w : K, w * (2 * (R : K)) = 1 :=
    ⟨_, div_mul_cancel 1 (mul_pos (by grind) dimension_pos)⟩
  refine ⟨fun f => w * ∑ d, (f (spike 1 d) + f (spike (-1) d)), ⟨⟨?_, ?_⟩, ?_⟩, ?_, ?_, ?_⟩
  · intro f g; simp only [sum_add]; grind only
  · intro c f; simp only [sum_add, ← mul_sum]; grind only
  · rw [sum_fin_const]; grind only
  · intro f g h
    simp only [h _ (unitary 1 (by grind only) _), h _ (unitary (-1) (by grind only) _)]
  · intro f
    have flip (c : K) (d : Fin R) : (fun j => -spike c d j) = spike (-c) d :=
      funext fun j => by simp only [spike]; grind only
    simp only [flip, sum_add, show - -(1 : K) = 1 by grind only]
    grind only
  · intro f e
    have turn (c : K) (d : Fin R) : (fun j => spike c (d + e) (j + e)) = spike c d :=
      funext fun j => congrArg (· * c) (ind_congr (by grind only))
    rw [← sum_shift e]
    simp only [turn]

end Onps.Analysis
