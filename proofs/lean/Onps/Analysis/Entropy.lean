import Onps.Analysis.Sums
import Onps.Analysis.Log

/-! # Probability and entropy on a finite space: Gibbs' inequality, and when it is tight -/

namespace Onps.Analysis.Law
variable {K Ω α β γ : Type} [LogField K] (P : Law K Ω) {f g : Ω → K}

theorem isMean : IsMean P.mean where
  add f g := by unfold mean; rw [← sum_add]; exact sum_ext (by grind)
  mul_left c f := by unfold mean; rw [mul_sum]; exact sum_ext (by grind)
  one := by simpa [mean] using P.total

theorem mean_congr (h : ∀ ω ∈ P.support, f ω = g ω) : P.mean f = P.mean g :=
  sum_congr fun ω hω => by rw [h ω hω]

private theorem weigh_le {ω : Ω} (hω : ω ∈ P.support) {a b : K} (h : a ≤ b) :
    P.mass ω * a ≤ P.mass ω * b := mul_le_mul_left (Std.le_of_lt (P.mass_pos ω hω)) h

theorem mean_le (h : ∀ ω ∈ P.support, f ω ≤ g ω) : P.mean f ≤ P.mean g :=
  sum_le_sum fun ω hω => P.weigh_le hω (h ω hω)

theorem eq_of_mean_le (h : ∀ ω ∈ P.support, f ω ≤ g ω) (e : P.mean g ≤ P.mean f) {ω : Ω}
    (hω : ω ∈ P.support) : f ω = g ω := by
  have := eq_of_sum_le (fun ω hω => P.weigh_le hω (h ω hω)) e hω
  have : P.mass ω ≠ 0 := by have := P.mass_pos ω hω; grind
  grind

/-! ## Probabilities -/

theorem pr_nonneg (X : Ω → α) (x : α) : 0 ≤ P.pr X x := by
  rw [← P.isMean.zero]
  exact P.mean_le fun _ _ => ind_nonneg _

theorem pr_pos (X : Ω → α) {ω : Ω} (hω : ω ∈ P.support) : 0 < P.pr X (X ω) := by
  have := le_sum (f := fun ω' => P.mass ω' * ind (X ω' = X ω))
    (fun ω' h => by simpa using P.weigh_le h (ind_nonneg (X ω' = X ω))) hω
  simp only [ind_true, mul_one] at this
  exact Std.lt_of_lt_of_le (P.mass_pos ω hω) this

theorem pr_eq_zero {X : Ω → α} {x : α} (h : ¬∃ ω ∈ P.support, X ω = x) : P.pr X x = 0 := by
  rw [← P.isMean.zero]
  exact P.mean_congr fun ω hω => by simp [show X ω ≠ x from fun e => h ⟨ω, hω, e⟩]

theorem pr_congr {X : Ω → α} {Y : Ω → β} {x : α} {y : β}
    (h : ∀ ω ∈ P.support, X ω = x ↔ Y ω = y) : P.pr X x = P.pr Y y :=
  P.mean_congr fun ω hω => ind_congr (h ω hω)

/-- Summing a joint law over some values of `Y`. -/
theorem sum_pr (Y : Ω → α) (U : Ω → β) (u : β) {ys : List α} (h : ys.Nodup) :
    ∑ y ∈ ys, P.pr (Y & U) (y, u) = P.mean fun ω => ind (Y ω ∈ ys) * ind (U ω = u) := by
  unfold pr
  rw [← P.isMean.map_sum]
  refine P.mean_congr fun ω _ => ?_
  rw [← sum_pick h (Y ω) fun _ => ind (U ω = u)]
  exact sum_ext fun y => by rw [← ind_and]; exact ind_congr (by grind [joint])

theorem marginal {Y : Ω → α} (U : Ω → β) (u : β) {ys : List α} (h : ys.Nodup)
    (all : ∀ ω ∈ P.support, Y ω ∈ ys) : ∑ y ∈ ys, P.pr (Y & U) (y, u) = P.pr U u := by
  rw [P.sum_pr Y U u h]
  exact P.mean_congr fun ω hω => by simp [all ω hω]

theorem cond_pos (Y : Ω → α) (U : Ω → β) {ω : Ω} (hω : ω ∈ P.support) :
    0 < P.cond Y U (U ω) (Y ω) := div_pos (P.pr_pos (Y & U) hω) (P.pr_pos U hω)

theorem cond_isForecast (Y : Ω → α) (U : Ω → β) : IsForecast (P.cond Y U) where
  nonneg _ _ := div_nonneg (P.pr_nonneg _ _) (P.pr_nonneg _ _)
  total u ys h := by
    have le : ∑ y ∈ ys, P.pr (Y & U) (y, u) ≤ P.pr U u := by
      rw [P.sum_pr Y U u h]
      exact P.mean_le fun ω _ => by by_cases e : Y ω ∈ ys <;> simp [e, ind_nonneg]
    have := mul_le_mul_left (Lean.Grind.Field.IsOrdered.inv_nonneg_iff.2 (P.pr_nonneg U u)) le
    have := div_self_le (P.pr U u)
    simp only [cond, Lean.Grind.Field.div_eq_mul_inv, ← sum_mul]
    grind

/-! ## Gibbs' inequality -/

/-- The likelihood ratio of a forecast to the truth has mean at most 1. -/
theorem mean_ratio_le (Y : Ω → α) (U : Ω → β) {q : β → α → K} (hq : IsForecast q) :
    P.mean (fun ω => q (U ω) (Y ω) / P.cond Y U (U ω) (Y ω)) ≤ 1 := by
  obtain ⟨ys, nodup, all⟩ := exists_nodup (P.support.map Y)
  let r (u : β) (y : α) := q u y / P.pr (Y & U) (y, u)
  have given (u : β) : P.mean (fun ω => ind (U ω = u) * r u (Y ω)) ≤ 1 := calc
    _ = ∑ y ∈ ys, P.pr (Y & U) (y, u) * r u y := by
      simp only [pr, ← P.isMean.mul_right, ← P.isMean.map_sum]
      refine P.mean_congr fun ω hω => ?_
      have := sum_pick nodup (Y ω) fun y => ind (U ω = u) * r u y
      simp only [all _ (List.mem_map_of_mem hω), ind_true, one_mul] at this
      rw [← this]
      refine sum_ext fun y => ?_
      rw [ind_congr (show (Y & U) ω = (y, u) ↔ y = Y ω ∧ U ω = u by grind [joint]), ind_and]
      grind
    _ ≤ ∑ y ∈ ys, q u y := sum_le_sum fun y _ => by
      have := mul_le_mul_left (hq.nonneg u y) (div_self_le (P.pr (Y & U) (y, u)))
      grind
    _ ≤ 1 := hq.total u ys nodup
  -- Write P(U = U ω) as a mean over a second outcome, and swap the two means.
  calc
    _ = P.mean fun ω => P.mean fun ω' => ind (U ω = U ω') * r (U ω') (Y ω) := by
      refine P.mean_congr fun ω _ => ?_
      rw [show q (U ω) (Y ω) / P.cond Y U (U ω) (Y ω) = P.pr U (U ω) * r (U ω) (Y ω) by
        simp only [cond, r, Lean.Grind.Field.div_div_right]; grind]
      rw [pr, ← P.isMean.mul_right]
      refine P.mean_congr fun ω' _ => ?_
      by_cases e : U ω' = U ω
      · simp [e]
      · simp [e, Ne.symm e]
    _ = P.mean fun ω' => P.mean fun ω => ind (U ω = U ω') * r (U ω') (Y ω) := by
      simp only [mean, mul_sum]
      rw [sum_comm]
      exact sum_ext fun _ => sum_ext fun _ => by grind
    _ ≤ P.mean fun _ => 1 := P.mean_le fun ω _ => given (U ω)
    _ = 1 := P.isMean.one

theorem condEntropy_eq (Y : Ω → α) (U : Ω → β) :
    P.condEntropy Y U = P.mean fun ω => -log (P.cond Y U (U ω) (Y ω)) := by
  rw [condEntropy, entropy, entropy, ← P.isMean.sub]
  refine P.mean_congr fun ω hω => ?_
  have := log_div (P.pr_pos (Y & U) hω) (P.pr_pos U hω)
  simp only [cond, joint] at *
  grind

/-- No forecast has a risk below the conditional entropy, and only the truth attains it. -/
theorem gibbs (Y : Ω → α) (U : Ω → β) {q : β → α → K} (hq : IsForecast q)
    (pos : ∀ ω ∈ P.support, 0 < q (U ω) (Y ω)) :
    P.condEntropy Y U ≤ P.mean (fun ω => -log (q (U ω) (Y ω))) ∧
    (P.condEntropy Y U = P.mean (fun ω => -log (q (U ω) (Y ω))) →
      ∀ ω ∈ P.support, q (U ω) (Y ω) = P.cond Y U (U ω) (Y ω)) := by
  let r (ω : Ω) := q (U ω) (Y ω) / P.cond Y U (U ω) (Y ω)
  have r_pos ω hω : 0 < r ω := div_pos (pos ω hω) (P.cond_pos Y U hω)
  have tangent ω hω := log_le (r_pos ω hω)
  have left : P.mean (fun ω => log (r ω)) =
      P.condEntropy Y U - P.mean (fun ω => -log (q (U ω) (Y ω))) := by
    rw [condEntropy_eq, ← P.isMean.sub]
    exact P.mean_congr fun ω hω => by rw [log_div (pos ω hω) (P.cond_pos Y U hω)]; grind
  have right : P.mean (fun ω => r ω - 1) ≤ 0 := by
    have : P.mean r ≤ 1 := P.mean_ratio_le Y U hq
    rw [P.isMean.sub, P.isMean.one]; grind
  refine ⟨by have := P.mean_le tangent; grind, fun e ω hω => ?_⟩
  have : r ω = 1 := eq_one_of_log_eq (r_pos ω hω) (P.eq_of_mean_le tangent (by grind) hω)
  rw [← div_mul_cancel (q _ _) (P.cond_pos Y U hω)]
  exact (congrArg (· * _) this).trans (one_mul _)

/-! ## Conditional information -/

/-- Gibbs' inequality for the forecast that sees `Y` and `Z`, and ignores `Y`. -/
private theorem gibbs_ignoring (X : Ω → α) (Y : Ω → β) (Z : Ω → γ) :
    P.condEntropy X (Y & Z) ≤ P.condEntropy X Z ∧ (P.condEntropy X (Y & Z) = P.condEntropy X Z →
      ∀ ω ∈ P.support, P.cond X Z (Z ω) (X ω) = P.cond X (Y & Z) (Y ω, Z ω) (X ω)) := by
  have h := P.cond_isForecast X Z
  rw [P.condEntropy_eq X Z]
  exact P.gibbs X (Y & Z) (q := fun u => P.cond X Z u.2)
    ⟨fun u => h.nonneg u.2, fun u => h.total u.2⟩ fun _ => P.cond_pos X Z

theorem condInfo_nonneg (X : Ω → α) (Y : Ω → β) (Z : Ω → γ) : 0 ≤ P.condInfo X Y Z := by
  have := (P.gibbs_ignoring X Y Z).1
  unfold condInfo; grind

private theorem cond_eq_iff (X : Ω → α) (Y : Ω → β) (Z : Ω → γ) {ω : Ω} (hω : ω ∈ P.support) :
    P.cond X Z (Z ω) (X ω) = P.cond X (Y & Z) (Y ω, Z ω) (X ω) ↔
      P.pr (X & Y & Z) (X ω, Y ω, Z ω) * P.pr Z (Z ω) =
        P.pr (X & Z) (X ω, Z ω) * P.pr (Y & Z) (Y ω, Z ω) := by
  have cross {a b c d : K} (hb : b ≠ 0) (hd : d ≠ 0) : a / b = c / d ↔ c * b = a * d := by grind
  exact cross (Std.ne_of_lt (P.pr_pos Z hω)).symm (Std.ne_of_lt (P.pr_pos (Y & Z) hω)).symm

theorem condInfo_eq_zero (X : Ω → α) (Y : Ω → β) (Z : Ω → γ) :
    P.condInfo X Y Z = 0 ↔ P.Independent X Y Z := by
  constructor
  · intro h x y z
    have tight := (P.gibbs_ignoring X Y Z).2 (by unfold condInfo at h; grind)
    -- Equality holds on the support, and ≤ off it. Over all x, the two sides have the same sum.
    obtain ⟨xs, nodup, all⟩ := exists_nodup (x :: P.support.map X)
    have covers : ∀ ω ∈ P.support, X ω ∈ xs := fun ω hω => all _ (.tail _ (List.mem_map_of_mem hω))
    refine eq_of_sum_le (f := fun x => P.pr (X & Y & Z) (x, y, z) * P.pr Z z)
      (g := fun x => P.pr (X & Z) (x, z) * P.pr (Y & Z) (y, z)) (fun x _ => ?_) ?_ (all x (.head _))
    · by_cases e : ∃ ω ∈ P.support, (X & Y & Z) ω = (x, y, z)
      · obtain ⟨ω, hω, e⟩ := e
        cases e
        exact Std.le_of_eq ((P.cond_eq_iff X Y Z hω).1 (tight ω hω))
      · rw [P.pr_eq_zero e, zero_mul]
        exact mul_nonneg (P.pr_nonneg _ _) (P.pr_nonneg _ _)
    · rw [← sum_mul, ← sum_mul, P.marginal _ _ nodup covers, P.marginal _ _ nodup covers]
      grind
  · intro h
    have : P.condEntropy X Z = P.condEntropy X (Y & Z) := by
      rw [condEntropy_eq, condEntropy_eq]
      exact P.mean_congr fun ω hω => by rw [(P.cond_eq_iff X Y Z hω).2 (h _ _ _)]; rfl
    unfold condInfo; grind

/-- Entropy depends only on which outcomes a variable tells apart. -/
theorem entropy_congr (X : Ω → α) (Y : Ω → β)
    (h : ∀ ω ∈ P.support, ∀ ω' ∈ P.support, X ω' = X ω ↔ Y ω' = Y ω) : P.entropy X = P.entropy Y :=
  P.mean_congr fun ω hω => by rw [P.pr_congr (h ω hω)]

theorem condEntropy_congr (X : Ω → α) (Y : Ω → β) (Z : Ω → γ)
    (h : ∀ ω ∈ P.support, ∀ ω' ∈ P.support, Y ω' = Y ω ↔ Z ω' = Z ω) :
    P.condEntropy X Y = P.condEntropy X Z := by
  rw [condEntropy, condEntropy, P.entropy_congr Y Z h, P.entropy_congr (X & Y) (X & Z)]
  intro ω hω ω' hω'
  simp [joint, h ω hω ω' hω']

end Onps.Analysis.Law
