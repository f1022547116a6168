import Onps.Analysis.Order

/-! # Finite sums, and linear functionals in general -/

namespace Onps.Analysis
variable {K α β : Type} [OrderedField K] {l : List α} {f g : α → K}

@[simp] theorem sum_nil : sum [] f = 0 := rfl

@[simp] theorem sum_cons (a : α) : sum (a :: l) f = f a + sum l f := rfl

theorem sum_append (l' : List α) : sum (l ++ l') f = sum l f + sum l' f := by
  induction l <;> simp <;> grind

theorem sum_map (h : β → α) (l : List β) : sum (l.map h) f = ∑ b ∈ l, f (h b) := by
  induction l <;> simp [*]

theorem sum_flatMap (h : β → List α) (l : List β) : sum (l.flatMap h) f = ∑ b ∈ l, sum (h b) f := by
  induction l <;> simp [sum_append, *]

theorem sum_congr (h : ∀ a ∈ l, f a = g a) : sum l f = sum l g := by
  induction l <;> simp_all

theorem sum_ext (h : ∀ a, f a = g a) : sum l f = sum l g := sum_congr fun a _ => h a

theorem sum_const (c : K) : sum l (fun _ => c) = (l.length : K) * c := by
  induction l <;> simp [cast_succ] <;> grind

@[simp] theorem sum_zero : sum l (fun _ => (0 : K)) = 0 := by simp [sum_const]

theorem sum_linear (l : List α) : Linear (sum (K := K) l) where
  add f g := by induction l <;> simp <;> grind
  mul_left c f := by induction l <;> simp <;> grind

namespace Linear
variable {E : Mean K α} (h : Linear E)
include h

theorem zero : E (fun _ => 0) = 0 := by simpa using h.mul_left 0 fun _ => 0

theorem mul_right (f : α → K) (c : K) : E (fun a => f a * c) = E f * c := by
  simp only [Lean.Grind.CommSemiring.mul_comm _ c, h.mul_left]

theorem neg (f : α → K) : E (fun a => -f a) = -E f := by
  have e (x : K) : -x = -1 * x := by grind
  rw [e, ← h.mul_left]
  exact congrArg E (funext fun _ => e _)

theorem sub (f g : α → K) : E (fun a => f a - g a) = E f - E g := by
  simp only [Lean.Grind.Ring.sub_eq_add_neg, h.add, h.neg]

theorem map_sum (l : List β) (f : α → β → K) :
    E (fun a => ∑ b ∈ l, f a b) = ∑ b ∈ l, E (fun a => f a b) := by
  induction l <;> simp [h.zero, h.add, *]
end Linear

theorem IsMean.const {E : Mean K α} (h : IsMean E) (c : K) : E (fun _ => c) = c := by
  simpa [h.one] using h.mul_left c fun _ => 1

theorem sum_add (f g : α → K) : ∑ a ∈ l, (f a + g a) = sum l f + sum l g := (sum_linear l).add f g

theorem sum_sub (f g : α → K) : ∑ a ∈ l, (f a - g a) = sum l f - sum l g := (sum_linear l).sub f g

theorem mul_sum (c : K) (f : α → K) : c * sum l f = ∑ a ∈ l, c * f a :=
  ((sum_linear l).mul_left c f).symm

theorem sum_mul (f : α → K) (c : K) : sum l f * c = ∑ a ∈ l, f a * c :=
  ((sum_linear l).mul_right f c).symm

theorem sum_comm {l' : List β} (f : α → β → K) :
    ∑ a ∈ l, ∑ b ∈ l', f a b = ∑ b ∈ l', ∑ a ∈ l, f a b := (sum_linear l).map_sum l' f

theorem sum_mul_sum {l' : List β} (f : α → K) (g : β → K) :
    sum l f * sum l' g = ∑ a ∈ l, ∑ b ∈ l', f a * g b := by
  rw [sum_mul]; simp only [mul_sum]

/-! ## Order -/

theorem sum_le_sum (h : ∀ a ∈ l, f a ≤ g a) : sum l f ≤ sum l g := by
  induction l <;> simp_all <;> grind

theorem sum_nonneg (h : ∀ a ∈ l, 0 ≤ f a) : 0 ≤ sum l f := by
  simpa using sum_le_sum h

theorem le_sum (h : ∀ a ∈ l, 0 ≤ f a) {a : α} (ha : a ∈ l) : f a ≤ sum l f := by
  obtain ⟨s, t, rfl⟩ := List.append_of_mem ha
  have : 0 ≤ sum s f := sum_nonneg fun b hb => h b (by simp [hb])
  have : 0 ≤ sum t f := sum_nonneg fun b hb => h b (by simp [hb])
  rw [sum_append, sum_cons]; grind

/-- If termwise inequalities add up to an equality, each one is an equality. -/
theorem eq_of_sum_le (h : ∀ a ∈ l, f a ≤ g a) (e : sum l g ≤ sum l f) {a : α} (ha : a ∈ l) :
    f a = g a := by
  have := le_sum (f := fun a => g a - f a) (fun a ha => by have := h a ha; grind) ha
  rw [sum_sub] at this
  have := h a ha
  grind

/-! ## Picking out one term, and changing the index -/

theorem sum_pick (hl : l.Nodup) (b : α) (f : α → K) :
    ∑ a ∈ l, ind (a = b) * f a = ind (b ∈ l) * f b := by
  induction l with
  | nil => simp
  | cons a l ih =>
    rw [List.nodup_cons] at hl
    rw [sum_cons, ih hl.2]
    by_cases e : a = b
    · subst e; simp [hl.1]
    · simp [e, Ne.symm e]

theorem exists_nodup (l : List α) : ∃ l' : List α, l'.Nodup ∧ ∀ a ∈ l, a ∈ l' := by
  induction l with
  | nil => exact ⟨[], by simp⟩
  | cons a l ih =>
    obtain ⟨l', _, _⟩ := ih
    by_cases a ∈ l'
    · exact ⟨l', by grind⟩
    · exact ⟨a :: l', by grind⟩

variable {n : Nat}

theorem sum_fin_succ (f : Fin (n + 1) → K) : ∑ i, f i = f 0 + ∑ i, f (Fin.succ i) := by
  rw [List.finRange_succ, sum_cons, sum_map]

theorem sum_fin_const (c : K) : sum (List.finRange n) (fun _ => c) = (n : K) * c := by
  simp [sum_const]

theorem sum_fin_pick (j : Fin n) (f : Fin n → K) : ∑ i, ind (i = j) * f i = f j := by
  simpa using sum_pick (List.nodup_finRange n) j f

/-- A sum with one term that may not be zero. -/
theorem sum_single {f : Fin n → K} (j : Fin n) (h : ∀ i, i ≠ j → f i = 0) : ∑ i, f i = f j := by
  rw [← sum_fin_pick j f]
  exact sum_ext fun i => by by_cases e : i = j <;> simp [e, h]

theorem sum_reindex (σ τ : Fin n → Fin n) (h : ∀ i j, j = σ i ↔ i = τ j) (f : Fin n → K) :
    ∑ i, f (σ i) = ∑ j, f j := calc
  _ = ∑ i, ∑ j, ind (j = σ i) * f j := by simp only [sum_fin_pick]
  _ = _ := by rw [sum_comm]; simp only [h, sum_fin_pick]

end Onps.Analysis
