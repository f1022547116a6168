import Onps.Analysis.Sums

/-! # The algebra of circular convolution and correlation -/

namespace Onps.Analysis
variable {K α : Type} [OrderedField K] {R : Nat}

theorem inner_comm (a b : Code K R) : inner a b = inner b a := sum_ext (by grind)

theorem inner_superpose (l : List α) (a : α → Code K R) (b : Code K R) :
    inner (superpose l a) b = ∑ i ∈ l, inner (a i) b := by
  simp only [inner, superpose, sum_mul]; exact sum_comm _

theorem bind_superpose (l : List α) (a : α → Code K R) (b : Code K R) :
    bind (superpose l a) b = superpose l fun i => bind (a i) b := by
  funext k; simp only [bind, superpose, sum_mul]; exact sum_comm _

theorem bind_linear (a b c : Code K R) (s t : K) :
    bind a (fun j => s * b j + t * c j) = fun k => s * bind a b k + t * bind a c k := by
  funext k; simp only [bind, mul_sum, ← sum_add]; exact sum_ext (by grind)

variable [NeZero R]

theorem dimension_pos : 0 < (R : K) := cast_pos (Nat.pos_of_neZero R)

theorem sum_shift (d : Fin R) (f : Fin R → K) : ∑ j, f (j + d) = ∑ j, f j :=
  sum_reindex (· + d) (· - d) (by grind) f

theorem sum_reflect (d : Fin R) (f : Fin R → K) : ∑ j, f (d - j) = ∑ j, f j :=
  sum_reindex (d - ·) (d - ·) (by grind) f

/-- The identity of binding: 1 at coordinate 0. -/
noncomputable def impulse : Code K R := fun d => ind (d = 0)

theorem bind_comm (a b : Code K R) : bind a b = bind b a := by
  funext k
  rw [bind, ← sum_reflect k]
  exact sum_ext fun j => by rw [show k - (k - j) = j by grind]; grind

theorem bind_assoc (a b c : Code K R) : bind (bind a b) c = bind a (bind b c) := by
  funext k
  simp only [bind, sum_mul, mul_sum]
  rw [sum_comm]
  refine sum_ext fun i => ?_
  rw [← sum_shift i]
  exact sum_ext fun j => by
    rw [show j + i - i = j by grind, show k - (j + i) = k - i - j by grind]; grind

theorem impulse_bind (a : Code K R) : bind impulse a = a := by
  funext k; simp only [bind, impulse, sum_fin_pick]; congr 1; grind

/-- Unbinding is binding with the key's mirror image. -/
theorem unbind_eq (t a : Code K R) : unbind t a = bind (fun j => a (0 - j)) t := by
  funext k
  rw [unbind, ← sum_reflect 0]
  exact sum_ext fun j => by rw [show k + (0 - j) = k - j by grind]

theorem unbind_bind (a x b : Code K R) : unbind (bind a x) b = bind (unbind a b) x := by
  rw [unbind_eq, unbind_eq, bind_assoc]

theorem inner_bind (a b c : Code K R) : inner (bind a b) c = inner b (unbind c a) := by
  rw [bind_comm]
  simp only [inner, bind, unbind, sum_mul, mul_sum]
  rw [sum_comm]
  refine sum_ext fun i => ?_
  rw [← sum_shift i]
  exact sum_ext fun j => by rw [show j + i - i = j by grind, show j + i = i + j by grind]; grind

theorem inner_unbind (t a b : Code K R) : inner (unbind t a) b = inner t (bind a b) := by
  rw [inner_comm, ← inner_bind, inner_comm]

theorem unbind_inverse_iff (a : Code K R) : (∀ x, unbind (bind a x) a = x) ↔ Unitary a := by
  simp only [unbind_bind]
  refine ⟨fun h => congrFun (g := impulse) ?_, fun h x => ?_⟩
  · rw [← h impulse, bind_comm, impulse_bind]
  · rw [show unbind a a = impulse from funext h, impulse_bind]

/-- Correlation with oneself is even. -/
theorem unbind_self_neg (a : Code K R) (d : Fin R) : unbind a a (0 - d) = unbind a a d := by
  rw [unbind, ← sum_shift d]
  exact sum_ext fun j => by
    rw [show 0 - d + (j + d) = j by grind, show j + d = d + j by grind]; grind

end Onps.Analysis
