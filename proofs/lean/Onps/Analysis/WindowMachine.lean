import Onps.Analysis.Sums

/-! # An additive model of a window is a small weighted automaton

A run waits, picks one token as slot `p`, guesses the answer `y`, and counts down to it. -/

namespace Onps.Analysis.WindowMachine
variable {K : Type} [OrderedField K] {L V : Nat}

inductive State (V : Nat)
  | wait
  /-- `k` more tokens of the window are to come, and then `y`. -/
  | expect (k : Nat) (y : Fin V)
  | done

/-- `table k t y` is the weight of `y` when the token `t` has `k` more after it in the window. -/
noncomputable def machine (L : Nat) (table : Nat → Fin V → Fin V → K) :
    WFA K (Fin V) (State V) where
  states := .wait :: .done :: (List.range L).flatMap fun k => (List.finRange V).map (.expect k)
  initial | .wait => 1 | _ => 0
  final | .done => 1 | _ => 0
  move
    | .wait, _, .wait => 1
    | .wait, t, .expect k y => table k t y
    | .expect (k + 1) y, _, .expect k' y' => ind (k' = k) * ind (y' = y)
    | .expect 0 y, t, .done => ind (y = t)
    | _, _, _ => 0

variable (table : Nat → Fin V → Fin V → K)

theorem size : (machine L table).states.length = L * V + 2 := by
  simp [machine, List.map_const']

private theorem sum_states (f : State V → K) : sum (machine L table).states f =
    f .wait + (f .done + ∑ k ∈ List.range L, ∑ y, f (.expect k y)) := by
  simp [machine, sum_flatMap, sum_map]

private theorem from_done (w : List (Fin V)) :
    (machine L table).weightFrom .done w = ind (w = []) := by
  cases w <;> simp only [WFA.weightFrom, sum_states] <;> simp [machine]

private theorem from_expect (w : List (Fin V)) (y z : Fin V) {k : Nat} (hk : k < L) :
    (machine L table).weightFrom (.expect k y) (w ++ [z]) = ind (k = w.length) * ind (y = z) := by
  induction w generalizing k with
  | nil => cases k <;> simp only [List.nil_append, WFA.weightFrom, sum_states] <;> simp [machine]
  | cons t w ih =>
    simp only [List.cons_append, WFA.weightFrom, sum_states, from_done]
    cases k with
    | zero => simp [machine]
    | succ k =>
      have := ih (k := k) (by omega)
      generalize (machine L table).weightFrom = f at this
      simp [machine, Lean.Grind.Semiring.mul_assoc, ← mul_sum, sum_fin_pick,
        sum_pick List.nodup_range, this, show k < L by omega]

private theorem from_wait_cons (t z : Fin V) (w : List (Fin V)) :
    (machine L table).weightFrom .wait (t :: (w ++ [z])) =
      (machine L table).weightFrom .wait (w ++ [z]) + ind (w.length < L) * table w.length t z := by
  have := sum_pick (List.nodup_range (n := L)) w.length (table · t z)
  rw [List.mem_range] at this
  rw [WFA.weightFrom, sum_states, ← this]
  congr 1
  · exact one_mul _
  · rw [show (machine L table).move .wait t .done = 0 from rfl, zero_mul, zero_add]
    refine sum_congr fun k hk => ?_
    simp only [from_expect table w _ z (List.mem_range.1 hk)]
    rw [sum_single z fun y e => by simp [e]]
    simp [machine]; grind

private theorem from_wait (z : Fin V) {n : Nat} (hn : n ≤ L) (w : Fin n → Fin V) :
    (machine L table).weightFrom .wait (List.ofFn w ++ [z]) = ∑ p, table (n - 1 - p) (w p) z := by
  induction n with
  | zero => simp only [List.ofFn_zero, List.nil_append, WFA.weightFrom, sum_states]; simp [machine]
  | succ n ih =>
    rw [List.ofFn_succ, List.cons_append, from_wait_cons, ih (by omega), sum_fin_succ]
    simp [show n < L by omega, Nat.sub_sub, Nat.add_comm 1]
    grind

theorem weight (history : List (Fin V)) (w : Window L V) (y : Fin V) :
    (machine L table).weight (history ++ List.ofFn w ++ [y]) = ∑ p, table (L - 1 - p) (w p) y := by
  have start (u : List (Fin V)) :
      (machine L table).weight u = (machine L table).weightFrom .wait u := by
    rw [WFA.weight, sum_states]; simp [machine]
  rw [start]
  induction history with
  | nil => exact from_wait table y (Nat.le_refl L) w
  | cons t history ih =>
    rw [List.cons_append, List.cons_append, from_wait_cons, ih]
    simp [show ¬history.length + L < L by omega]

theorem exists_machine (c : Fin L → Fin V → Fin V → K) :
    ∃ (State : Type) (M : WFA K (Fin V) State), M.states.length = L * V + 2 ∧
      ∀ (history : List (Fin V)) (w : Window L V) y,
        M.weight (history ++ List.ofFn w ++ [y]) = ∑ p, c p (w p) y := by
  refine ⟨_, machine L fun k t y => ∑ p, ind (p.val = L - 1 - k) * c p t y, size _, fun _ w y => ?_⟩
  rw [weight]
  refine sum_ext fun p => ?_
  simp only [show L - 1 - (L - 1 - p) = p by omega, Fin.val_inj, sum_fin_pick]

end Onps.Analysis.WindowMachine
