import Onps.Automata.Sums
import Onps.Definitions.Names

/-!
# Binomial coefficients, Stirling numbers and Bell numbers

`tally` counts configurations one slot at a time. Here it is put in closed form, and bounded.
-/

namespace Onps
open List

/-- The sum of `φ k` over the orbits of `B` slots, where `k` is an orbit's number of names. A new
slot is empty, or repeats one of the `k` names in `v` ways, or has a new name in `w` ways. -/
def tally (v w : Nat) : Nat → (Nat → Nat) → Nat
  | 0, φ => φ 0
  | B + 1, φ => tally v w B fun k => (1 + k * v) * φ k + w * φ (k + 1)

theorem choose_eq_zero {n k} (h : n < k) : choose n k = 0 := by
  fun_induction choose n k <;> grind

theorem stirling_eq_zero {n k} (h : n < k) : stirling n k = 0 := by
  fun_induction stirling n k <;> grind

/-- Pascal's rule, under a sum. -/
theorem sum_choose_succ (n) (f : Nat → Nat) :
    ∑ b ∈ range (n + 2), choose (n + 1) b * f b =
      ∑ b ∈ range (n + 1), choose n b * (f b + f (b + 1)) := by
  have shifted := (sum_range_succ (n := n + 1) (f := fun b => choose n b * f b)).symm.trans
    sum_range_succ'
  rw [sum_range_succ']
  simp only [choose, Nat.add_mul, Nat.mul_add, sum_add, choose_eq_zero (Nat.lt_succ_self n)]
    at shifted ⊢
  grind

/-- Stirling's recurrence, under a sum. -/
theorem sum_stirling_succ (n) (f : Nat → Nat) :
    ∑ k ∈ range (n + 2), stirling (n + 1) k * f k =
      ∑ k ∈ range (n + 1), stirling n k * (k * f k + f (k + 1)) := by
  have shifted := (sum_range_succ (n := n + 1) (f := fun k => stirling n k * (k * f k))).symm.trans
    sum_range_succ'
  rw [sum_range_succ', sum_congr (g := fun k =>
    stirling n k * f (k + 1) + stirling n (k + 1) * ((k + 1) * f (k + 1))) (by grind [stirling])]
  simp only [stirling, Nat.mul_add, sum_add, stirling_eq_zero (Nat.lt_succ_self n)] at shifted ⊢
  grind

theorem tally_eq (v x B) (φ : Nat → Nat) : tally v (v * x) B φ = ∑ b ∈ range (B + 1),
    choose B b * (v ^ b * ∑ k ∈ range (b + 1), stirling b k * (x ^ k * φ k)) := by
  induction B generalizing φ with
  | zero => simp [tally, choose, stirling]
  | succ B ih =>
    rw [tally, ih, sum_choose_succ]
    refine sum_congr fun b _ => congrArg _ ?_
    rw [sum_stirling_succ]
    simp only [mul_sum, ← sum_add]
    exact sum_congr (by grind)

theorem tally_orbitCount (v x B) : tally v (v * x) B (fun _ => 1) = orbitCount B v x := by
  simp [tally_eq, orbitCount]

theorem tally_distinct (w B c) : tally 0 w B (fun _ => c) = (1 + w) ^ B * c := by
  induction B generalizing c with
  | zero => simp [tally]
  | succ B ih => simp only [tally, Nat.mul_zero, ih]; grind

theorem binomial_two (n) : ∑ b ∈ range (n + 1), choose n b * 2 ^ b = 3 ^ n := by
  induction n with
  | zero => rfl
  | succ n ih => rw [sum_choose_succ, Nat.pow_succ, ← ih, sum_mul]; exact sum_congr (by grind)

theorem bell_mono {m n} (h : m ≤ n) : bell m ≤ bell n := by
  induction h with
  | refl => exact Nat.le_refl _
  | @step n _ ih =>
    have := sum_stirling_succ n fun _ => 1
    simp only [Nat.mul_one] at this
    exact Nat.le_trans ih (Nat.le_trans (sum_le_sum fun k _ => Nat.le_mul_of_pos_right _ k.succ_pos)
      (Nat.le_of_eq this.symm))

theorem orbitCount_le {a x} (B) (ha : 1 ≤ a) (hx : 1 ≤ x) :
    orbitCount B (2 * a) x ≤ 3 ^ B * bell B * (x * a) ^ B := by
  rw [Nat.mul_assoc, ← binomial_two, sum_mul]
  refine sum_le_sum fun b hb => ?_
  have le : b ≤ B := by grind
  have names : ∑ k ∈ range (b + 1), stirling b k * x ^ k ≤ bell B * x ^ B := by
    refine Nat.le_trans ?_ (Nat.mul_le_mul_right _ (bell_mono le))
    rw [bell, sum_mul]
    exact sum_le_sum fun k _ => Nat.mul_le_mul_left _ (Nat.pow_le_pow_right hx (by grind))
  have := Nat.mul_le_mul_left (choose B b * 2 ^ b)
      (Nat.mul_le_mul (Nat.pow_le_pow_right ha le) names)
  simp only [Nat.mul_pow]
  grind

theorem counts_le {T A} (B) (hT : 1 ≤ T) (hA : 1 ≤ A) :
    ∀ n ∈ [orbitCount B 2 (T * A), (1 + 2 * T * A) ^ B, orbitCount B (2 * A) T],
      n ≤ orbitBound 3 B T A := by
  have pos : 1 ≤ T * A := Nat.mul_le_mul hT hA
  simp only [mem_cons, forall_eq_or_imp, orbitBound]
  refine ⟨by simpa using orbitCount_le (a := 1) B (Nat.le_refl 1) pos, ?_,
    orbitCount_le B hA hT, nofun⟩
  calc (1 + 2 * T * A) ^ B
    _ ≤ (3 * (T * A)) ^ B := Nat.pow_le_pow_left (by grind) B
    _ ≤ _ := by
      rw [Nat.mul_pow]
      exact Nat.mul_le_mul_right _ (Nat.le_mul_of_pos_right _ (bell_mono B.zero_le))

theorem orbitBound_le (B T A) : orbitBound 3 B T A ≤ orbitBound 4 B T A :=
  Nat.mul_le_mul_right _ (Nat.mul_le_mul_right _ (Nat.pow_le_pow_left (by decide) B))

end Onps
