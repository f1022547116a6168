import Onps.Analysis.Order

/-! # A field with least upper bounds has the sines and cosines of 2πj/R

Lower `c` from infinity until one of the first R powers of z = c + i meets the real line. The R-th
is the first to do so, and then z²/|z|² is a primitive R-th root of unity. -/

namespace Onps.Analysis.RootsOfUnity
variable {K : Type} [OrderedField K]

/-! ## Polynomials keep their sign near a point -/

def Near (c : K) (P : K → Prop) : Prop := ∃ δ, 0 < δ ∧ ∀ x, c - δ ≤ x → x ≤ c + δ → P x

theorem Near.mono {c : K} {P Q : K → Prop} (h : Near c P) (imp : ∀ x, P x → Q x) : Near c Q :=
  h.imp fun _ h => ⟨h.1, fun x a b => imp x (h.2 x a b)⟩

theorem Near.and {c : K} {P Q : K → Prop} : Near c P → Near c Q → Near c fun x => P x ∧ Q x
  | ⟨δ, hδ, p⟩, ⟨ε, hε, q⟩ => by
    by_cases δ ≤ ε
    · exact ⟨δ, hδ, fun x a b => ⟨p x a b, q x (by grind only) (by grind only)⟩⟩
    · exact ⟨ε, hε, fun x a b => ⟨p x (by grind only) (by grind only), q x a b⟩⟩

inductive Polynomial : (K → K) → Prop
  | const (a : K) : Polynomial fun _ => a
  | add {f g} (t : K) : Polynomial f → Polynomial g → Polynomial fun x => f x + t * g x
  | mul_id {f} : Polynomial f → Polynomial fun x => x * f x

private theorem sq_add_le (a b : K) : (a + b) ^ 2 ≤ 2 * a ^ 2 + 2 * b ^ 2 := by
  have := sq_nonneg (a - b); grind

theorem Polynomial.lipschitz {f : K → K} (h : Polynomial f) (c : K) :
    ∃ M, 0 ≤ M ∧ ∀ x, (x - c) ^ 2 ≤ 1 → (f x - f c) ^ 2 ≤ M * (x - c) ^ 2 := by
  induction h with
  | const a => exact ⟨0, by grind⟩
  | @add f g t _ _ hf hg =>
    obtain ⟨M, hM, hf⟩ := hf
    obtain ⟨N, hN, hg⟩ := hg
    have := mul_nonneg (sq_nonneg t) hN
    refine ⟨2 * M + 2 * t ^ 2 * N, by grind only, fun x near => ?_⟩
    have := hf x near
    have := mul_le_mul_left (sq_nonneg t) (hg x near)
    have := sq_add_le (f x - f c) (t * (g x - g c))
    clear hf hg; grind
  | @mul_id f _ hf =>
    obtain ⟨M, hM, hf⟩ := hf
    have := mul_nonneg (sq_nonneg c) hM
    have := sq_nonneg (f c)
    refine ⟨(4 + 4 * c ^ 2) * M + 2 * f c ^ 2, by grind only, fun x near => ?_⟩
    have size : x ^ 2 ≤ 2 + 2 * c ^ 2 := by have := sq_add_le (x - c) c; clear hf; grind
    have := mul_le_mul_left (sq_nonneg x) (hf x near)
    have := mul_le_mul_left (mul_nonneg hM (sq_nonneg (x - c))) size
    have := sq_add_le (x * (f x - f c)) ((x - c) * f c)
    clear hf; grind

theorem Polynomial.keeps_sign {f : K → K} (h : Polynomial f) {c : K} (ne : f c ≠ 0) :
    Near c fun x => 0 < f c * f x := by
  obtain ⟨M, hM, close⟩ := h.lipschitz c
  have size := sq_pos ne
  have pos : 0 < M + f c ^ 2 := by grind only
  obtain ⟨δ, hδ, one, e⟩ : ∃ δ, 0 < δ ∧ δ ≤ 1 ∧ δ * (M + f c ^ 2) = f c ^ 2 :=
    ⟨_, div_pos size pos, (div_le_iff pos).2 (by grind only), div_mul_cancel _ pos⟩
  refine ⟨δ, hδ, fun x low high => ?_⟩
  have small : (x - c) ^ 2 ≤ δ := by
    have := mul_nonneg (a := δ - (x - c)) (b := δ + (x - c)) (by grind only) (by grind only)
    have := mul_le_mul_left (Std.le_of_lt hδ) one
    clear close e; grind
  have := close x (Std.le_trans small one)
  have := mul_le_mul_left hM small
  have := mul_pos hδ size
  have := sq_nonneg (f x)
  have := Std.le_of_eq e
  clear close e; grind

/-! ## Powers of a complex number -/

/-- The real and imaginary parts of (a + bi)ʲ. -/
def power (a b : K) : Nat → K × K
  | 0 => (1, 0)
  | j + 1 => (a * (power a b j).1 + -b * (power a b j).2, a * (power a b j).2 + b * (power a b j).1)

def re (a b : K) (j : Nat) : K := (power a b j).1
def im (a b : K) (j : Nat) : K := (power a b j).2

variable {a b : K}

@[simp] theorem re_zero : re a b 0 = 1 := rfl
@[simp] theorem im_zero : im a b 0 = 0 := rfl
theorem re_succ (j : Nat) : re a b (j + 1) = a * re a b j + -b * im a b j := rfl
theorem im_succ (j : Nat) : im a b (j + 1) = a * im a b j + b * re a b j := rfl

theorem power_add (i j : Nat) : re a b (i + j) = re a b i * re a b j - im a b i * im a b j ∧
    im a b (i + j) = im a b i * re a b j + re a b i * im a b j := by
  induction j with
  | zero => simp; grind
  | succ j ih => simp only [← Nat.add_assoc, re_succ, im_succ, ih]; clear ih; grind

theorem norm_succ (j : Nat) :
    re a b (j + 1) ^ 2 + im a b (j + 1) ^ 2 = (a ^ 2 + b ^ 2) * (re a b j ^ 2 + im a b j ^ 2) := by
  rw [re_succ, im_succ]; grind

theorem norm_pos (c : K) (j : Nat) : 0 < re c 1 j ^ 2 + im c 1 j ^ 2 := by
  induction j with
  | zero => simp; grind
  | succ j ih => exact norm_succ (a := c) j ▸ mul_pos (by have := sq_nonneg c; grind) ih

theorem power_polynomial (j : Nat) : Polynomial (re · (1 : K) j) ∧ Polynomial (im · (1 : K) j) := by
  induction j with
  | zero => exact ⟨.const 1, .const 0⟩
  | succ j ih => exact ⟨.add _ ih.1.mul_id ih.2, .add _ ih.2.mul_id ih.1⟩

/-- For large `c`, the powers of c + i lie above the real line, at as small an angle as we like. -/
theorem large (j : Nat) {M : K} (hM : 0 ≤ M) :
    ∃ C, ∀ c, C ≤ c → 0 < im c 1 (j + 1) ∧ M * im c 1 (j + 1) ≤ re c 1 (j + 1) := by
  induction j generalizing M with
  | zero => exact ⟨M, by simp [re_succ, im_succ]; grind⟩
  | succ j ih =>
    obtain ⟨C, hC⟩ := ih (M := 2 * M + 2) (by grind only)
    refine ⟨maximum C (2 * M + 2), fun c le => ?_⟩
    obtain ⟨hy, hx⟩ := hC c (by grind only [maximum])
    have hc : 2 * M + 2 ≤ c := by grind only [maximum]
    rw [re_succ (j + 1), im_succ (j + 1)]
    generalize re c 1 (j + 1) = x, im c 1 (j + 1) = y at hx hy
    clear ih hC le
    have := mul_nonneg hM (Std.le_of_lt hy)
    have := mul_pos (a := c) (by grind) hy
    have := mul_le_mul_left (c := c) (by grind) hx
    have := mul_le_mul_left (c := x) (by grind) hc
    grind

/-! ## The root -/

/-- For some `c`, the first real power of c + i is the R-th. -/
theorem exists_first_real (complete : Complete K) {R : Nat} (two : 2 ≤ R) :
    ∃ c : K, im c 1 R = 0 ∧ ∀ j, 0 < j → j < R → im c 1 j ≠ 0 := by
  let Above (n : Nat) (c : K) := ∀ j < n, 0 < im c 1 (j + 1)
  have far (n : Nat) : ∃ C, ∀ c, C ≤ c → Above n c := by
    induction n with
    | zero => exact ⟨0, by simp [Above]⟩
    | succ n ih =>
      obtain ⟨C, hC⟩ := ih
      obtain ⟨D, hD⟩ := large n (Std.le_refl (0 : K))
      exact ⟨maximum C D, fun c _ => Nat.forall_lt_succ_right.2
        ⟨hC c (by grind only [maximum]), (hD c (by grind only [maximum])).1⟩⟩
  have persists (n : Nat) (c : K) (h : Above n c) : Near c (Above n) := by
    induction n with
    | zero => exact ⟨1, by grind only, by simp [Above]⟩
    | succ n ih =>
      obtain ⟨before, last⟩ := Nat.forall_lt_succ_right.1 h
      refine ((ih before).and
        ((power_polynomial (n + 1)).2.keeps_sign (Std.ne_of_lt last).symm)).mono
        fun x h => Nat.forall_lt_succ_right.2 ⟨h.1, lt_of_mul_lt_mul last (by simpa using h.2)⟩
  obtain ⟨c, least⟩ := complete (¬Above R ·)
    ⟨0, fun h => by have := h 1 two; simp [im_succ, re_succ] at this; grind only⟩
    ((far R).imp fun C h x hx => Std.le_of_lt (Std.not_le.1 fun le => hx (h x le)))
  have bound := (least c).1 (Std.le_refl c)
  have nonneg (j : Nat) (le : j ≤ R) : 0 ≤ im c 1 j := Std.not_lt.1 fun negative => by
    obtain ⟨δ, pos, near⟩ := (power_polynomial j).2.keeps_sign (Std.ne_of_lt negative)
    have same := near (c + δ) (by grind only) (by grind only)
    have := bound (c + δ) fun h => by
      cases j with
      | zero => exact Std.lt_irrefl negative
      | succ j =>
        exact Std.lt_irrefl (Std.lt_trans same
          (Lean.Grind.OrderedRing.mul_neg_of_neg_of_pos negative (h j le)))
    grind only
  have touches : ¬Above R c := fun h => by
    obtain ⟨δ, pos, near⟩ := persists R c h
    have := (least (c - δ)).2 fun x hx => Std.le_of_lt <| Std.not_le.1 fun le =>
      hx (near x le (by have := bound x hx; grind only))
    grind only
  -- The neighbours of a real power lie on opposite sides of the real line.
  have before (j : Nat) (lt : j + 1 < R) : im c 1 (j + 1) ≠ 0 := fun zero => by
    have next := nonneg (j + 1 + 1) lt
    have previous := mul_nonneg (a := c ^ 2 + 1) (by have := sq_nonneg c; grind only)
      (nonneg j (by omega))
    have norm := norm_pos c (j + 1)
    rw [show (c ^ 2 + 1) * im c 1 j = c * im c 1 (j + 1) - re c 1 (j + 1) by
      rw [im_succ, re_succ]; grind only, zero] at previous
    rw [im_succ, zero] at next
    rw [zero, show re c 1 (j + 1) = 0 by grind only] at norm
    grind only
  refine ⟨c, Classical.byContradiction fun ne => touches fun j lt => ?_,
    fun | j + 1, _, lt => before j lt⟩
  refine Std.lt_of_le_of_ne (nonneg _ lt) (Ne.symm ?_)
  by_cases e : j + 1 = R
  · exact e ▸ ne
  · exact before j (by omega)

theorem exists_primitive (complete : Complete K) (R : Nat) : ∃ a b : K,
    a ^ 2 + b ^ 2 = 1 ∧ re a b R = 1 ∧ im a b R = 0 ∧ ∀ j, 0 < j → j < R → re a b j ≠ 1 := by
  by_cases two : 2 ≤ R
  · obtain ⟨c, real, before⟩ := exists_first_real complete two
    obtain ⟨w, hw⟩ : ∃ w, w * (c ^ 2 + 1) = 1 :=
      ⟨_, div_mul_cancel 1 (by have := sq_nonneg c; grind only)⟩
    have square (j : Nat) :
        re (w * (c ^ 2 - 1)) (w * (2 * c)) j * (re c 1 j ^ 2 + im c 1 j ^ 2) =
          re c 1 j ^ 2 - im c 1 j ^ 2 ∧
        im (w * (c ^ 2 - 1)) (w * (2 * c)) j * (re c 1 j ^ 2 + im c 1 j ^ 2) =
          2 * re c 1 j * im c 1 j := by
      clear real before
      induction j with
      | zero => simp; grind
      | succ j ih =>
        rw [norm_succ]; simp only [re_succ, im_succ]
        generalize re (w * _) _ j = p, im (w * _) _ j = q, re c 1 j = x, im c 1 j = y at ih
        constructor <;> grind only
    have ne := (Std.ne_of_lt (norm_pos c R)).symm
    have last := square R
    rw [real] at last ne
    refine ⟨w * (c ^ 2 - 1), w * (2 * c), by grind only, by grind only, by grind only,
      fun j pos lt one => ?_⟩
    have h := (square j).1
    have := sq_pos (before j pos lt)
    rw [one] at h
    clear square before last ne hw; grind
  · refine ⟨1, 0, by grind only, ?_⟩
    obtain rfl | rfl : R = 0 ∨ R = 1 := by omega
    all_goals simp [re_succ, im_succ] <;> omega

theorem exists_waves (complete : Complete K) (R : Nat) [NeZero R] : Nonempty (Waves K R) := by
  obtain ⟨a, b, unit, re_one, im_one, primitive⟩ := exists_primitive complete R
  have norm (j : Nat) : re a b j ^ 2 + im a b j ^ 2 = 1 := by
    induction j with
    | zero => simp; grind only
    | succ j ih => rw [norm_succ, unit, ih, one_mul]
  have periodic (j k : Nat) : re a b (j + R * k) = re a b j ∧ im a b (j + R * k) = im a b j := by
    induction k with
    | zero => simp
    | succ k ih =>
      simp only [Nat.mul_succ, ← Nat.add_assoc, power_add _ R, ih, re_one, im_one]
      grind only
  have sub (i j : Fin R) :
      re a b (i - j).val = re a b i * re a b j + im a b i * im a b j ∧
      im a b (i - j).val = im a b i * re a b j - re a b i * im a b j := by
    have h := periodic (((i - j).val + j) % R) (((i - j).val + j) / R)
    rw [Nat.mod_add_div, ← Fin.val_add, show i - j + j = i by grind only] at h
    simp only [← h.1, ← h.2, power_add]
    have := norm j
    generalize (i - j).val = k
    clear h periodic norm primitive unit re_one im_one
    constructor <;> grind only
  refine ⟨(re a b ·), (im a b ·), fun i j => (sub i j).1, fun i j => (sub i j).2,
    fun j => ⟨fun one => ?_, fun zero => by simp [zero]⟩⟩
  exact Fin.ext (Nat.eq_zero_of_not_pos fun pos => primitive j pos j.isLt one)

end Onps.Analysis.RootsOfUnity
