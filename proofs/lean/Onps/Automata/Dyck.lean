import Onps.Automata.Bounds

/-! # The Dyck languages (claims 5.1 to 5.3) -/

namespace Onps
open Lean.Grind List

variable {K C R I X Y ι : Type} [Field K] {m : Nat}

theorem indicator_eq (p : Prop) [Decidable p] : (indicator p : K) = if p then 1 else 0 := by
  by_cases p <;> simp [indicator, *]

theorem closes_returns (s b : List C) : Closes Eq s (b.map .ret : Word C C I) ↔ s = b := by
  induction b generalizing s <;> cases s <;> simp_all

theorem dyck_entry (a b : List (Fin m)) :
    dyck K m I (a.map .call ++ b.reverse.map .ret) = if a = b then 1 else 0 := by
  simp only [dyck, balanced_iff, closes_calls, closes_returns, append_nil, reverse_inj,
    indicator_eq]

theorem dyck_rank_ge {n} (h : RankAtMost (flatHankel (dyck K m I)) n) {l : List (List (Fin m))}
    (distinct : l.Nodup) : l.length ≤ n :=
  h.identity distinct (·.map .call) (·.reverse.map .ret) fun a _ b _ => dyck_entry a b

theorem dyck_infinite_rank (n) (pos : 1 ≤ m) :
    ¬ RankAtMost (flatHankel (dyck K m I)) n := fun h => by
  have := dyck_rank_ge h (l := (range (n + 1)).map (replicate · ⟨0, pos⟩))
    (nodup_map nodup_range (by simp))
  simp at this; omega

theorem dyckMachine_weight : (dyckMachine K m I).weight = dyck K m I := by
  have runs (w s) : (dyckMachine K m I).run w () s = indicator (Closes Eq s w) := by
    have states : (dyckMachine K m I).states = [()] := rfl
    induction w generalizing s with
    | nil => cases s <;> simp [VPA.run, indicator, dyckMachine]
    | cons a w ih =>
      match a, s with
      | .internal a, s => simp only [VPA.run, states, sum_cons, ih]; simp [dyckMachine]; grind
      | .ret r, [] => simp [VPA.run, indicator]
      | .ret r, c :: s =>
        simp only [VPA.run, states, sum_cons, ih]; simp [dyckMachine, indicator]; grind
      | .call c, s =>
        simp only [VPA.run, states, sum_cons, sum_nil, ih, Semiring.add_zero]
        exact sum_delta (nodup_finRange m) (mem_finRange c)
  funext w
  show 1 * (dyckMachine K m I).run w () [] + 0 = _
  rw [runs, dyck, balanced_iff]
  grind

/-- The stacks of height at most `d`. -/
def stacks (m d : Nat) : List (List (Fin m)) := (range (d + 1)).flatMap (tuples (finRange m))

theorem mem_stacks {d s} : s ∈ stacks m d ↔ s.length ≤ d := by
  simp [stacks, mem_tuples]; omega

theorem nodup_stacks {d} : (stacks m d).Nodup :=
  pairwise_flatMap.2 ⟨fun k _ => nodup_tuples (nodup_finRange m) k,
    nodup_range.imp (by simp only [mem_tuples]; grind)⟩

theorem length_stacks {d} : (stacks m d).length = ∑ j ∈ range (d + 1), m ^ j := by
  simp only [stacks, length_flatMap_sum, length_tuples, length_finRange]

/-- The stack that a prefix leaves, unless the run dies. -/
theorem closes_prefix (u : Word C C I) (s : List C) :
    (∀ v, ¬ Closes Eq s (u ++ v)) ∨
    ∃ t, t.length ≤ s.length + u.length ∧ ∀ v, Closes Eq s (u ++ v) ↔ Closes Eq t v := by
  induction u generalizing s with
  | nil => exact .inr ⟨s, by simp⟩
  | cons a u ih =>
    match a, s with
    | .internal a, s => have := ih s; simp only [cons_append, Closes]; grind
    | .call c, s => have := ih (c :: s); simp only [cons_append, Closes]; grind
    | .ret r, [] => simp
    | .ret r, c :: s => have := ih s; simp only [cons_append, Closes]; grind

/-- The same for runs that also die above the height `d`. -/
theorem closes_prefix_within (d) (u : Word C C I) (s : List C) (low : s.length ≤ d) :
    let Within (s : List C) (w : Word C C I) := s.length + depth w ≤ d ∧ Closes Eq s w
    (∀ v, ¬ Within s (u ++ v)) ∨ ∃ t, t.length ≤ d ∧ ∀ v, Within s (u ++ v) ↔ Within t v := by
  intro Within
  induction u generalizing s with
  | nil => exact .inr ⟨s, low, by simp⟩
  | cons a u ih =>
    match a, s with
    | .internal a, s => simpa only [Within, cons_append, Closes, depth] using ih s low
    | .call c, s =>
      have e v : Within s (.call c :: u ++ v) ↔ Within (c :: s) (u ++ v) := by
        simp [Within, depth]; omega
      simp only [e]
      by_cases room : s.length < d
      · exact ih (c :: s) room
      · exact .inl fun v h => by have := h.1; simp at this; omega
    | .ret r, [] => simp [Within]
    | .ret r, c :: s =>
      by_cases fit : c = r
      · have e v : Within (c :: s) (.ret r :: u ++ v) ↔ Within s (u ++ v) := by
          simp [Within, depth, fit] at low ⊢; omega
        simpa only [e] using ih s (Nat.le_of_succ_le low)
      · simp [Within, fit]

theorem depth_calls_returns (a : List C) (b : List R) :
    depth (a.map .call ++ b.map .ret : Word C R I) = a.length := by
  induction a with
  | nil => induction b <;> simp_all [depth]
  | cons c a ih => simp [depth, ih]

theorem dyck_cut_rank (d) :
    HasRank (flatHankel fun w => if depth w ≤ d then dyck K m I w else 0) (stacks m d).length := by
  refine ⟨.of_rows _ (fun t v => indicator (t.length + depth v ≤ d ∧ Closes Eq t v)) fun u => ?_,
    fun n h => h.identity nodup_stacks (·.map .call) (·.reverse.map .ret) fun a ha b _ => ?_⟩
  · obtain dead | ⟨t, low, same⟩ := closes_prefix_within d u [] (by simp)
    · exact .zero fun v => by
        have := dead v; simp [flatHankel, dyck, indicator, balanced_iff] at this ⊢; grind
    · exact (InSpan.member nodup_stacks (mem_stacks.2 low)).of_eq fun v => by
        have := same v
        simp only [length_nil, Nat.zero_add] at this
        rw [← this, ← balanced_iff]
        by_cases low : depth (u ++ v) ≤ d <;> simp only [flatHankel, low, true_and, false_and]
        · rfl
        · exact (if_neg id).symm
  · simp only [flatHankel, depth_calls_returns, mem_stacks.1 ha, dyck_entry, if_true]

theorem dyck_block_rank (d) :
    HasRank (fun u v : { w : List _ // w.length ≤ d } => flatHankel (dyck K m I) u.val v.val)
      (stacks m d).length := by
  refine ⟨.of_rows _ (fun t v => indicator (Closes Eq t v.val)) fun u => ?_, fun n h =>
    h.identity nodup_stacks (fun a => ⟨(a.take d).map .call, by simp; omega⟩)
      (fun b => ⟨(b.take d).reverse.map .ret, by simp; omega⟩) fun a ha b hb => ?_⟩
  · obtain dead | ⟨t, low, same⟩ := closes_prefix u.val []
    · exact .zero fun v => by simp [flatHankel, dyck, indicator, balanced_iff, dead]
    · exact (InSpan.member nodup_stacks (mem_stacks (s := t).2 (by grind))).of_eq fun v => by
        simp only [flatHankel, dyck, balanced_iff, same]
  · simp only [flatHankel, take_of_length_le (mem_stacks.1 ha),
      take_of_length_le (mem_stacks.1 hb), dyck_entry]

theorem dyck_faithful : ActsFaithfully (dyck K m I) := by
  intro terms h c
  have zero := h .empty .empty
  simp only [Nested.empty, nil_append, append_nil] at zero
  -- A well-matched word that closes any stack at all has brackets that fit.
  have fitting {w : Word (Fin m) (Fin m) I} (hw : WellMatched w) :
      ∀ s v, Closes Eq s (w ++ v) → Balanced Eq w := by
    induction hw with
    | empty => exact fun _ _ _ => .empty
    | internal a _ ih => exact fun s v h => .internal a (ih s v h)
    | nest _ _ _ inner outer =>
      intro s v h
      simp only [cons_append, append_assoc, Closes] at h
      have hu := inner _ _ h
      obtain ⟨fit, rest⟩ := hu.closes_append.1 h
      exact .nest fit hu (outer _ _ rest)
  have splits (w : Nested _ _ I) :
      contextHankel (dyck K m I) w c = dyck K m I w.val * dyck K m I (c.val.1 ++ c.val.2) := by
    have : Balanced Eq (c.val.1 ++ (w.val ++ c.val.2)) → Balanced Eq w.val := fun h => by
      obtain dead | ⟨t, _, same⟩ := closes_prefix c.val.1 []
      · exact absurd (balanced_iff.1 h) (dead _)
      · exact fitting w.2 _ _ ((same _).1 (balanced_iff.1 h))
    have := @Balanced.insert _ _ _ Eq c.val.1 c.val.2 w.val
    simp only [contextHankel, dyck, indicator]
    grind
  simp only [splits, ← Semiring.mul_assoc, ← sum_mul, zero, Semiring.zero_mul]

theorem window_accuracy [LE K] [LT K] [Std.IsLinearOrder K] [Std.LawfulOrderLT K] [OrderedRing K]
    {q : Fin m → K} (mass : sum (finRange m) q ≤ 1) :
    ∑ i ∈ finRange m, 1 / OfNat.ofNat m * q i ≤ 1 / OfNat.ofNat m := by
  have : (0 : K) ≤ 1 / OfNat.ofNat m := by
    rw [Field.div_eq_mul_inv, Semiring.one_mul, Field.IsOrdered.inv_nonneg_iff]
    exact OrderedRing.ofNat_nonneg m
  simpa only [← mul_sum, Semiring.mul_one] using OrderedRing.mul_le_mul_of_nonneg_left mass this

theorem stack_predicts (L) (i j : Fin m) :
    let history : Word (Fin m) (Fin m) Unit := .call i :: replicate L (.internal ())
    Balanced Eq (history ++ [.ret j]) ↔ (openCalls history).head? = some j := by
  induction L with
  | zero => simp [balanced_iff, openCalls]
  | succ L ih => simpa [balanced_iff, openCalls, replicate_succ] using ih

end Onps
