import Onps.Analysis.Order

/-! # A field with least upper bounds is Archimedean -/

namespace Onps.Analysis
variable {K : Type} [OrderedField K]

def Archimedean (K : Type) [OrderedField K] : Prop := ∀ x : K, ∃ n : Nat, x < (n : K)

theorem Complete.archimedean (h : Complete K) : Archimedean K := by
  refine fun x => Classical.byContradiction fun none => ?_
  obtain ⟨s, hs⟩ := h (fun y => ∃ n : Nat, y = (n : K)) ⟨_, 0, rfl⟩
    ⟨x, fun _ ⟨n, e⟩ => e ▸ Std.not_lt.1 fun lt => none ⟨n, lt⟩⟩
  have : s ≤ s - 1 := (hs _).2 fun y ⟨n, e⟩ => by
    have := (hs s).1 (Std.le_refl s) _ ⟨n + 1, rfl⟩
    rw [cast_succ] at this
    clear hs none; grind
  clear hs none; grind

/-- The multiples of a positive number pass any bound, and stay past it. -/
theorem Archimedean.multiples (h : Archimedean K) (x : K) {ε : K} (pos : 0 < ε) :
    ∃ N : Nat, ∀ n ≥ N, x < (n : K) * ε :=
  have ⟨N, hN⟩ := h (x / ε)
  ⟨N, fun _ le => (div_lt_iff pos).1 (Std.lt_of_lt_of_le hN (cast_le le))⟩

theorem Archimedean.powers_vanish (h : Archimedean K) {r ε : K} (h₀ : 0 ≤ r) (h₁ : r < 1) (c : K)
    (hc : 0 ≤ c) (pos : 0 < ε) : ∃ T : Nat, ∀ t ≥ T, r ^ t * c < ε := by
  have gap : 0 < 1 - r := by grind
  have bernoulli (t : Nat) : r ^ t * (1 + (t : K) * (1 - r)) ≤ 1 := by
    induction t with
    | zero => simp; grind
    | succ t ih =>
      have := mul_nonneg (pow_nonneg h₀ t) (mul_nonneg (cast_nonneg (t + 1)) (sq_nonneg (1 - r)))
      rw [cast_succ] at *
      rw [Lean.Grind.Semiring.pow_succ]
      grind
  obtain ⟨T, hT⟩ := h.multiples c (mul_pos gap pos)
  refine ⟨T, fun t le => ?_⟩
  have := mul_nonneg (cast_nonneg t) (Std.le_of_lt gap)
  have := mul_le_mul_left hc (bernoulli t)
  have := hT t le
  clear hT bernoulli
  exact lt_of_mul_lt_mul (c := 1 + (t : K) * (1 - r)) (by grind) (by grind)

end Onps.Analysis
