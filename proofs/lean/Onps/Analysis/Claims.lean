import Onps.Statements
import Onps.Analysis.Information
import Onps.Analysis.Witnesses
import Onps.Analysis.Spectrum
import Onps.Analysis.Recall
import Onps.Analysis.WindowMachine
import Onps.Analysis.Hebbian
import Onps.Analysis.Model.Reals
import Onps.Analysis.Model.Logarithm
import Onps.Analysis.Model.RootsOfUnity
import Onps.Analysis.Model.Laws

/-! # A theorem for each statement on information, budgets and holographic codes -/

namespace Claim
open Onps.Analysis

/-! ## Information -/

theorem «2.2».noFreeInformation : Statement.«2.2».noFreeInformation := by
  intro K Ω α β γ _ P X H F h
  have := P.condInfo_nonneg F H X
  rw [P.info_chain F h, P.condInfo_comm H F X, ← P.condInfo_eq_zero]
  grind

theorem «4.1».valueOfContext : Statement.«4.1».valueOfContext := by
  intro K Ω α β γ _ P Y U C
  rw [show P.condEntropy Y U - P.condInfo Y C U = P.condEntropy Y (C & U) by grind [Law.condInfo]]
  exact ⟨P.bayesRisk Y U, P.bayesRisk Y _, P.condInfo_nonneg Y C U⟩

theorem «4.2».layerByLayer : Statement.«4.2».layerByLayer := fun _ _ =>
  ⟨fun _ _ _ _ P Y U F d => ⟨P.condInfo_layers Y U F d, fun ω y => P.sum_gain Y U F ω y d⟩,
    Law.exists_negative_gain⟩

theorem «4.3».compression : Statement.«4.3».compression := by
  intro K Ω α β γ δ _ P Y U C Z ⟨f, hf⟩
  have := P.condInfo_nonneg Y C (Z & U)
  rw [P.condInfo_chain Y (C := C) (U := U) (Z := Z) ⟨(f ·.1), hf⟩, ← P.condInfo_eq_zero]
  grind

theorem «8.1».structureAndWording : Statement.«8.1».structureAndWording := by
  intro K Ω α β γ _ P W S H
  refine ⟨fun h => ?_, P.condEntropy_chain W S H⟩
  rw [P.condEntropy_chain W S H, P.condEntropy_function H h]
  grind

theorem «B.1».captureRatio : Statement.«B.1».captureRatio := by
  intro K Ω α β γ δ _ P F L X H _ _ _ _ _ h₁ h₂ h₃ h₄ h₅
  rw [h₁.eq, h₂.eq, h₃.eq, h₄.eq, h₅.eq]
  refine ⟨rfl, fun state gains => ?_, rfl⟩
  have nonneg := P.condInfo_nonneg F H L
  have pos : 0 < P.condInfo F H L := by unfold Law.condInfo at *; grind only
  have := P.condInfo_chain F state
  have := P.condInfo_nonneg F H (X & L)
  exact ⟨div_nonneg (P.condInfo_nonneg F X L) nonneg,
    (div_le_iff (a := P.condInfo F X L) pos).2 (by grind only)⟩

/-! ## Budgets -/

theorem «7.1».envelope : Statement.«7.1».envelope := by
  intro K Case _ m S y α h₀ h₁
  simp only [log_inv h₀]
  have general (η : K) (hη : S.blur ≤ η) : S.excess α y ≤ -log α * S.pr S.overflow + 2 * η / α := by
    have := S.excess_le h₀ h₁ hη y
    have := div_nonneg (Std.le_trans S.blur_nonneg hη) (Std.le_of_lt h₀)
    have := log_le (x := 1 + η / α) (by grind)
    grind
  refine ⟨fun exact => ?_, general, fun _ _ _ _ _ h =>
    mul_le_mul_left (by have := log_neg h₀ h₁; grind only) (S.union_bound h)⟩
  have := general 0 (Std.le_of_eq (S.blur_eq_zero exact))
  grind only

theorem «7.1a».sharperEnvelopes : Statement.«7.1a».sharperEnvelopes := by
  intro K _ α h₀ h₁
  have chord (η : K) : η * -log α / (1 - α) = slope α * η := by unfold slope; grind
  simp only [log_inv h₀, chord]
  refine ⟨fun _ _ S _ hη => ⟨S.excess_le h₀ h₁ hη, S.oracleExcess_le h₀ h₁ hη⟩, fun η low => ?_,
    fun _ low high => ⟨slope_mul_le_log h₀ h₁ low high, any_law_attained h₀ low high,
      oracle_law_attained h₀ h₁ low high⟩,
    fun _ low high => overflow_attained h₀ h₁ ⟨low, high⟩⟩
  have := div_nonneg low (Std.le_of_lt h₀)
  have := log_le (x := 1 + η / α) (by grind only)
  have := mul_le_mul_left low (slope_le h₀ h₁)
  clear chord; grind

theorem «7.1b».improperLoss : Statement.«7.1b».improperLoss := by
  refine fun K _ => ⟨fun _ => exists_negative_excess, ?_⟩
  obtain ⟨S, forecasts, excess⟩ :=
    ignoring_pays (K := K) (α := 1 / 4) (ε := 1 / 4) (by grind) (by grind) (by grind)
  rw [show maximum (1 - 1 / 4) (1 / 4) = (3 / 4 : K) by grind only [maximum]] at excess
  exact ⟨S, fun ω => by simp [forecasts ω, coin]; grind only, by grind only⟩

/-! ## Holographic codes -/

theorem «H.1».binding : Statement.«H.1».binding := fun _ _ _ _ a b c s t =>
  ⟨bind_comm a b, bind_assoc a b c, bind_linear a b c s t,
    by simp only [bind_comm _ a, bind_linear], inner_bind a b c, unbind_inverse_iff a,
    fun W => ⟨W.unitary_iff a, W.spectrum_bind a b, W.spectrum_unbind a b, W.parseval a b⟩⟩

theorem «H.2».recall : Statement.«H.2».recall := fun _ _ _ _ _ i =>
  ⟨fun _ h => h.signalToNoise_eq i, fun _ h => h.signalToNoise_eq i⟩

theorem «H.3».additiveWindow : Statement.«H.3».additiveWindow := by
  intro K _ R L V _ cases
  obtain ⟨State, M, size, weight⟩ := WindowMachine.exists_machine (count (K := K) cases)
  exact ⟨fun W _ mean centred => .trans ⟨(·.flat), (⟨mean, centred, ·⟩)⟩ (W.flat_iff mean),
    fun _ _ _ hρ hτ hν => mean_score hρ hτ hν cases, State, M, size, weight,
    fun _ _ _ _ total => by simpa only [weight] using total _⟩

open Graph in
theorem «H.4».collapse : Statement.«H.4».collapse := by
  intro K _ complete n G s two connected h₀ h₁
  have hd := G.degree_pos two connected
  obtain ⟨r, rayleigh, e, x, centred, eigen, modulus⟩ := exists_rate hd complete two h₀ h₁
  have largest e x (h : G.IsEigen s e x) : -r ≤ e ∧ e ≤ r :=
    eigen_le hd h (rayleigh x (eigen_centred hd h (eigen_lt hd connected h₀ h₁ h).2))
  have := largest e x eigen
  have := eigen_lt hd connected h₀ h₁ eigen
  have low : 0 ≤ r := by grind only
  have high : r < 1 := by grind only
  have falls := distance_le hd ⟨0, by omega⟩ fun _ =>
    norm_le_of_rayleigh G.centred_isSubspace (keeps_centred hd) (selfAdjoint hd) low rayleigh
  refine ⟨fun x _ => converges hd complete low high (G.distance_eq _ _ ▸ dot_nonneg hd _) (falls x),
    r, low, high, largest, falls, e, x, eigen, modulus, ?_⟩
  rw [show r ^ 2 = e ^ 2 by grind only]
  exact distance_eigen eigen centred

/-! ## Nothing holds vacuously -/

theorem «4.1».hypothesesCanBeMet : Statement.«4.1».hypothesesCanBeMet := by
  obtain ⟨K, field, complete⟩ := exists_reals
  obtain ⟨log, log_mul, log_le⟩ := Logarithm.exists_log complete
  exact ⟨K, { toOrderedField := field, log, log_mul, log_le }, complete, fun R _ =>
    ⟨RootsOfUnity.exists_waves complete R, exists_normal _,
      (exists_randomUnitary R).imp fun _ h => ⟨h, h.isWhite.isFlat⟩⟩⟩

end Claim
