import Onps.Analysis.Entropy

/-! # What a state or a context can tell about a target -/

namespace Onps.Analysis.Law
variable {K Ω α β γ δ : Type} [LogField K] (P : Law K Ω)

theorem bayesRisk (Y : Ω → α) (U : Ω → β) : P.IsBayesRisk Y U (P.condEntropy Y U) :=
  ⟨⟨_, P.cond_isForecast Y U, fun _ => P.cond_pos Y U, P.condEntropy_eq Y U⟩,
    fun _ ⟨_, hq, pos, e⟩ => e ▸ (P.gibbs Y U hq pos).1⟩

theorem IsBayesRisk.eq {P : Law K Ω} {Y : Ω → α} {U : Ω → β} {r : K} (h : P.IsBayesRisk Y U r) :
    r = P.condEntropy Y U :=
  Std.le_antisymm (h.2 _ (P.bayesRisk Y U).1) ((P.bayesRisk Y U).2 _ h.1)

theorem entropy_comm (X : Ω → α) (Y : Ω → β) : P.entropy (X & Y) = P.entropy (Y & X) :=
  P.entropy_congr _ _ (by grind [joint])

theorem entropy_swap (X : Ω → α) (Y : Ω → β) (Z : Ω → γ) :
    P.entropy (X & Y & Z) = P.entropy (Y & X & Z) := P.entropy_congr _ _ (by grind [joint])

theorem condInfo_comm (X : Ω → α) (Y : Ω → β) (Z : Ω → γ) :
    P.condInfo X Y Z = P.condInfo Y X Z := by
  simp only [condInfo, condEntropy, P.entropy_swap X Y Z]; grind

/-- The chain rule, for a state that is a function of the history. -/
theorem info_chain {X : Ω → α} {H : Ω → β} (F : Ω → γ) (h : P.FunctionOf X H) :
    P.info H F = P.info X F + P.condInfo F H X := by
  obtain ⟨f, hf⟩ := h
  rw [condInfo, P.condEntropy_congr F (H & X) H (by grind [joint])]
  simp only [info, condEntropy, P.entropy_comm F]; grind

/-- The chain rule, for a code `Z` that is a function of the context `C` and of `U`. -/
theorem condInfo_chain (Y : Ω → α) {U : Ω → β} {C : Ω → γ} {Z : Ω → δ}
    (h : P.FunctionOf Z (C & U)) :
    P.condInfo Y C U = P.condInfo Y Z U + P.condInfo Y C (Z & U) := by
  obtain ⟨f, hf⟩ := h
  simp only [condInfo, P.condEntropy_congr Y (C & Z & U) (C & U) (by grind [joint])]; grind

theorem condEntropy_chain (W : Ω → α) (S : Ω → β) (H : Ω → γ) :
    P.condEntropy W H = P.condEntropy S H + P.condEntropy W (S & H) - P.condEntropy S (W & H) := by
  simp only [condEntropy, P.entropy_swap S W H]; grind

theorem condEntropy_function {W : Ω → α} {S : Ω → β} (H : Ω → γ) (h : P.FunctionOf S W) :
    P.condEntropy S (W & H) = 0 := by
  obtain ⟨f, hf⟩ := h
  rw [condEntropy, P.entropy_congr (S & W & H) (W & H) (by grind [joint])]; grind

/-! ## Layers -/

theorem condInfo_layers (Y : Ω → α) (U : Ω → β) (F : Nat → Ω → γ) (d : Nat) :
    P.condInfo Y (layers F d) U = ∑ j ∈ List.range d, P.condInfo Y (F j) (layers F j & U) := by
  induction d with
  | zero =>
    rw [condInfo, P.condEntropy_congr Y (layers F 0 & U) U (by simp [joint, layers])]
    simp; grind
  | succ d ih =>
    have := P.condEntropy_congr Y (layers F (d + 1) & U) (F d & layers F d & U) fun ω _ ω' _ => by
      simp only [joint, layers, List.range_succ, List.map_append, List.map_singleton,
        Prod.mk.injEq, List.append_singleton_inj]
      grind
    rw [List.range_succ, sum_append, ← ih]
    simp [condInfo, this]; grind

theorem sum_gain (Y : Ω → α) (U : Ω → β) (F : Nat → Ω → γ) (ω : Ω) (y : α) (d : Nat)
    (pos : ∀ j ≤ d, 0 < P.chance Y U F ω y j) :
    ∑ j ∈ List.range d, P.gain Y U F ω y j = log (P.chance Y U F ω y d / P.cond Y U (U ω) y) := by
  have start : P.cond Y U (U ω) y = P.chance Y U F ω y 0 := by
    simp [chance, cond, pr, joint, layers]
  rw [start, log_div (pos d (by omega)) (pos 0 (by omega))]
  induction d with
  | zero => simp; grind
  | succ d ih =>
    rw [List.range_succ, sum_append, ih fun j _ => pos j (by omega), sum_cons, sum_nil, gain,
      log_div (pos _ (by omega)) (pos _ (by omega))]
    grind

/-- Of three equally likely outcomes, a layer rules out one of the two at which `Y` holds. So the
chance of `Y` falls from 2/3 to 1/2. -/
theorem exists_negative_gain :
    ∃ (P : Law K Nat) (Y U : Nat → Bool) (F : Nat → Nat → Bool), ∃ ω ∈ P.support,
      (∀ j ≤ 1, 0 < P.chance Y U F ω (Y ω) j) ∧ P.gain Y U F ω (Y ω) 0 < 0 := by
  let P : Law K Nat := ⟨[0, 1, 2], fun _ => 1 / 3, by grind, by simp; grind⟩
  have h₀ : P.chance (· != 1) (fun _ => true) (fun _ => (· != 2)) 0 (0 != 1) 0 = 2 / 3 := by
    simp [P, chance, cond, pr, mean, joint, layers]; grind
  have h₁ : P.chance (· != 1) (fun _ => true) (fun _ => (· != 2)) 0 (0 != 1) 1 = 1 / 2 := by
    simp [P, chance, cond, pr, mean, joint, layers]; grind
  refine ⟨P, (· != 1), fun _ => true, fun _ => (· != 2), 0, .head _,
    fun j _ => P.cond_pos (· != 1) _ (ω := 0) (.head _), ?_⟩
  rw [gain, h₀, h₁, log_div (by grind) (by grind)]
  have := log_lt_log (K := K) (x := 1 / 2) (y := 2 / 3) (by grind) (by grind)
  grind

end Onps.Analysis.Law
