import Onps.Analysis.Additive

/-! # The signal-to-noise ratio of recall

For white codes it is R / (n - 1 + κ), where κ is the mean squared norm of a code's autocorrelation.
That is 1 for unitary codes, and 2 + r/R for normal ones. -/

namespace Onps.Analysis
variable {K : Type} [OrderedField K] {R n : Nat} [NeZero R] {μ : Mean K (Code K R)}

/-- The coordinates are uncorrelated, with mean 0 and variance 1/R. -/
structure IsWhite (μ : Mean K (Code K R)) : Prop extends IsMean μ where
  centred : ∀ j, μ (fun a => a j) = 0
  white : ∀ i j, μ (fun a => a i * a j) = ind (i = j) * (1 / (R : K))

theorem inner_unbind_self (a b : Code K R) :
    inner (unbind a b) (unbind a b) = inner (unbind b b) (unbind a a) := by
  rw [inner_unbind, ← inner_bind, inner_comm, unbind_eq a b, unbind_eq b b, ← bind_assoc,
    bind_comm b, bind_comm a]

theorem inner_impulse (a : Code K R) : inner impulse a = a 0 := sum_fin_pick 0 a

namespace IsWhite
variable (h : IsWhite μ)
include h

theorem isFlat : IsFlat μ where
  toIsMean := h.toIsMean
  centred := h.centred
  flat d := by
    have := div_mul_cancel (1 : K) (dimension_pos (R := R))
    have same (j : Fin R) : j = d + j ↔ d = 0 := by grind
    simp only [unbind, h.map_sum, h.white, same, sum_fin_const]
    clear same; grind

omit [NeZero R] in
theorem mean_inner (u : Code K R) : μ (fun z => inner u z) = 0 := by
  simp [inner, h.map_sum, h.mul_left, h.centred]

omit [NeZero R] in
theorem mean_inner_sq (u : Code K R) : μ (fun z => inner u z ^ 2) = inner u u * (1 / (R : K)) := by
  have sort (a b x y : K) : a * x * (b * y) = a * b * (x * y) := by grind
  simp only [inner, Lean.Grind.Semiring.pow_two, sum_mul_sum, sort (u _) (u _), h.map_sum]
  rw [sum_mul]
  refine sum_ext fun i => ?_
  simp only [h.mul_left, h.white]
  rw [sum_single i fun j e => by simp [Ne.symm e]]
  simp

/-- Each other pair adds 1 to the probe's mean squared norm, and the pair itself adds κ. -/
theorem mean_crosstalk (i : Fin n) :
    independent (fun _ => μ) (fun k => ∑ j, inner (unbind (k j) (k i)) (unbind (k j) (k i))) =
      (n : K) - 1 + μ fun a => inner (unbind a a) (unbind a a) := by
  have means (_ : Fin n) := h.toIsMean
  have E := independent_isMean means
  have each (j : Fin n) :
      independent (fun _ => μ) (fun k => inner (unbind (k j) (k i)) (unbind (k j) (k i))) =
        1 + ind (j = i) * ((μ fun a => inner (unbind a a) (unbind a a)) - 1) := by
    by_cases e : j = i
    · rw [e, independent_one means i fun a => inner (unbind a a) (unbind a a)]
      simp; grind
    · have apart (d : Fin R) :=
        independent_two means (Ne.symm e) (fun a => unbind a a d) (fun a => unbind a a d)
      rw [funext fun k : Fin n → Code K R => inner_unbind_self (k j) (k i)]
      simp [inner, E.map_sum, apart, h.isFlat.flat, sum_fin_pick, e]
  rw [E.map_sum, sum_ext each, sum_add, sum_fin_const, sum_fin_pick]
  clear each; grind

theorem signalToNoise_eq (i : Fin n) :
    signalToNoise μ i = (R : K) / ((n : K) - 1 + μ fun a => inner (unbind a a) (unbind a a)) := by
  have flat (_ : Fin n) := h.isFlat
  have E := independent_isMean fun _ : Fin n => h.toIsMean
  have probe (k v : Fin n → Code K R) :
      unbind (superpose (List.finRange n) fun j => bind (k j) (v j)) (k i) =
        superpose (List.finRange n) fun j => bind (v j) (unbind (k j) (k i)) := by
    rw [unbind_eq, bind_comm, bind_superpose]
    congr 1; funext j
    rw [bind_comm, ← unbind_eq, unbind_bind, bind_comm]
  have signal (c : Fin n → Code K R) : independent (fun _ => μ)
      (fun v => inner (superpose (List.finRange n) fun j => bind (v j) (c j)) (v i)) = c i 0 := by
    have each (j : Fin n) := mean_inner_bind flat j i (c j) impulse
    simp only [bind_comm _ impulse, impulse_bind, inner_comm _ impulse, inner_impulse] at each
    simp only [inner_superpose, E.map_sum, each, sum_fin_pick]
  have norm (c : Fin n → Code K R) : independent (fun _ => μ)
      (fun v => inner (superpose (List.finRange n) fun j => bind (v j) (c j))
        (superpose (List.finRange n) fun j => bind (v j) (c j))) = ∑ j, inner (c j) (c j) := by
    simp only [inner_superpose, inner_comm (bind _ _) (superpose _ _), E.map_sum,
      mean_inner_bind flat, sum_fin_pick]
  simp only [signalToNoise, probe, h.const, signal, h.mean_inner, h.mean_inner_sq, E.zero,
    E.mul_right, norm, h.mean_crosstalk]
  rw [independent_one (fun _ => h.toIsMean) i fun a => unbind a a 0, h.isFlat.flat]
  have invert (x r : K) : (1 : K) ^ 2 / (x * (1 / r) - 0 ^ 2) = r / x := by
    rw [show x * (1 / r) - 0 ^ 2 = x / r by grind, Lean.Grind.Field.div_div_right]; grind
  simpa using invert _ _
end IsWhite

/-! ## Unitary codes -/

theorem IsRandomUnitary.isWhite (h : IsRandomUnitary μ) : IsWhite μ where
  toIsMean := h.toIsMean
  centred j := by
    have := h.negate (· j)
    rw [h.neg] at this
    grind
  white i j := by
    -- The mean over all shifts is an autocorrelation.
    have : (R : K) * μ (fun a => a i * a j) = ind (i = j) := calc
      _ = ∑ d, μ (fun a => a (i + d) * a (j + d)) := by
        rw [← sum_fin_const]; exact sum_ext fun d => (h.shift (fun a => a i * a j) d).symm
      _ = μ fun _ => ind (j - i = 0) := by
        rw [← h.map_sum]
        refine h.unitary _ _ fun a ha => ?_
        rw [← ha, unbind, ← sum_shift i fun k => a k * a (j - i + k)]
        exact sum_ext fun d => by congr 2 <;> grind
      _ = _ := by rw [h.const]; exact ind_congr (by grind)
    have cancel := div_mul_cancel (1 : K) (dimension_pos (R := R))
    grind

theorem IsRandomUnitary.signalToNoise_eq (h : IsRandomUnitary μ) (i : Fin n) :
    signalToNoise μ i = (R : K) / (n : K) := by
  rw [h.isWhite.signalToNoise_eq, h.unitary _ (fun _ => 1), h.one]
  · congr 1; grind
  · intro a ha
    rw [show unbind a a = impulse from funext ha, inner_impulse]
    simp [impulse]

/-! ## Normal codes -/

/-- The number of indices that are their own mirror images. -/
theorem count_self_mirrored :
    ∑ d, ind (d + d = (0 : Fin R)) = if R % 2 = 1 then (1 : K) else 2 := by
  have pos := Nat.pos_of_neZero R
  have mirrored (d : Fin R) : d + d = 0 ↔ d.val = 0 ∨ d.val + d.val = R := by
    have := d.isLt
    rw [Fin.ext_iff, Fin.val_add, Fin.val_zero]
    by_cases h : d.val + d.val < R
    · rw [Nat.mod_eq_of_lt h]; omega
    · rw [Nat.mod_eq_sub_mod (by omega), Nat.mod_eq_of_lt (by omega)]; omega
  have one (e : Fin R) : ∑ d, ind (d = e) = (1 : K) := by
    simpa using sum_fin_pick e fun _ => (1 : K)
  split
  · rw [← one 0]
    exact sum_ext fun d => ind_congr (by rw [mirrored, Fin.ext_iff, Fin.val_zero]; omega)
  · rw [sum_ext (g := fun d => ind (d = 0) + ind (d = ⟨R / 2, by omega⟩)), sum_add, one, one]
    · grind
    · intro d
      simp only [mirrored]
      simp only [Fin.ext_iff, Fin.val_zero, ind]
      clear one mirrored; grind

variable {g : Mean K K}

omit [NeZero R] in
theorem IsNormal.isWhite (h : IsNormal g (1 / (R : K))) :
    IsWhite (independent fun _ : Fin R => g) where
  toIsMean := independent_isMean fun _ => h.1
  centred j := by simpa [moment, monomial] using h.first j
  white i j := by simpa [moment, monomial] using h.second i j

theorem IsNormal.mean_autocorrelation {v : K} (h : IsNormal g v) :
    independent (fun _ : Fin R => g) (fun a => inner (unbind a a) (unbind a a)) =
      (2 * (R : K) + ∑ d, ind (d + d = (0 : Fin R))) * (R : K) * v ^ 2 := by
  have E := independent_isMean fun _ : Fin R => h.1
  have term (d j l : Fin R) :
      independent (fun _ : Fin R => g) (fun a => a j * a (d + j) * (a l * a (d + l))) =
        (ind (d = 0) * 1 + ind (l = j) * 1 + ind (l = d + j) * ind (d + d = 0)) * v ^ 2 := by
    have := h.fourth j (d + j) l (d + l)
    simp only [← ind_and] at this
    rw [ind_congr (show j = d + j ∧ l = d + l ↔ d = 0 by clear this; grind),
      ind_congr (show j = l ∧ d + j = d + l ↔ l = j by clear this; grind),
      ind_congr (show j = d + l ∧ d + j = l ↔ l = d + j ∧ d + d = 0 by clear this; grind)] at this
    simpa [moment, monomial, Lean.Grind.Semiring.mul_assoc, ind_and] using this
  simp only [inner, unbind, sum_mul_sum, E.map_sum, term]
  simp only [← sum_mul _ (v ^ 2), sum_add, sum_fin_pick]
  simp only [sum_fin_const, ← mul_sum, sum_fin_pick]
  clear term; grind

theorem IsNormal.signalToNoise_eq (h : IsNormal g (1 / (R : K))) (i : Fin n) :
    signalToNoise (independent fun _ : Fin R => g) i =
      (R : K) / ((n : K) + 1 + (if R % 2 = 1 then 1 else 2) / (R : K)) := by
  have simplify (m r x : K) (_ : 0 < x) :
      m - 1 + (2 * x + r) * x * (1 / x) ^ 2 = m + 1 + r / x := by
    have : x ≠ 0 := by grind
    grind
  rw [h.isWhite.signalToNoise_eq, h.mean_autocorrelation, count_self_mirrored,
    simplify _ _ _ dimension_pos]

end Onps.Analysis
