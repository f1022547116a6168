import Onps.Automata.Rank
import Onps.Automata.Words

/-! # The ranks of a machine with `n` states (claim 5.b), and machines from deterministic steps -/

namespace Onps
open Lean.Grind List

variable {K C R I Q Γ : Type} [Field K]

namespace VPA
variable (A : VPA K C R I Q Γ)

/-- `M` is the matrix of the word `w`: reading `w` multiplies by it, whatever the stack. -/
def IsMatrix (w : Word C R I) (M : Q → Q → K) : Prop :=
  ∀ p ∈ A.states, ∀ v s, A.run (w ++ v) p s = ∑ q ∈ A.states, M p q * A.run v q s

theorem exists_matrix {w} (h : WellMatched w) : ∃ M, A.IsMatrix w M := by
  suffices ∀ p ∈ A.states, InSpan A.states (fun q (x : _ × _) => A.run x.1 q x.2)
      fun x => A.run (w ++ x.1) p x.2 by
    classical
    exact ⟨fun p => if hp : p ∈ A.states then (this p hp).choose else fun _ => 0,
      fun p hp v s => by simpa [hp] using (this p hp).choose_spec (v, s)⟩
  induction h with
  | empty => exact fun p hp => .member A.distinct.1 hp
  | internal a _ ih => exact fun p _ => .sum fun q hq => .smul _ (ih q hq)
  | @nest c r u v _ _ _ inner outer =>
    refine fun p _ => .sum fun γ _ => .sum fun q hq => .smul _ ?_
    obtain ⟨M, hM⟩ := inner q hq
    refine .of_eq ?_ fun x => by simpa [run] using hM (.ret r :: (v ++ x.1), γ :: x.2)
    exact .sum fun _ _ => .smul _ (.sum fun q hq => .smul _ (outer q hq))

theorem nested_rank : RankAtMost (nestedHankel A.weight) A.states.length := by
  refine .of_rows _ (fun q v => A.run v.val q []) fun u => .sum fun p hp => .smul _ ?_
  obtain ⟨M, hM⟩ := A.exists_matrix u.2
  exact ⟨M p, fun v => hM p hp _ _⟩

/-- In any context, the weight of a well-matched word is linear in the entries of its matrix. -/
theorem context_rank : RankAtMost (contextHankel A.weight) (A.states.length ^ 2) := by
  let entry (e : Q × Q) (w : Nested C R I) := (A.exists_matrix w.2).choose e.1 e.2
  have linear (u v : Word C R I) : ∀ s, ∀ p ∈ A.states,
      InSpan (pairs A.states A.states) entry fun w => A.run (u ++ (w.val ++ v)) p s := by
    induction u with
    | nil =>
      intro s p hp
      refine .of_eq (.sum (l' := A.states) fun q hq => .smul (A.run v q s)
        (.member (nodup_pairs A.distinct.1 A.distinct.1) (i := (p, q)) (by simp [*]))) fun w => ?_
      rw [nil_append, (A.exists_matrix w.2).choose_spec p hp]
      exact sum_congr fun _ _ => CommSemiring.mul_comm _ _
    | cons a u ih =>
      intro s p _
      match a, s with
      | .internal _, _ | .ret _, _ :: _ => exact .sum fun q hq => .smul _ (ih _ q hq)
      | .call _, _ => exact .sum fun _ _ => .sum fun q hq => .smul _ (ih _ q hq)
      | .ret _, [] => exact .zero fun _ => rfl
  rw [Nat.pow_two, ← length_pairs]
  exact .of_columns _ entry fun c => .sum fun p hp => .smul _ (linear _ _ _ p hp)

theorem onNestedWords : OnNestedWords A.weight := by
  have (w : Word C R I) : ∀ p (s : List Γ) (t : List C), s.length = t.length →
      ¬ Closes (fun _ _ => True) t w → A.run w p s = 0 := by
    have zero {l : List Q} {a b : Q → K} (h : ∀ q, b q = 0) : ∑ q ∈ l, a q * b q = 0 :=
      sum_eq_zero fun q _ => by rw [h, Semiring.mul_zero]
    induction w with
    | nil => intro p s t; cases s <;> cases t <;> simp [run]
    | cons a w ih =>
      intro p s t same open_
      match a, s, t with
      | .internal _, s, t => exact zero fun q => ih q s t same open_
      | .call c, s, t => exact sum_eq_zero fun γ _ => zero fun q => ih q _ (c :: t) (by simpa) open_
      | .ret _, [], _ => rfl
      | .ret _, _ :: s, _ :: t =>
        exact zero fun q => ih q s t (by simpa using same) (by simpa using open_)
  exact fun w h => sum_eq_zero fun q _ => by
    rw [this w q [] [] rfl (mt balanced_iff.2 h), Semiring.mul_zero]

end VPA

variable {f : Word C R I → K} {n : Nat}

theorem HasVPA.nested_rank : HasVPA f n → RankAtMost (nestedHankel f) n
  | ⟨_, _, _, A, size, _, e⟩ => size ▸ e ▸ A.nested_rank

theorem HasVPA.context_rank : HasVPA f n → RankAtMost (contextHankel f) (n ^ 2)
  | ⟨_, _, _, A, size, _, e⟩ => size ▸ e ▸ A.context_rank

theorem HasVPA.onNestedWords : HasVPA f n → OnNestedWords f
  | ⟨_, _, _, A, _, _, e⟩ => e ▸ A.onNestedWords

theorem HasWFA.flat_rank {f : List I → K} : HasWFA f n → RankAtMost (flatHankel f) n
  | ⟨_, machine, e⟩ => machine.nested_rank.block .internals .internals fun u v => by
    simp [flatHankel, nestedHankel, Nested.internals, ← e]

/-- `value` is the run of a deterministic machine from the configurations that are `sound`: each
symbol has weight zero, or one weight and one next configuration, which is sound again. -/
structure Deterministic (value : Word C R I → Q → List Γ → K) (sound : Q → List Γ → Prop) where
  internal : I → Q → K × Q
  call : C → Q → K × Q × Γ
  ret : R → Γ → Q → K × Q
  on_end : ∀ p γ s, value [] p (γ :: s) = 0
  on_empty : ∀ r w p, value (.ret r :: w) p [] = 0
  on_internal : ∀ a w p s, sound p s → let (x, q) := internal a p
    value (.internal a :: w) p s = x * value w q s ∧ (x ≠ 0 → sound q s)
  on_call : ∀ c w p s, sound p s → let (x, q, γ) := call c p
    value (.call c :: w) p s = x * value w q (γ :: s) ∧ (x ≠ 0 → sound q (γ :: s))
  on_ret : ∀ r w p γ s, sound p (γ :: s) → let (x, q) := ret r γ p
    value (.ret r :: w) p (γ :: s) = x * value w q s ∧ (x ≠ 0 → sound q s)

theorem Deterministic.hasVPA {value : Word C R I → Q → List Γ → K} {sound}
    (D : Deterministic value sound) {states : List Q} {stack : List Γ}
    (distinct : states.Nodup ∧ stack.Nodup)
    (covers : ∀ p s, sound p s → p ∈ states ∧ ∀ γ ∈ s, γ ∈ stack) {start} (h : sound start []) :
    HasVPA (fun w => value w start []) states.length := by
  classical
  let to (move : K × Q) (q : Q) : K := if move.2 = q then move.1 else 0
  let A : VPA K C R I Q Γ := {
    states, stackSymbols := stack, distinct
    initial := to (1, start)
    final := fun q => value [] q []
    internal := fun a p => to (D.internal a p)
    call := fun c γ p => let (x, q, pushed) := D.call c p; to (if pushed = γ then x else 0, q)
    ret := fun r γ p => to (D.ret r γ p) }
  have only (w) (ih : ∀ q s, sound q s → A.run w q s = value w q s) (move : K × Q) (s)
      (h : move.1 ≠ 0 → sound move.2 s) :
      ∑ q ∈ states, to move q * A.run w q s = move.1 * value w move.2 s := by
    by_cases zero : move.1 = 0
    · rw [sum_eq_zero] <;> grind
    · rw [sum_single distinct.1 move.2 (covers _ _ (h zero)).1, ih _ _ (h zero)] <;> grind
  have runs (w) : ∀ p s, sound p s → A.run w p s = value w p s := by
    induction w with
    | nil => intro p s _; cases s; rfl; exact (D.on_end ..).symm
    | cons a w ih =>
      intro p s h
      match a, s with
      | .internal a, s =>
        obtain ⟨e, next⟩ := D.on_internal a w p s h
        exact e ▸ only w ih _ s next
      | .ret r, [] => exact (D.on_empty ..).symm
      | .ret r, γ :: s =>
        obtain ⟨e, next⟩ := D.on_ret r w p γ s h
        exact e ▸ only w ih _ s next
      | .call c, s =>
        obtain ⟨e, next⟩ := D.on_call c w p s h
        rw [e, VPA.run, sum_congr fun γ _ => only w ih _ (γ :: s) (by grind)]
        by_cases zero : (D.call c p).1 = 0
        · rw [sum_eq_zero] <;> grind
        · rw [sum_single distinct.2 (D.call c p).2.2 ((covers _ _ (next zero)).2 _ (by simp))]
            <;> grind
  refine ⟨_, Q, Γ, A, rfl, rfl, funext fun w => ?_⟩
  exact (only w (runs w) (1, start) [] fun _ => h).trans (Semiring.one_mul _)

end Onps
