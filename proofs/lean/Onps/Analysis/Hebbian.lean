import Onps.Analysis.Eigenvalues
import Onps.Analysis.Completeness

/-! # The Hebbian update is a lazy random walk

It is self-adjoint for the degrees and keeps the mean. On the vectors of mean zero, connectedness
keeps its Rayleigh quotient below 1, and laziness keeps it above -1. -/

namespace Onps.Analysis.Graph
variable {K : Type} [OrderedField K] {n : Nat} (G : Graph K n) {s : K}

theorem degree_pos (two : 2 ≤ n) (connected : G.Connected) (i : Fin n) : 0 < G.degree i := by
  refine Std.not_le.1 fun isolated => ?_
  have alone := connected (· = i) (fun a j e pos => by
    have : G.link i j ≤ G.degree i := le_sum (fun j _ => G.nonneg i j) (List.mem_finRange j)
    grind) i
  have := (alone ⟨0, by omega⟩ rfl).trans (alone ⟨1, by omega⟩ rfl).symm
  simp at this

def Centred (x : Fin n → K) : Prop := dot G.degree (fun _ => 1) x = 0

theorem centred_isSubspace : IsSubspace G.Centred where
  zero := by simp [Centred, dot]
  move t hx hy := by unfold Centred at *; rw [(dot_isForm _).right, hx, hy]; simp

/-- Σ A_ij x_i y_j -/
def along (x y : Fin n → K) : K := ∑ i, ∑ j, G.link i j * (x i * y j)

theorem along_comm (x y : Fin n → K) : G.along x y = G.along y x := by
  rw [along, sum_comm]
  exact sum_ext fun i => sum_ext fun j => by rw [G.symm]; grind

/-- Σ A_ij (x_i + t x_j)², which is used at t = ±1. -/
def energy (t : K) (x : Fin n → K) : K := ∑ i, ∑ j, G.link i j * (x i + t * x j) ^ 2

theorem energy_eq (t : K) (x : Fin n → K) :
    G.energy t x = (1 + t ^ 2) * dot G.degree x x + 2 * t * G.along x x := by
  have rows : dot G.degree x x = G.along (fun i => x i * x i) fun _ => 1 := by
    simp [dot, along, degree, sum_mul]
  have : G.energy t x = G.along (fun i => x i * x i) (fun _ => 1) +
      t ^ 2 * G.along (fun _ => 1) (fun i => x i * x i) + 2 * t * G.along x x := by
    simp only [along, mul_sum, ← sum_add]
    exact sum_ext fun _ => sum_ext (by grind only)
  rw [this, G.along_comm fun _ => 1, rows]; grind only

theorem le_energy (t : K) (x : Fin n → K) (i j : Fin n) :
    G.link i j * (x i + t * x j) ^ 2 ≤ G.energy t x :=
  have term i j := mul_nonneg (G.nonneg i j) (sq_nonneg (x i + t * x j))
  Std.le_trans (le_sum (fun j _ => term i j) (List.mem_finRange j))
    (le_sum (fun i _ => sum_nonneg fun j _ => term i j) (List.mem_finRange i))

theorem energy_nonneg (t : K) (x : Fin n → K) : 0 ≤ G.energy t x :=
  sum_nonneg fun i _ => sum_nonneg fun j _ => mul_nonneg (G.nonneg i j) (sq_nonneg _)

theorem distance_eq (x : Fin n → K) (c : K) :
    G.distance x c = dot G.degree (fun i => x i - c) fun i => x i - c := by
  simp only [distance, dot, Lean.Grind.Semiring.pow_two]

variable {G} (hd : ∀ i, 0 < G.degree i)
include hd

theorem dot_hebbian (x y : Fin n → K) :
    dot G.degree (G.hebbian s x) y = (1 - s) * dot G.degree x y + s * G.along y x := by
  rw [dot, dot, along, mul_sum, mul_sum, ← sum_add]
  refine sum_ext fun i => ?_
  have : G.degree i ≠ 0 := (Std.ne_of_lt (hd i)).symm
  rw [show ∑ j, G.link i j * (y i * x j) = y i * ∑ j, G.link i j * x j by
    rw [mul_sum]; exact sum_ext (by grind only), hebbian]
  clear hd; grind

theorem selfAdjoint : IsForm fun x => dot G.degree (G.hebbian s x) where
  symm x y := by rw [dot_hebbian hd, dot_hebbian hd, along_comm, (dot_isForm _).symm]
  right _ := (dot_isForm _).right _

theorem hebbian_sub (x : Fin n → K) (c : K) :
    G.hebbian s (fun i => x i - c) = fun i => G.hebbian s x i - c := by
  funext i
  have : G.degree i ≠ 0 := (Std.ne_of_lt (hd i)).symm
  rw [hebbian, hebbian,
    show ∑ j, G.link i j * (x j - c) = (∑ j, G.link i j * x j) - G.degree i * c by
    rw [degree, sum_mul, ← sum_sub]; exact sum_ext (by grind only)]
  clear hd; grind

theorem keeps_mean (x : Fin n → K) :
    dot G.degree (fun _ => 1) (G.hebbian s x) = dot G.degree (fun _ => 1) x := by
  have : G.along x (fun _ => 1) = dot G.degree x fun _ => 1 := by simp [along, dot, degree, sum_mul]
  rw [(dot_isForm _).symm, dot_hebbian hd, along_comm, this, (dot_isForm _).symm]; grind only

theorem keeps_centred (x : Fin n → K) (h : G.Centred x) : G.Centred (G.hebbian s x) :=
  (keeps_mean hd x).trans h

theorem centred_sub_mean (i : Fin n) (x : Fin n → K) : G.Centred fun i => x i - G.mean x := by
  have total : 0 < ∑ i, G.degree i :=
    Std.lt_of_lt_of_le (hd i) (le_sum (fun i _ => Std.le_of_lt (hd i)) (List.mem_finRange i))
  have : G.mean x * _ = _ := div_mul_cancel (∑ i, G.degree i * x i) total
  rw [Centred, dot,
    sum_ext (g := fun i => G.degree i * x i - G.mean x * G.degree i) (by grind only),
    sum_sub, ← mul_sum, this]
  grind only

theorem not_constant {x : Fin n → K} (h : G.Centred x) (ne : ¬IsZero x) : ∃ i j, x i ≠ x j := by
  obtain ⟨i, -⟩ := Classical.not_forall.1 ne
  refine ⟨i, Classical.not_forall.1 fun same => ?_⟩
  have := dot_pos hd ne
  rw [dot_scale (x := fun _ => 1) (e := x i) fun j => by simp [same j], h] at this
  clear same; grind

theorem rayleigh_le (h₀ : 0 < s) (h₁ : s < 1) (x : Fin n → K) :
    -dot G.degree x x ≤ dot G.degree (G.hebbian s x) x ∧
    dot G.degree (G.hebbian s x) x ≤ dot G.degree x x := by
  have plus := mul_nonneg (Std.le_of_lt h₀) (G.energy_nonneg 1 x)
  have minus := mul_nonneg (Std.le_of_lt h₀) (G.energy_nonneg (-1) x)
  have := mul_nonneg (a := 1 - s) (by grind only) (dot_nonneg hd x)
  rw [energy_eq] at plus minus
  rw [dot_hebbian hd]
  clear hd; grind

/-- Every eigenvalue but that of the constants lies strictly between -1 and 1. -/
theorem eigen_lt (connected : G.Connected) (h₀ : 0 < s) (h₁ : s < 1) {e : K} {x : Fin n → K}
    (h : G.IsEigen s e x) : -1 < e ∧ e < 1 := by
  obtain ⟨⟨a, b, ne⟩, eigen⟩ := h
  have pos := dot_pos hd (x := x) fun z => ne ((z a).trans (z b).symm)
  have varies : 0 < G.energy (-1) x := Std.not_le.1 fun flat => ne <| connected (x a = x ·)
    (fun i j same link => Classical.byContradiction fun differ => by
      have := mul_pos link (sq_pos (a := x i + -1 * x j) (by clear eigen hd; grind))
      have := G.le_energy (-1) x i j
      clear eigen hd; grind) a b rfl
  have plus := mul_nonneg (Std.le_of_lt h₀) (G.energy_nonneg 1 x)
  have minus := mul_pos h₀ varies
  have := mul_pos (a := 1 - s) (by grind only) pos
  have value := dot_scale (d := G.degree) eigen x
  rw [energy_eq] at plus minus
  rw [dot_hebbian hd] at value
  clear eigen hd
  exact ⟨lt_of_mul_lt_mul pos (by grind), lt_of_mul_lt_mul pos (by grind)⟩

/-- An eigenvector of largest modulus, among the vectors of mean zero. -/
theorem exists_rate (complete : Complete K) (two : 2 ≤ n) (h₀ : 0 < s) (h₁ : s < 1) :
    ∃ r, (∀ x, G.Centred x → -r * dot G.degree x x ≤ dot G.degree (G.hebbian s x) x ∧
        dot G.degree (G.hebbian s x) x ≤ r * dot G.degree x x) ∧
      ∃ e x, G.Centred x ∧ G.IsEigen s e x ∧ (e = r ∨ e = -r) := by
  have nontrivial : ∃ x, G.Centred x ∧ ¬IsZero x := by
    refine ⟨_, centred_sub_mean hd ⟨0, by omega⟩ fun i => ind (i.val = 0), fun z => ?_⟩
    have first := z ⟨0, by omega⟩
    have second := z ⟨1, by omega⟩
    generalize G.mean _ = m at first second
    simp at first second
    clear z hd; grind
  have flip (x y) := dot_scale (d := G.degree) (x := G.hebbian s x) (e := -1) (fun _ => rfl) y
  obtain ⟨a, above, x, hx, nx, ex⟩ := exists_top_eigenvalue complete hd G.centred_isSubspace
    nontrivial (keeps_centred hd) (selfAdjoint hd) fun x _ => (rayleigh_le hd h₀ h₁ x).2
  obtain ⟨b, below, y, hy, ny, ey⟩ := exists_top_eigenvalue complete hd G.centred_isSubspace
    nontrivial (T := fun x i => -1 * G.hebbian s x i)
    (fun x hx => by rw [Centred, (dot_isForm _).symm, flip, (dot_isForm _).symm,
      keeps_centred hd x hx, mul_zero])
    ⟨fun x y => by rw [flip, flip, (selfAdjoint hd).symm], fun _ => (dot_isForm _).right _⟩
    fun x _ => by have := (rayleigh_le hd h₀ h₁ x).1; rw [flip]; grind only
  simp only [flip] at below
  refine ⟨maximum a b, fun z hz => ?_, ?_⟩
  · have := above z hz
    have := below z hz
    have := mul_le_mul_left (dot_nonneg hd z) (show a ≤ maximum a b by grind only [maximum])
    have := mul_le_mul_left (dot_nonneg hd z) (show b ≤ maximum a b by grind only [maximum])
    clear above below flip ex ey hd; grind
  · unfold maximum
    split
    · exact ⟨-b, y, hy, ⟨not_constant hd hy ny, fun i => by have := ey i; grind only⟩, .inr rfl⟩
    · exact ⟨a, x, hx, ⟨not_constant hd hx nx, ex⟩, .inl rfl⟩

/-- An eigenvector for an eigenvalue other than 1 has mean zero. -/
theorem eigen_centred {e : K} {x : Fin n → K} (h : G.IsEigen s e x) (ne : e < 1) : G.Centred x := by
  have := keeps_mean (s := s) hd x
  rw [(dot_isForm _).symm, dot_scale h.2, (dot_isForm _).symm] at this
  have : e ≠ 1 := Std.ne_of_lt ne
  unfold Centred
  clear hd; grind

theorem centred_repeat (i : Fin n) (x : Fin n → K) (t : Nat) :
    G.Centred fun i => Nat.repeat (G.hebbian s) t x i - G.mean x := by
  induction t with
  | zero => exact centred_sub_mean hd i x
  | succ t ih => simpa only [hebbian_sub hd, Nat.repeat] using keeps_centred (s := s) hd _ ih

theorem distance_le {r : K} (i : Fin n)
    (shrinks : ∀ x, G.Centred x →
      dot G.degree (G.hebbian s x) (G.hebbian s x) ≤ r ^ 2 * dot G.degree x x) (x) (t : Nat) :
    G.distance (Nat.repeat (G.hebbian s) t x) (G.mean x) ≤
      (r ^ 2) ^ t * G.distance x (G.mean x) := by
  induction t with
  | zero => simp [Nat.repeat, Lean.Grind.Semiring.pow_zero]
  | succ t ih =>
    have step := shrinks _ (centred_repeat (s := s) hd i x t)
    rw [hebbian_sub hd, ← distance_eq, ← distance_eq] at step
    have := mul_le_mul_left (sq_nonneg r) ih
    rw [Nat.repeat, Lean.Grind.Semiring.pow_succ _ t]
    generalize (r ^ 2) ^ t = p at *
    clear shrinks hd; grind

omit hd in
theorem distance_eigen {e : K} {x : Fin n → K} (h : G.IsEigen s e x) (centred : G.Centred x)
    (t : Nat) :
    G.distance (Nat.repeat (G.hebbian s) t x) (G.mean x) =
      (e ^ 2) ^ t * G.distance x (G.mean x) := by
  have mean : G.mean x = 0 := by
    simp only [Centred, dot, one_mul] at centred
    rw [mean, centred]; grind only
  obtain ⟨c, hc, scaled⟩ : ∃ c, (e ^ 2) ^ t = c ^ 2 ∧
      Nat.repeat (G.hebbian s) t x = fun i => c * x i := by
    induction t with
    | zero => exact ⟨1, by grind only, by simp [Nat.repeat]⟩
    | succ t ih =>
      obtain ⟨c, hc, scaled⟩ := ih
      refine ⟨c * e, by rw [Lean.Grind.Semiring.pow_succ _ t, hc]; grind only, funext fun i => ?_⟩
      rw [Nat.repeat, scaled, Lean.Grind.Semiring.mul_assoc, ← h.2 i, hebbian, hebbian,
        show ∑ j, G.link i j * (c * x j) = c * ∑ j, G.link i j * x j by
          rw [mul_sum]; exact sum_ext (by grind only)]
      grind only
  rw [scaled, hc, mean, distance, distance, mul_sum]
  exact sum_ext (by grind only)

/-- A vector whose distance from `c` falls geometrically tends to `c` at every vertex. -/
theorem converges (complete : Complete K) {r c C ε : K} (h₀ : 0 ≤ r) (h₁ : r < 1) (hC : 0 ≤ C)
    {x : Nat → Fin n → K} (h : ∀ t, G.distance (x t) c ≤ (r ^ 2) ^ t * C) (pos : 0 < ε) :
    ∃ T, ∀ t ≥ T, ∀ i, (x t i - c) ^ 2 < ε := by
  have : r ^ 2 < 1 := by have := mul_le_mul_left h₀ (Std.le_of_lt h₁); clear h hd; grind
  have each (i : Fin n) := div_nonneg hC (Std.le_of_lt (hd i))
  obtain ⟨T, hT⟩ := complete.archimedean.powers_vanish (sq_nonneg r) this (∑ i, C / G.degree i)
    (sum_nonneg fun i _ => each i) pos
  refine ⟨T, fun t le i => Std.lt_of_le_of_lt (Std.le_trans ?_ (mul_le_mul_left
    (pow_nonneg (sq_nonneg r) t) (le_sum (fun i _ => each i) (List.mem_finRange i)))) (hT t le)⟩
  rw [Lean.Grind.Field.mul_div, le_div_iff (hd i), Lean.Grind.CommSemiring.mul_comm]
  exact Std.le_trans (le_dot hd (fun i => x t i - c) i) (G.distance_eq _ _ ▸ h t)

/-- A bound on the Rayleigh quotient bounds the eigenvalues. -/
theorem eigen_le {r e : K} {x : Fin n → K} (h : G.IsEigen s e x)
    (bound : -r * dot G.degree x x ≤ dot G.degree (G.hebbian s x) x ∧
      dot G.degree (G.hebbian s x) x ≤ r * dot G.degree x x) : -r ≤ e ∧ e ≤ r := by
  obtain ⟨⟨a, b, ne⟩, eigen⟩ := h
  have pos := dot_pos hd (x := x) fun z => ne ((z a).trans (z b).symm)
  rw [dot_scale eigen] at bound
  clear eigen hd
  exact ⟨le_of_mul_le_mul pos (by grind), le_of_mul_le_mul pos (by grind)⟩

end Onps.Analysis.Graph
