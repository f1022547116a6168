import Onps.Analysis.Model.Completion
import Onps.Analysis.Completeness

/-! # The real numbers: the completion of the rationals has least upper bounds -/

namespace Onps.Analysis
namespace Completion
variable {K : Type} [OrderedField K]

theorem exists_between : ∀ {x y : Completion K}, x < y → ∃ q, x < const q ∧ const q < y := by
  rintro ⟨f⟩ ⟨g⟩ h
  obtain ⟨p, q, _, apart⟩ := Cauchy.not_le.1 h
  exact ⟨(p + q) / 2,
    Cauchy.not_le.2 ⟨p, (p + q) / 2, by grind, apart.mono fun _ h => ⟨h.1, Std.le_refl _⟩⟩,
    Cauchy.not_le.2 ⟨(p + q) / 2, q, by grind, apart.mono fun _ h => ⟨Std.le_refl _, h.2⟩⟩⟩

theorem complete (archimedean : Archimedean K) : Complete (Completion K) := by
  intro S ⟨x, hx⟩ ⟨b, hb⟩
  let Bound (q : K) := ∀ x, S x → x ≤ const q
  have ordered {p q : K} (hp : ¬Bound p) (hq : Bound q) : p < q :=
    Std.not_le.1 fun le => hp fun x hx => Std.le_trans (hq x hx) (const_le le)
  -- Step down by ε from a bound. Some step is the last that is a bound.
  have tight {ε : K} (pos : 0 < ε) : ∃ q, Bound q ∧ ¬Bound (q - ε) := by
    obtain ⟨high, above, -⟩ := exists_between (x := b) (y := b + 1) (by grind only)
    obtain ⟨low, -, below⟩ := exists_between (x := x - 1) (y := x) (by grind only)
    refine Classical.byContradiction fun none => ?_
    have steps (k : Nat) : Bound (high - (k : K) * ε) := by
      induction k with
      | zero =>
        rw [cast_zero, show high - 0 * ε = high by grind only]
        exact fun x hx => Std.le_trans (hb x hx) (Std.le_of_lt above)
      | succ k ih =>
        rw [cast_succ, show high - ((k : K) + 1) * ε = high - (k : K) * ε - ε by grind only]
        exact Classical.byContradiction fun h => none ⟨_, ih, h⟩
    obtain ⟨N, hN⟩ := archimedean.multiples (high - low) pos
    have := ordered (p := low) (fun h => below (h x hx)) (steps N)
    have := hN N (Nat.le_refl N)
    grind only
  obtain ⟨gap, gap_pos, vanishes⟩ : ∃ gap : Nat → K, (∀ n, 0 < gap n) ∧
      ∀ ε, 0 < ε → Eventually (gap · < ε) :=
    ⟨fun n => 1 / ((n + 1 : Nat) : K), fun n => div_pos (by grind only) (cast_pos n.succ_pos),
      fun ε pos => (archimedean.multiples 1 pos).imp fun N h n _ => by
        dsimp only
        rw [div_lt_iff (cast_pos n.succ_pos), Lean.Grind.CommSemiring.mul_comm]
        exact h _ (by omega)⟩
  obtain ⟨u, hu⟩ := Classical.axiomOfChoice fun n => tight (gap_pos n)
  let f : Cauchy K := ⟨u, fun ε pos => (vanishes ε pos).onward.mono fun n h m le => by
    have := ordered (hu m).2 (hu n).1
    have := ordered (hu n).2 (hu m).1
    have := h m le
    have := h n (Nat.le_refl n)
    constructor <;> grind only⟩
  refine ⟨limit f, fun c => ⟨fun le y hy => Std.le_trans (Std.not_lt.1 fun lt => ?_) le,
    fun bound => Std.not_lt.1 fun lt => ?_⟩⟩
  · obtain ⟨q, left, right⟩ := exists_between lt
    exact left <| Cauchy.Le.of_eventually <| .always fun n =>
      Std.le_of_lt (ordered (p := q) (fun h => right (h y hy)) (hu n).1)
  · obtain ⟨q, left, right⟩ := exists_between lt
    refine right fun ε pos => (vanishes ε pos).mono fun n small => ?_
    have := ordered (hu n).2 (q := q) fun y hy => Std.le_trans (bound y hy) (Std.le_of_lt left)
    show u n ≤ q + ε
    grind only
end Completion

local instance : OrderedField Rat where

theorem rationals_archimedean : Archimedean Rat := fun x => ⟨(x.floor + 1).toNat,
  Std.lt_of_lt_of_le (Rat.lt_floor_add_one x) (Rat.intCast_le_intCast.2 (Int.self_le_toNat _))⟩

theorem exists_reals : ∃ (K : Type) (_ : OrderedField K), Complete K :=
  ⟨Completion Rat, inferInstance, Completion.complete rationals_archimedean⟩

end Onps.Analysis
