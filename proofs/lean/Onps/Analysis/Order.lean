import Onps.Definitions.Analysis

/-! # Signs of products and quotients in an ordered field

`grind` decides linear inequalities and identities of rings. These lemmas give it the rest. -/

namespace Onps.Analysis
open Lean.Grind
variable {K : Type} [OrderedField K] {a b c d : K}

theorem mul_pos (ha : 0 < a) (hb : 0 < b) : 0 < a * b := OrderedRing.mul_pos ha hb

theorem mul_nonneg (ha : 0 ≤ a) (hb : 0 ≤ b) : 0 ≤ a * b := OrderedRing.mul_nonneg ha hb

theorem sq_nonneg (a : K) : 0 ≤ a ^ 2 := OrderedRing.sq_nonneg

theorem sq_pos (h : a ≠ 0) : 0 < a ^ 2 := OrderedRing.sq_pos h

theorem mul_le_mul_left (hc : 0 ≤ c) (h : a ≤ b) : c * a ≤ c * b :=
  OrderedRing.mul_le_mul_of_nonneg_left h hc

theorem le_of_mul_le_mul (hc : 0 < c) (h : c * a ≤ c * b) : a ≤ b :=
  (Field.IsOrdered.mul_le_mul_iff_of_pos_left hc).1 h

theorem lt_of_mul_lt_mul (hc : 0 < c) (h : c * a < c * b) : a < b :=
  (Field.IsOrdered.mul_lt_mul_iff_of_pos_left hc).1 h

theorem div_pos (ha : 0 < a) (hb : 0 < b) : 0 < a / b := by
  rw [Field.div_eq_mul_inv]
  exact mul_pos ha (Field.IsOrdered.inv_pos_iff.2 hb)

theorem div_nonneg (ha : 0 ≤ a) (hb : 0 ≤ b) : 0 ≤ a / b := by
  rw [Field.div_eq_mul_inv]
  exact mul_nonneg ha (Field.IsOrdered.inv_nonneg_iff.2 hb)

theorem div_mul_cancel (a : K) (hb : 0 < b) : a / b * b = a := Field.div_mul_cancel (by grind)

theorem div_le_iff (hb : 0 < b) : a / b ≤ c ↔ a ≤ c * b := by
  rw [← Field.IsOrdered.mul_le_mul_iff_of_pos_right hb, div_mul_cancel a hb]

theorem le_div_iff (hb : 0 < b) : c ≤ a / b ↔ c * b ≤ a := by
  rw [← Field.IsOrdered.mul_le_mul_iff_of_pos_right hb, div_mul_cancel a hb]

theorem div_lt_iff (hb : 0 < b) : a / b < c ↔ a < c * b := by
  rw [← Field.IsOrdered.mul_lt_mul_iff_of_pos_right hb, div_mul_cancel a hb]

theorem div_self_le (a : K) : a / a ≤ 1 := by
  by_cases h : a = 0
  · rw [h, Field.div_zero]; grind
  · rw [Field.div_eq_mul_inv, Field.mul_inv_cancel h]; grind

theorem pow_nonneg (h : 0 ≤ a) (n : Nat) : 0 ≤ a ^ n := by
  induction n with
  | zero => grind
  | succ n ih => rw [Semiring.pow_succ]; exact mul_nonneg ih h

theorem cast_nonneg (n : Nat) : 0 ≤ (n : K) := OrderedRing.natCast_nonneg

theorem cast_pos {n : Nat} (h : 0 < n) : 0 < (n : K) := OrderedRing.pos_natCast_of_pos n h

theorem cast_le {m n : Nat} (h : m ≤ n) : (m : K) ≤ (n : K) :=
  OrderedRing.natCast_le_natCast_of_le m n h

@[simp] theorem cast_zero : ((0 : Nat) : K) = 0 := Semiring.natCast_zero

theorem cast_succ (n : Nat) : ((n + 1 : Nat) : K) = (n : K) + 1 := Semiring.natCast_succ n

@[simp] theorem zero_mul (a : K) : 0 * a = 0 := by grind
@[simp] theorem mul_zero (a : K) : a * 0 = 0 := by grind
@[simp] theorem one_mul (a : K) : 1 * a = a := by grind
@[simp] theorem mul_one (a : K) : a * 1 = a := by grind
@[simp] theorem zero_add (a : K) : 0 + a = a := by grind
@[simp] theorem add_zero (a : K) : a + 0 = a := by grind

@[simp] theorem ind_true : (ind True : K) = 1 := by simp [ind]
@[simp] theorem ind_false : (ind False : K) = 0 := by simp [ind]

theorem ind_and (p q : Prop) : (ind (p ∧ q) : K) = ind p * ind q := by
  by_cases p <;> simp [*]

theorem ind_nonneg (p : Prop) : 0 ≤ (ind p : K) := by unfold ind; grind

theorem ind_congr {p q : Prop} (h : p ↔ q) : (ind p : K) = ind q := by rw [h]

end Onps.Analysis
