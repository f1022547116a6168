import Onps.Automata.Bounds

/-! # The functions that refute claim 5.a, and those that attain the bounds of 5.b -/

namespace Onps
open Lean.Grind List

variable {K I : Type} [Field K]

/-- The machine that follows a partial function on the states below `n`, from 0 to `stop`. -/
def walk (next : I → Nat → Option Nat) (stop : Nat) : Word Empty Empty I → Nat → K
  | [], p => if p = stop then 1 else 0
  | .internal a :: w, p => ((next a p).map (walk next stop w)).getD 0

theorem walk_hasVPA {next : I → Nat → Option Nat} {n} (stop) (pos : 0 < n)
    (closed : ∀ a p q, p < n → next a p = some q → q < n) :
    HasVPA (fun w => (walk next stop w 0 : K)) n := by
  let D : Deterministic (fun w p (s : List Empty) => if s = [] then (walk next stop w p : K) else 0)
      (fun p _ => p < n) := {
    internal := fun a p => ((next a p).map (1, ·)).getD (0, 0)
    call := nofun, ret := nofun, on_end := nofun, on_empty := nofun
    on_call := nofun, on_ret := nofun
    on_internal := fun a w p s h => by
      have := closed a p
      cases e : next a p <;> simp [walk, e] <;> grind }
  simpa using D.hasVPA (states := range n) (stack := []) ⟨nodup_range, nodup_nil⟩
    (fun p s h => ⟨mem_range.2 h, nofun⟩) pos

/-! ## `aaa` -/

theorem threeLetters_rank : HasRank (nestedHankel (threeLetters K)) 4 := by
  refine ⟨⟨fun u i => if u.val.length = i then 1 else 0,
    fun i v => if i + v.val.length = 3 then 1 else 0, fun u v => ?_⟩, fun n h => ?_⟩
  · by_cases short : u.val.length < 4
    · rw [sum_delta nodup_range (mem_range.2 short)]; simp [nestedHankel, threeLetters]
    · rw [sum_eq_zero (by grind)]; simp [nestedHankel, threeLetters]; omega
  · refine h.identity (nodup_range (n := 4)) (fun i => .internals (replicate i ()))
      (fun j => .internals (replicate (3 - j) ())) fun i hi j hj => ?_
    simp [nestedHankel, threeLetters, Nested.internals]; grind

/-! ## `k!` -/

section
attribute [local instance] Semiring.natCast

def pile (k : Nat) : Word Unit Unit Empty := replicate k (.call ()) ++ replicate k (.ret ())

theorem pile_wellMatched (k) : WellMatched (pile k) := by
  induction k with
  | zero => exact .empty
  | succ k ih =>
    rw [pile, replicate_succ, replicate_succ' (n := k), cons_append, ← append_assoc]
    exact .nest trivial ih .empty

theorem factorials_pile (k) : factorials K (pile k) = (factorial k : K) := by
  have : (k + k) / 2 = k := by omega
  simp [factorials, pile, this]

theorem factorials_nested : OnNestedWords (factorials K) := fun _ h =>
  if_neg fun e => h (by rw [e]; exact pile_wellMatched _)

theorem factorials_append {u v} (hu : WellMatched u) (hv : WellMatched v) (nu : u ≠ [])
    (nv : v ≠ []) :
    factorials K (u ++ v) = 0 := by
  have both {w : Word Unit Unit Empty} (h : WellMatched w) (ne : w ≠ []) :
      .call () ∈ w ∧ .ret () ∈ w := by
    cases h with
    | empty => contradiction
    | internal a => exact a.elim
    | nest => simp
  have sorted (k) : (pile k).Pairwise fun a b => ¬ (a = .ret () ∧ b = .call ()) := by
    simp [pile, pairwise_append, pairwise_replicate]
  refine if_neg fun e => ?_
  have := sorted ((u ++ v).length / 2)
  rw [pile, ← e, pairwise_append] at this
  exact this.2.2 _ (both hu nu).2 _ (both hv nv).1 ⟨rfl, rfl⟩

theorem factorials_rank : HasRank (nestedHankel (factorials K)) 2 := by
  have one : factorials K [] = 1 := (factorials_pile 0).trans Semiring.natCast_one
  refine ⟨.of_sum [true, false]
    (fun u i => if u.val = [] then (if i then 1 else 0) else if i then 0 else factorials K u.val)
    (fun i v => if i then factorials K v.val else if v.val = [] then 1 else 0) fun u v => ?_,
    fun n h => ?_⟩
  · have := factorials_append (K := K) u.2 v.2
    by_cases hu : u.val = [] <;> by_cases hv : v.val = [] <;> simp [nestedHankel, hu, hv] <;> grind
  · let word (k : Nat) : Nested Unit Unit Empty := ⟨pile k, pile_wellMatched k⟩
    have : factorials K (pile 1) = 1 := (factorials_pile 1).trans Semiring.natCast_one
    have := factorials_append (K := K) (word 1).2 (word 1).2 nofun nofun
    have : pile 0 = [] := rfl
    refine h.triangular [0, 1] word (fun k => word (1 - k)) ?_ ?_ <;>
      simp_all [nestedHankel, word] <;> grind

/-- Subtracting `j + d + 1` times column `j` from the next clears the first row of `(i + j + d)!`,
and leaves the same matrix for `d + 1`, with its rows scaled. So no rank is enough. -/
theorem factorial_matrix [IsCharP K 0] (n d : Nat) :
    ¬ RankAtMost (fun i j : Nat => (factorial (i + j + d) : K)) n := by
  have cast_ne (k : Nat) (pos : 0 < k) : (k : K) ≠ 0 := fun e => by
    have := (IsCharP.natCast_eq_zero_iff (α := K) 0 k).1 e
    omega
  have ne (k) : (factorial k : K) ≠ 0 := cast_ne _ (by induction k <;> simp_all [factorial])
  have succ (k) : (factorial (k + 1) : K) = ((k : K) + 1) * (factorial k : K) := by
    rw [factorial, Semiring.natCast_mul, Semiring.natCast_succ]
  induction n generalizing d with
  | zero => exact fun h => ne _ (h.eq_zero 0 0)
  | succ n ih =>
    intro h
    have less := h.eliminate (x₀ := 0) (y₀ := 0) (ne _) (fun j : Nat => -(((j + d : Nat) : K) + 1))
      (· + 1) id fun j => by
        simp only [id, Nat.zero_add]
        rw [show j + 1 + d = j + d + 1 by omega, succ]; grind
    refine ih (d + 1) (less.scaled (fun i : Nat => ((i + 1 : Nat) : K)⁻¹) (· + 1) id fun i j => ?_)
    have := cast_ne (i + 1) (by omega)
    simp only [id]
    rw [show i + 1 + (j + 1) + d = (i + j + (d + 1)) + 1 by omega,
      show i + 1 + j + d = i + j + (d + 1) by omega, succ]
    generalize (factorial (i + j + (d + 1)) : K) = x
    simp only [Semiring.natCast_add, Semiring.natCast_one] at this ⊢
    grind

theorem factorials_no_machine [IsCharP K 0] (n) : ¬ HasVPA (factorials K) n := fun h =>
  factorial_matrix _ 0 <| h.context_rank.block (fun i => ⟨pile i, pile_wellMatched i⟩)
    (fun j => ⟨(replicate j (.call ()), replicate j (.ret ())), pile_wellMatched j⟩) fun i j => by
      rw [← factorials_pile]
      simp only [contextHankel, pile, append_assoc, replicate_append_replicate]
      rw [← append_assoc, replicate_append_replicate, Nat.add_comm j i]; rfl

end

/-! ## The shift machine -/

/-- `true` turns a cycle of `n` states, and `false` keeps state 0 alone. -/
def shift (n : Nat) : Bool → Nat → Option Nat
  | true, p => some (if p + 1 = n then 0 else p + 1)
  | false, p => if p = 0 then some 0 else none

theorem walk_turns {n k p} (w) (hp : p < n) (hk : k ≤ n) :
    (walk (shift n) 0 (replicate k (.internal true) ++ w) p : K) =
      walk (shift n) 0 w (if p + k < n then p + k else p + k - n) := by
  induction k generalizing p with
  | zero => simp [hp]
  | succ k ih =>
    simp only [replicate_succ, cons_append, walk, shift, Option.map_some, Option.getD_some]
    rw [ih (by grind) (by omega)]
    congr 1; grind

theorem bounds_attained (n) : ∃ f : Word Empty Empty Bool → K,
    HasVPA f n ∧ HasRank (nestedHankel f) n ∧ HasRank (contextHankel f) (n ^ 2) := by
  by_cases pos : n = 0
  · have : HasVPA (fun _ : Word Empty Empty Bool => (0 : K)) 0 := ⟨0, Empty, Empty,
      ⟨[], [], by simp, nofun, nofun, fun _ => nofun, nofun, nofun⟩, rfl, rfl, rfl⟩
    exact pos ▸ ⟨_, this, ⟨this.nested_rank, by simp⟩, this.context_rank, by simp⟩
  have machine := walk_hasVPA (K := K) (next := shift n) (n := n) 0 (by omega)
    (by intro a; cases a <;> simp [shift] <;> grind)
  let turns (k : Nat) : Nested Empty Empty Bool :=
    ⟨replicate k (.internal true), wellMatched_of_no_brackets _⟩
  have home (i j) (hi : i < n) (hj : j < n) (w) :
      (walk (shift n) 0 ((turns i).val ++ ((turns (n - j)).val ++ w)) 0 : K) =
        walk (shift n) 0 w (if i < j then i + (n - j) else i - j) := by
    rw [walk_turns _ (by omega) (by omega), walk_turns _ (by grind) (by omega)]
    congr 1; grind
  have entry (i j) (hi : i < n) (hj : j < n) :
      (walk (shift n) 0 ((turns i).val ++ (turns (n - j)).val) 0 : K) = if i = j then 1 else 0 := by
    rw [← append_nil (turns (n - j)).val, home i j hi hj, walk]; grind
  refine ⟨_, machine, ⟨machine.nested_rank, fun r h => ?_⟩, machine.context_rank, fun r h => ?_⟩
  · simpa using h.identity (nodup_range (n := n)) turns (fun j => turns (n - j))
      fun i hi j hj => entry i j (mem_range.1 hi) (mem_range.1 hj)
  · -- The row of `(i, j)` is a word whose matrix has one entry, from state `i` to state `j`.
    have := h.identity (nodup_pairs (nodup_range (n := n)) (nodup_range (n := n)))
      (fun e => (turns (n - e.1)).append ((Nested.letter false).append (turns e.2)))
      (fun e => (turns e.1).context (turns (n - e.2))) fun (i, j) he (k, l) he' => by
        simp only [mem_pairs, mem_range] at he he'
        simp only [contextHankel, Nested.context, Nested.append, Nested.letter, append_assoc]
        rw [home k i he'.1 he.1]
        have := entry j l he.2 he'.2
        simp only [cons_append, nil_append, walk, shift]
        grind
    simpa [Nat.pow_two] using this

end Onps
