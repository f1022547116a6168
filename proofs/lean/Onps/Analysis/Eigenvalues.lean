import Onps.Analysis.Sums

/-! # A self-adjoint map has a largest eigenvalue

It is the least upper bound `e` of the Rayleigh quotient. The form e⟨x, x⟩ - ⟨Tx, x⟩ is nowhere
negative. Were it definite, it would exceed a multiple of ⟨x, x⟩, and `e` would not be least. So it
has a null vector, which is an eigenvector. No compactness is needed. -/

namespace Onps.Analysis
variable {K : Type} [OrderedField K] {n : Nat}

/-- x + t y -/
def move (x : Fin n → K) (t : K) (y : Fin n → K) : Fin n → K := fun i => x i + t * y i

def IsZero (x : Fin n → K) : Prop := ∀ i, x i = 0

structure IsSubspace (W : (Fin n → K) → Prop) : Prop where
  zero : W fun _ => 0
  move {x y} (t : K) : W x → W y → W (move x t y)

def IsFunctional (φ : (Fin n → K) → K) : Prop := ∀ x t y, φ (move x t y) = φ x + t * φ y

theorem IsFunctional.zero {φ : (Fin n → K) → K} (h : IsFunctional φ) {x} (hx : IsZero x) :
    φ x = 0 := by
  have := h x 1 x
  rw [show move x 1 x = x from funext fun i => by simp [move, hx i]] at this
  grind

/-- A symmetric bilinear form. -/
structure IsForm (B : (Fin n → K) → (Fin n → K) → K) : Prop where
  symm : ∀ x y, B x y = B y x
  right : ∀ z, IsFunctional (B z)

namespace IsForm
variable {B : (Fin n → K) → (Fin n → K) → K} (hB : IsForm B) {W : (Fin n → K) → Prop}
include hB

theorem left (x t y z) : B (move x t y) z = B x z + t * B y z := by
  rw [hB.symm, hB.right, hB.symm z, hB.symm z]

theorem expand (x t y) : B (move x t y) (move x t y) = B x x + 2 * t * B x y + t ^ 2 * B y y := by
  rw [hB.left, hB.right, hB.right, hB.symm y x]; grind

theorem cauchy_schwarz (hW : IsSubspace W) (nonneg : ∀ x, W x → 0 ≤ B x x) {x y} (hx : W x)
    (hy : W y) : B x y ^ 2 ≤ B x x * B y y := by
  have h (t : K) := hB.expand x t y ▸ nonneg _ (hW.move t hx hy)
  have hc := nonneg y hy
  generalize B x x = a, B x y = b, B y y = c at h hc
  clear nonneg
  by_cases z : c = 0
  · obtain rfl : b = 0 := Classical.byContradiction fun ne => by
      obtain ⟨t, ht⟩ : ∃ t, t * b = -(a + 1) / 2 := ⟨_, Lean.Grind.Field.div_mul_cancel ne⟩
      have := h t
      rw [z, mul_zero, Lean.Grind.Semiring.mul_assoc, ht] at this
      grind only
    rw [z]; grind only
  · have := mul_nonneg hc (h (-b / c))
    have : c * (a + 2 * (-b / c) * b + (-b / c) ^ 2 * c) = a * c - b ^ 2 := by clear h this; grind
    clear h; grind

/-- A definite form represents every functional. The induction is on a list of coordinates that
determine the vectors of the subspace. -/
theorem represents (l : List (Fin n)) (hW : IsSubspace W)
    (definite : ∀ x, W x → B x x = 0 → IsZero x)
    (determined : ∀ x, W x → (∀ i ∈ l, x i = 0) → IsZero x) {φ} (hφ : IsFunctional φ) :
    ∃ u, W u ∧ ∀ x, W x → φ x = B u x := by
  induction l generalizing W φ with
  | nil =>
    refine ⟨_, hW.zero, fun x hx => ?_⟩
    have := determined x hx (by simp)
    rw [hφ.zero this, (hB.right _).zero this]
  | cons i l ih =>
    have smaller {φ} := ih (W := fun x => W x ∧ x i = 0) (φ := φ)
      ⟨⟨hW.zero, rfl⟩, fun t hx hy => ⟨hW.move t hx.1 hy.1, by simp [move, hx.2, hy.2]⟩⟩
      (fun x hx => definite x hx.1) fun x hx h => determined x hx.1 (by simpa [hx.2] using h)
    obtain ⟨u, hu, eu⟩ := smaller hφ
    by_cases h : ∃ e, W e ∧ e i ≠ 0
    · -- Find `e` outside the smaller subspace and orthogonal to it, and correct `u` along `e`.
      obtain ⟨e, he, ei, orthogonal⟩ : ∃ e, W e ∧ e i ≠ 0 ∧ ∀ x, W x ∧ x i = 0 → B e x = 0 := by
        obtain ⟨e, he, ei⟩ := h
        obtain ⟨v, hv, ev⟩ := smaller (hB.right e)
        exact ⟨move e (-1) v, hW.move _ he hv.1, by simpa [move, hv.2] using ei,
          fun x hx => by rw [hB.left, ev x hx]; grind only⟩
      obtain ⟨c, hc⟩ : ∃ c, c * B e e = φ e - B u e :=
        ⟨_, Lean.Grind.Field.div_mul_cancel fun z => ei (definite e he z i)⟩
      refine ⟨move u c e, hW.move _ hu.1 he, fun x hx => ?_⟩
      obtain ⟨t, ht⟩ : ∃ t, t * e i = -x i := ⟨_, Lean.Grind.Field.div_mul_cancel ei⟩
      have inside : W (move x t e) ∧ move x t e i = 0 :=
        ⟨hW.move _ hx he, by rw [move, ht]; grind only⟩
      have h₁ := eu _ inside
      have h₂ := orthogonal _ inside
      rw [hB.right] at h₁ h₂
      rw [hφ] at h₁
      rw [hB.left]
      clear smaller ih eu orthogonal definite determined
      grind
    · exact ⟨u, hu.1, fun x hx => eu x ⟨hx, Classical.byContradiction fun ne => h ⟨x, hx, ne⟩⟩⟩
end IsForm

/-- The inner product with the weights `d`. -/
def dot (d x y : Fin n → K) : K := ∑ i, d i * (x i * y i)

variable {d : Fin n → K} {W : (Fin n → K) → Prop}

theorem dot_isForm (d : Fin n → K) : IsForm (dot d) where
  symm _ _ := sum_ext (by grind)
  right _ _ _ _ := by simp only [dot, move, mul_sum, ← sum_add]; exact sum_ext (by grind)

theorem dot_scale {x y : Fin n → K} {e : K} (h : ∀ i, y i = e * x i) (z) :
    dot d y z = e * dot d x z := by
  simp only [dot, h, mul_sum]; exact sum_ext (by grind)

theorem le_dot (hd : ∀ i, 0 < d i) (x : Fin n → K) (i : Fin n) : d i * x i ^ 2 ≤ dot d x x := by
  simp only [dot, ← Lean.Grind.Semiring.pow_two]
  exact le_sum (fun i _ => mul_nonneg (Std.le_of_lt (hd i)) (sq_nonneg (x i))) (List.mem_finRange i)

theorem dot_nonneg (hd : ∀ i, 0 < d i) (x : Fin n → K) : 0 ≤ dot d x x := by
  simp only [dot, ← Lean.Grind.Semiring.pow_two]
  exact sum_nonneg fun i _ => mul_nonneg (Std.le_of_lt (hd i)) (sq_nonneg _)

theorem dot_pos (hd : ∀ i, 0 < d i) {x : Fin n → K} (h : ¬IsZero x) : 0 < dot d x x :=
  have ⟨i, hi⟩ := Classical.not_forall.1 h
  Std.lt_of_lt_of_le (mul_pos (hd i) (sq_pos hi)) (le_dot hd x i)

/-- A positive definite form dominates the inner product. -/
theorem IsForm.coercive {B} (hB : IsForm B) (hd : ∀ i, 0 < d i) (hW : IsSubspace W)
    (nonneg : ∀ x, W x → 0 ≤ B x x) (definite : ∀ x, W x → B x x = 0 → IsZero x) :
    ∃ C, 0 < C ∧ ∀ x, W x → dot d x x ≤ C * B x x := by
  obtain ⟨u, hu⟩ := Classical.axiomOfChoice fun i => hB.represents (List.finRange n) hW definite
    (fun x _ h i => h i (List.mem_finRange i)) (φ := (· i)) fun _ _ _ => rfl
  have : 0 ≤ ∑ i, d i * B (u i) (u i) :=
    sum_nonneg fun i _ => mul_nonneg (Std.le_of_lt (hd i)) (nonneg _ (hu i).1)
  refine ⟨(∑ i, d i * B (u i) (u i)) + 1, by grind only, fun x hx => ?_⟩
  have : dot d x x ≤ (∑ i, d i * B (u i) (u i)) * B x x := by
    rw [sum_mul]
    refine sum_le_sum fun i _ => ?_
    rw [Lean.Grind.Semiring.mul_assoc, ← Lean.Grind.Semiring.pow_two, (hu i).2 x hx]
    exact mul_le_mul_left (Std.le_of_lt (hd i)) (hB.cauchy_schwarz hW nonneg (hu i).1 hx)
  have := nonneg x hx
  clear hu nonneg definite; grind

/-- The largest eigenvalue of a self-adjoint `T` on a subspace, if its Rayleigh quotient is at most
1 there. -/
theorem exists_top_eigenvalue (complete : Complete K) (hd : ∀ i, 0 < d i) (hW : IsSubspace W)
    (nontrivial : ∃ x, W x ∧ ¬IsZero x) {T : (Fin n → K) → Fin n → K} (keeps : ∀ x, W x → W (T x))
    (hT : IsForm fun x => dot d (T x)) (bounded : ∀ x, W x → dot d (T x) x ≤ dot d x x) :
    ∃ e, (∀ x, W x → dot d (T x) x ≤ e * dot d x x) ∧
      ∃ x, W x ∧ ¬IsZero x ∧ ∀ i, T x i = e * x i := by
  let S (r : K) := ∃ x, (W x ∧ ¬IsZero x) ∧ r = dot d (T x) x / dot d x x
  have bounds (b : K) : (∀ r, S r → r ≤ b) ↔ ∀ x, W x → dot d (T x) x ≤ b * dot d x x := by
    refine ⟨fun h x hx => ?_, fun h r ⟨x, hx, e⟩ => e ▸ (div_le_iff (dot_pos hd hx.2)).2 (h x hx.1)⟩
    by_cases z : IsZero x
    · simp [((dot_isForm d).right _).zero z]
    · exact (div_le_iff (dot_pos hd z)).1 (h _ ⟨x, ⟨hx, z⟩, rfl⟩)
  obtain ⟨e, least⟩ := complete S (nontrivial.elim fun x hx => ⟨_, x, hx, rfl⟩)
    ⟨1, (bounds 1).2 (by simpa using bounded)⟩
  simp only [bounds] at least
  have top := (least e).1 (Std.le_refl e)
  refine ⟨e, top, ?_⟩
  have hB : IsForm fun x y => e * dot d x y - dot d (T x) y :=
    ⟨fun x y => by rw [hT.symm x y, (dot_isForm d).symm x y],
      fun z x t y => by simp only [(dot_isForm d).right _ x t y]; grind only⟩
  have nonneg x (hx : W x) : 0 ≤ e * dot d x x - dot d (T x) x := by have := top x hx; grind only
  obtain ⟨x, hx, null, ne⟩ : ∃ x, W x ∧ e * dot d x x - dot d (T x) x = 0 ∧ ¬IsZero x := by
    refine Classical.byContradiction fun none => ?_
    obtain ⟨C, pos, hC⟩ := hB.coercive hd hW nonneg fun x hx z =>
      Classical.byContradiction fun ne => none ⟨x, hx, z, ne⟩
    have : e ≤ e - 1 / C := (least _).2 fun x hx => by
      have := (div_le_iff pos).2 (Lean.Grind.CommSemiring.mul_comm C _ ▸ hC x hx)
      clear hC none least top nonneg bounds bounded; grind
    have := div_pos (a := 1) (by grind only) pos
    clear hC none least top nonneg bounds bounded; grind
  have residual : IsZero (move (T x) (-e) x) := Classical.byContradiction fun z => by
    have pos := dot_pos hd z
    have small := hB.cauchy_schwarz hW nonneg hx (hW.move (-e) (keeps x hx) hx)
    rw [(dot_isForm d).left] at pos
    rw [null, zero_mul] at small
    generalize move (T x) (-e) x = y at pos small
    clear least top nonneg bounds bounded
    have := sq_pos (a := e * dot d x y - dot d (T x) y) (by grind)
    grind
  exact ⟨x, hx, ne, fun i => by have := residual i; unfold move at this; grind only⟩

/-- If the Rayleigh quotient lies in [-r, r], then `T` stretches no vector by more than `r`. -/
theorem norm_le_of_rayleigh (hW : IsSubspace W) {T : (Fin n → K) → Fin n → K}
    (keeps : ∀ x, W x → W (T x)) (hT : IsForm fun x => dot d (T x)) {r : K} (hr : 0 ≤ r)
    (h : ∀ x, W x → -r * dot d x x ≤ dot d (T x) x ∧ dot d (T x) x ≤ r * dot d x x) {x} (hx : W x) :
    dot d (T x) (T x) ≤ r ^ 2 * dot d x x := by
  have polar (t : K) : 2 * t * dot d (T x) (T x) ≤ r * (dot d x x + t ^ 2 * dot d (T x) (T x)) := by
    have above := (h _ (hW.move t hx (keeps x hx))).2
    have below := (h _ (hW.move (-t) hx (keeps x hx))).1
    rw [hT.expand, (dot_isForm d).expand] at above below
    clear h; grind
  generalize dot d (T x) (T x) = a, dot d x x = b at polar
  clear h keeps
  by_cases z : r = 0
  · have := polar 1
    clear polar; subst z; grind
  · have := mul_le_mul_left hr (polar (1 / r))
    have e₁ : r * (2 * (1 / r) * a) = 2 * a := by clear polar this; grind
    have e₂ : r * (r * (b + (1 / r) ^ 2 * a)) = r ^ 2 * b + a := by clear polar this; grind
    rw [e₁, e₂] at this
    clear polar e₁ e₂; grind

end Onps.Analysis
