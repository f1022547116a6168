import Onps.Automata.Bounds

/-! # Machines from ranks (claims 5.c and 5.d) -/

namespace Onps
open Lean.Grind List

variable {K C R I : Type} [Field K] {f : Word C R I → K} {calls : List C} {n : Nat}

/-- The states are words whose rows span the context matrix. A call pushes itself and the state,
and starts again from the empty word. So a configuration spells a word, and its weight on any
suffix is that of this word followed by the suffix. -/
theorem realise_context (finite : Enumerates calls) (nested : OnNestedWords f)
    (rank : RankAtMost (contextHankel f) n) : HasVPAWith f n (n * calls.length) := by
  classical
  obtain ⟨b, c, spans⟩ := rank.spanning_rows .empty
  have expand (u v) (w : Nested C R I) :
      ∑ q ∈ range n, c w q * f (u ++ ((b q).val ++ v)) = f (u ++ (w.val ++ v)) := by
    by_cases h : WellMatched (u ++ v)
    · exact (spans w ⟨(u, v), h⟩).symm
    · have zero (w : Nested C R I) := nested _ (mt w.2.insert.1 h)
      rw [zero, sum_eq_zero fun q _ => by rw [zero, Semiring.mul_zero]]
  let A : VPA K C R I Nat (Nat × C) := {
    states := range n
    stackSymbols := pairs (range n) calls
    distinct := ⟨nodup_range, nodup_pairs nodup_range finite.1⟩
    initial := c .empty
    final := fun p => f (b p).val
    internal := fun a p => c ((b p).append (.letter a))
    call := fun a γ p q => (if (p, a) = γ then 1 else 0) * c .empty q
    ret := fun r γ p => c ((b γ.1).append (.wrap γ.2 (b p) r)) }
  let spell (s : List (Nat × C)) : Word C R I :=
    s.foldr (fun γ below => below ++ ((b γ.1).val ++ [.call γ.2])) []
  have opens (s v) : WellMatched (spell s ++ v) ↔ Closes (fun _ _ => True) (s.map (·.2)) v := by
    induction s generalizing v with
    | nil => exact balanced_iff
    | cons γ s ih =>
      have := ih ((b γ.1).val ++ .call γ.2 :: v)
      simpa [spell, (b γ.1).2.closes_append] using this
  have runs (w) : ∀ s, ∀ p ∈ range n, A.run w p s = f (spell s ++ ((b p).val ++ w)) := by
    induction w with
    | nil =>
      intro s p _
      cases s with
      | nil => simp [VPA.run, A, spell]
      | cons γ s => exact (nested _ (by rw [opens, (b p).2.closes_append]; simp)).symm
    | cons a w ih =>
      intro s p hp
      have next (s) (x : Nested C R I) :
          ∑ q ∈ range n, c x q * A.run w q s = f (spell s ++ (x.val ++ w)) :=
        (sum_congr fun q hq => by rw [ih s q hq]).trans (expand _ _ _)
      match a, s with
      | .internal a, s => exact (next _ _).trans (by simp [Nested.append, Nested.letter])
      | .ret r, [] => exact (nested _ (by rw [opens, (b p).2.closes_append]; simp)).symm
      | .ret r, γ :: s => exact (next _ _).trans (by simp [Nested.append, Nested.wrap, spell])
      | .call a, s =>
        calc A.run (.call a :: w) p s
          _ = ∑ γ ∈ A.stackSymbols, (if (p, a) = γ then 1 else 0) *
              ∑ q ∈ range n, c .empty q * A.run w q (γ :: s) :=
            sum_congr fun γ _ => by rw [mul_sum]; exact sum_congr fun _ _ => Semiring.mul_assoc ..
          _ = _ := by
            rw [sum_delta A.distinct.2 (mem_pairs.2 ⟨hp, finite.2 a⟩), next]
            simp [spell, Nested.empty]
  refine ⟨_, _, A, length_range, by simp [A], funext fun w => ?_⟩
  exact (sum_congr fun q hq => by rw [runs w [] q hq]; rfl).trans (expand [] w .empty)

/-- The states are a basis of the nested matrix's rows, and `ρ w` is the action of `w` on them.
If that is faithful, then `ρ (c w r)` is linear in `ρ w`. A call pushes its source and its target,
so that the return can apply any such linear map. -/
theorem realise_faithful (finite : Enumerates calls) (nested : OnNestedWords f)
    (rank : HasRank (nestedHankel f) n) (faithful : ActsFaithfully f) : HasVPA f n := by
  classical
  obtain ⟨b, c, spans⟩ := rank.1.spanning_rows .empty
  let ρ (w : Nested C R I) (p q : Nat) := c ((b p).append w) q
  have acts (w v : Nested C R I) (p) : f ((b p).val ++ (w.val ++ v.val)) =
      ∑ q ∈ range n, ρ w p q * f ((b q).val ++ v.val) := by
    simpa [nestedHankel, Nested.append, ρ] using spans ((b p).append w) v
  have unique {x y : Nat → K} (e : ∀ v : Nested C R I,
      ∑ q ∈ range n, x q * f ((b q).val ++ v.val) = ∑ q ∈ range n, y q * f ((b q).val ++ v.val))
      {q} (hq : q ∈ range n) : x q = y q := rank.independent spans e (mem_range.1 hq)
  have ρ_empty (p) (hp : p ∈ range n) (q) (hq : q ∈ range n) :
      ρ .empty p q = if p = q then 1 else 0 :=
    unique (y := fun q => if p = q then 1 else 0)
      (fun v => by rw [← acts, sum_delta nodup_range hp]; rfl) hq
  have ρ_append (u w : Nested C R I) (p q) (hq : q ∈ range n) :
      ρ (u.append w) p q = ∑ k ∈ range n, ρ u p k * ρ w k q := by
    refine unique (y := fun q => ∑ k ∈ range n, ρ u p k * ρ w k q) (fun v => ?_) hq
    rw [← acts, ← sum_assoc]
    simp only [← acts]
    simpa [Nested.append] using acts u (w.append v) p
  have linear (a r p q) : ∃ Φ : Nat × Nat → K, q ∈ range n → ∀ w,
      ρ (.wrap a w r) p q = ∑ e ∈ pairs (range n) (range n), Φ e * ρ w e.1 e.2 := by
    by_cases hq : q ∈ range n
    case neg => exact ⟨fun _ => 0, fun h => absurd h hq⟩
    suffices InSpan (pairs (range n) (range n)) (fun e w => ρ w e.1 e.2)
      fun w => ρ (.wrap a w r) p q from this.imp fun _ h _ => h
    refine .of_relations (nodup_pairs nodup_range nodup_range) fun terms relation => ?_
    have on_basis (k) (hk : k ∈ range n) (v : Nested C R I) :
        ∑ t ∈ terms, t.1 * f ((b k).val ++ (t.2.val ++ v.val)) = 0 := by
      simp only [acts]
      rw [sum_assoc]
      exact sum_eq_zero fun j hj => by
        rw [relation (k, j) (mem_pairs.2 ⟨hk, hj⟩), Semiring.zero_mul]
    have everywhere := faithful terms fun u v => by
      have (w : Nested C R I) : f (u.val ++ (w.val ++ v.val)) =
          ∑ k ∈ range n, f ((b k).val ++ (w.val ++ v.val)) * c u k :=
        (spans u (w.append v)).trans (sum_congr fun _ _ => CommSemiring.mul_comm ..)
      simp only [this]
      rw [sum_assoc]
      exact sum_eq_zero fun k hk => by rw [on_basis k hk, Semiring.zero_mul]
    refine unique (x := fun q => ∑ t ∈ terms, t.1 * ρ (.wrap a t.2 r) p q) (y := fun _ => 0)
      (fun v => ?_) hq
    rw [← sum_assoc, sum_eq_zero (l := range n) fun _ _ => Semiring.zero_mul _]
    simp only [← acts]
    refine .trans (sum_congr fun t _ => ?_) (everywhere ⟨((b p).val ++ [.call a], .ret r :: v.val),
      by simpa using (b p).2.append (.nest (c := a) (r := r) trivial .empty v.2)⟩)
    simp [contextHankel, Nested.wrap]
  let A : VPA K C R I Nat ((C × Nat) × Nat) := {
    states := range n
    stackSymbols := pairs (pairs calls (range n)) (range n)
    distinct := ⟨nodup_range, nodup_pairs (nodup_pairs finite.1 nodup_range) nodup_range⟩
    initial := c .empty
    final := fun p => f (b p).val
    internal := fun a => ρ (.letter a)
    call := fun a γ p q => (if (a, p) = γ.1 then 1 else 0) * if γ.2 = q then 1 else 0
    ret := fun r γ j q => (linear γ.1.1 r γ.1.2 q).choose (γ.2, j) }
  have compose {u w : Nested C R I} (hu : A.IsMatrix u.val (ρ u)) (hw : A.IsMatrix w.val (ρ w)) :
      A.IsMatrix (u.append w).val (ρ (u.append w)) := fun p hp v s => by
    rw [show (u.append w).val ++ v = u.val ++ (w.val ++ v) from append_assoc .., hu p hp,
      sum_congr fun k hk => congrArg _ (hw k hk v s), sum_assoc]
    exact sum_congr fun q hq => by rw [ρ_append u w p q hq]
  have wrap (a r) {w : Nested C R I} (hw : A.IsMatrix w.val (ρ w)) :
      A.IsMatrix (Nested.wrap a w r).val (ρ (.wrap a w r)) := fun p hp v s =>
    calc A.run ((Nested.wrap a w r).val ++ v) p s
      _ = ∑ x ∈ pairs calls (range n), (if (a, p) = x then 1 else 0) * ∑ i ∈ range n,
          ∑ q ∈ range n, (if i = q then 1 else 0) *
            A.run (w.val ++ .ret r :: v) q ((x, i) :: s) := by
        simp [Nested.wrap, VPA.run, A, sum_pairs, mul_sum, Semiring.mul_assoc]
      _ = ∑ e ∈ pairs (range n) (range n), ρ w e.1 e.2 *
          ∑ q ∈ range n, (linear a r p q).choose e * A.run v q s := by
        rw [sum_delta (nodup_pairs finite.1 nodup_range) (mem_pairs.2 ⟨finite.2 a, hp⟩), sum_pairs]
        exact sum_congr fun i hi => by rw [sum_delta nodup_range hi, hw i hi]; rfl
      _ = _ := by
        rw [sum_assoc]
        exact sum_congr fun q hq => congrArg (· * _) <|
          (sum_congr fun _ _ => CommSemiring.mul_comm ..).trans
            ((linear a r p q).choose_spec hq w).symm
  have matrix (w) (h : WellMatched w) : A.IsMatrix w (ρ ⟨w, h⟩) := by
    induction h with
    | empty =>
      exact fun p hp v s => (sum_delta (f := fun q => A.run v q s) nodup_range hp).symm.trans
        (sum_congr fun q hq => congrArg (· * _) (ρ_empty p hp q hq).symm)
    | internal a h ih => exact compose (u := .letter a) (w := ⟨_, h⟩) (fun _ _ _ _ => rfl) ih
    | @nest a r u v _ hu hv inner outer =>
      simpa [Nested.append, Nested.wrap] using
        compose (w := ⟨v, hv⟩) (wrap a r (w := ⟨u, hu⟩) inner) outer
  refine ⟨_, _, _, A, length_range, rfl, funext fun w => ?_⟩
  by_cases h : WellMatched w
  · refine (sum_congr fun p hp => congrArg _ ?_).trans (spans .empty ⟨w, h⟩).symm
    have run := matrix w h p hp [] []
    have act := acts ⟨w, h⟩ .empty p
    simp only [Nested.empty, append_nil] at run act
    exact run.trans act.symm
  · rw [nested w h, A.onNestedWords w h]

end Onps
