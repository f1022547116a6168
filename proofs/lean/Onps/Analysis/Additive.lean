import Onps.Analysis.Binding
import Onps.Analysis.Independence

/-! # The expected score of a summed query is a sum of counts -/

namespace Onps.Analysis
variable {K : Type} [OrderedField K] {R n L V : Nat} [NeZero R]

section
variable {μ : Fin n → Mean K (Code K R)} (h : ∀ i, IsFlat (μ i))
include h

theorem mean_unbind (i j : Fin n) (d : Fin R) :
    independent μ (fun x => unbind (x i) (x j) d) = ind (i = j) * impulse d := by
  have means i := (h i).toIsMean
  by_cases e : i = j
  · subst e
    simp [independent_one means i fun a => unbind a a d, (h i).flat, impulse]
  · have apart (k : Fin R) := independent_two means (Ne.symm e) (· k) (· (d + k))
    simp [unbind, (independent_isMean means).map_sum, apart, (h i).centred, e]

/-- On average, binding with the same code keeps an inner product, and with two codes erases it. -/
theorem mean_inner_bind (i j : Fin n) (u w : Code K R) :
    independent μ (fun x => inner (bind (x i) u) (bind (x j) w)) = ind (i = j) * inner u w := by
  have E := independent_isMean fun i => (h i).toIsMean
  have move (a b : Code K R) : inner (bind a u) (bind b w) = inner (unbind a b) (unbind w u) := by
    rw [← inner_unbind, unbind_bind, bind_comm, inner_bind]
  rw [← impulse_bind u, bind_comm impulse, inner_bind, bind_comm u, impulse_bind]
  simp only [move]
  simp only [inner, E.map_sum, E.mul_right, mean_unbind h, mul_sum]
  exact sum_ext (by grind)
end

/-- The score has a term for each case, each slot of its window, and each slot of the query. -/
theorem score_eq (role : Fin L → Code K R) (token next : Fin V → Code K R)
    (cases : List (Window L V × Fin V)) (w : Window L V) (y : Fin V) :
    score role token next cases w y = ∑ p, ∑ c ∈ cases, ∑ p',
      inner (bind (next c.2) (bind (token (c.1 p')) (role p')))
        (bind (next y) (bind (token (w p)) (role p))) := by
  simp only [score, inner_unbind, bind_superpose]
  rw [inner_comm, inner_superpose]
  refine sum_ext fun p => ?_
  rw [inner_comm]
  simp only [inner_superpose, bind_comm _ (next _), bind_comm (role _)]

theorem mean_score {ρ : Fin L → Mean K (Code K R)} {τ ν : Fin V → Mean K (Code K R)}
    (hρ : ∀ p, IsFlat (ρ p)) (hτ : ∀ t, IsFlat (τ t)) (hν : ∀ y, IsFlat (ν y))
    (cases : List (Window L V × Fin V)) (w : Window L V) (y : Fin V) :
    (independent ρ fun role => independent τ fun token => independent ν fun next =>
      score role token next cases w y) = ∑ p, count cases p (w p) y := by
  have Eρ := independent_isMean fun i => (hρ i).toIsMean
  have Eτ := independent_isMean fun i => (hτ i).toIsMean
  have Eν := independent_isMean fun i => (hν i).toIsMean
  have roles (p' p : Fin L) : independent ρ (fun x => inner (x p') (x p)) = ind (p' = p) := by
    have := mean_inner_bind hρ p' p impulse impulse
    simp only [bind_comm _ impulse, impulse_bind] at this
    rw [this]
    simp [inner, impulse, sum_fin_pick]
  simp only [score_eq, Eν.map_sum, mean_inner_bind hν, Eτ.map_sum, Eτ.mul_left, mean_inner_bind hτ,
    Eρ.map_sum, Eρ.mul_left, roles]
  refine sum_ext fun p => sum_ext fun c => ?_
  rw [sum_single p fun p' e => by simp [e], ind_and]
  simp; grind

end Onps.Analysis
