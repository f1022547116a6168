import Onps.Automata.Bounds
import Onps.Automata.Queries

/-!
# Weighted VPAs can be learned from queries (claim 5.e)

The learner keeps `k` words, and coordinates in them for every row of the context matrix. The errors
of those coordinates form a matrix of rank at most `r - k`. A counterexample leads to an entry of it
that is not zero, and pivoting there adds a word.
-/

namespace Onps.Learning
open Lean.Grind List

variable {K C R I : Type} [Field K]

/-- `k` words, and a way to get any word's coordinates from `k` weights. -/
structure Basis (K C R I : Type) where
  k : Nat
  word : Nat → Nested C R I
  coordinates : (Word C R I → K) → Nested C R I → Nat → K
  cheap : ∀ x, Finds k fun f v => v = coordinates f x

/-- A word's weight in a context, less that of the combination which its coordinates name. -/
def Basis.error (b : Basis K C R I) (f : Word C R I → K) (x : Nested C R I)
    (c : Word C R I × Word C R I) : K :=
  f (c.1 ++ (x.val ++ c.2)) -
    ∑ i ∈ range b.k, b.coordinates f x i * f (c.1 ++ ((b.word i).val ++ c.2))

def Basis.Fits (b : Basis K C R I) (f : Word C R I → K) (r : Nat) : Prop :=
  ∃ d, b.k + d = r ∧ RankAtMost (b.error f) d

def Basis.none : Basis K C R I :=
  ⟨0, fun _ => .empty, fun _ _ _ => 0, fun _ => .answer _ fun _ => rfl⟩

theorem Basis.none_fits {f : Word C R I → K} {r} (nested : OnNestedWords f)
    (rank : RankAtMost (contextHankel f) r) : Basis.none.Fits f r := by
  classical
  refine ⟨r, Nat.zero_add r, RankAtMost.transpose (H := fun c x => Basis.none.error f x c) ?_⟩
  refine rank.transpose.scaled (fun c => if WellMatched (c.1 ++ c.2) then 1 else 0)
    (fun c => if h : WellMatched (c.1 ++ c.2) then ⟨c, h⟩ else ⟨([], []), .empty⟩) id fun c x => ?_
  by_cases h : WellMatched (c.1 ++ c.2)
  · simp only [error, none, range_zero, sum, h, contextHankel, id, dite_true, ite_true]; grind
  · simp only [error, none, range_zero, sum, h, nested _ (mt x.2.insert.1 h), ite_false]; grind

/-- Add the word `x`, whose coordinates are `v` and whose error in the context `c` is `e`. The
basis words weigh `column` there. -/
def Basis.add (b : Basis K C R I) (x : Nested C R I) (c : Word C R I × Word C R I)
    (v column : Nat → K) (e : K) : Basis K C R I :=
  let update (u : Nat → K) (weight : K) (i : Nat) : K :=
    let share := (weight - ∑ j ∈ range b.k, u j * column j) / e
    if i = b.k then share else u i - share * v i
  { k := b.k + 1
    word := fun i => if i = b.k then x else b.word i
    coordinates := fun f y => update (b.coordinates f y) (f (c.1 ++ (y.val ++ c.2)))
    cheap := fun y => (b.cheap y).bind fun u =>
      (Finds.ask (c.1 ++ (y.val ++ c.2))).map (update u) fun _ _ h h' => by rw [h, h'] }

theorem Basis.add_fits {b : Basis K C R I} {f r x c} {column : Nat → K} (fits : b.Fits f r)
    (wrong : b.error f x c ≠ 0)
    (asked : ∀ i ∈ range b.k, column i = f (c.1 ++ ((b.word i).val ++ c.2))) :
    (b.add x c (b.coordinates f x) column (b.error f x c)).Fits f r := by
  obtain ⟨_ | d, total, rank⟩ := fits
  · exact absurd (rank.eq_zero x c) wrong
  refine ⟨d, by simp only [add]; omega, (rank.pivot wrong).block id id fun y c' => ?_⟩
  have known : f (c.1 ++ (y.val ++ c.2)) - ∑ j ∈ range b.k, b.coordinates f y j * column j =
      b.error f y c := congrArg _ (sum_congr fun j hj => by rw [asked j hj])
  have split (share : K) : ∑ i ∈ range b.k,
      (if i = b.k then share else b.coordinates f y i - share * b.coordinates f x i) *
        f (c'.1 ++ ((if i = b.k then x else b.word i).val ++ c'.2)) =
      ∑ i ∈ range b.k, b.coordinates f y i * f (c'.1 ++ ((b.word i).val ++ c'.2)) +
        -share * ∑ i ∈ range b.k, b.coordinates f x i * f (c'.1 ++ ((b.word i).val ++ c'.2)) := by
    rw [mul_sum, ← sum_add]
    refine sum_congr fun i hi => ?_
    have : i ≠ b.k := Nat.ne_of_lt (mem_range.1 hi)
    simp only [if_neg this]; grind
  simp only [id]
  generalize b.error f x c = e at wrong
  rw [error]
  simp only [add, known, sum_range_succ, split, ite_true]
  generalize b.error f y c = e'
  simp only [error]
  grind

/-- The letters, each listed once. -/
structure Letters (C R I : Type) where
  calls : List C
  returns : List R
  internals : List I
  all : Enumerates calls ∧ Enumerates returns ∧ Enumerates internals

variable (A : Letters C R I)

/-- The words whose coordinates are the weights of the machine of claim 5.c. -/
def Basis.rows (b : Basis K C R I) : List (Nested C R I) :=
  .empty :: ((pairs (range b.k) A.internals).map (fun e => (b.word e.1).append (.letter e.2)) ++
    (pairs (pairs (range b.k) (range b.k)) (pairs A.calls A.returns)).map fun e =>
      (b.word e.1.1).append (.wrap e.2.1 (b.word e.1.2) e.2.2))

/-- A basis, with what has been asked about it. -/
structure State (K C R I : Type) extends Basis K C R I where
  row : Nested C R I → Nat → K
  final : Nat → K

structure State.Right (t : State K C R I) (f : Word C R I → K) (r : Nat) : Prop where
  nested : OnNestedWords f
  fits : t.Fits f r
  row : ∀ x ∈ t.rows A, t.row x = t.coordinates f x
  final : ∀ p ∈ range t.k, t.final p = f (t.word p).val

def State.none : State K C R I := ⟨.none, fun _ _ => 0, fun _ => 0⟩

/-- The weight queries that adding the `k`th word takes. -/
def growing (k : Nat) : Nat :=
  k * (4 + k * A.internals.length + k * k * (A.calls.length * A.returns.length))

theorem growing_le {k r} (h : k ≤ r) : growing A k ≤ growing A r :=
  Nat.mul_le_mul h <| Nat.add_le_add (Nat.add_le_add_left (Nat.mul_le_mul_right _ h) _) <|
    Nat.mul_le_mul_right _ (Nat.mul_le_mul h h)

theorem grow (b : Basis K C R I) (x c) : Finds (growing A (b.k + 1)) fun f (t : State K C R I) =>
    t.k = b.k + 1 ∧ t.word b.k = x ∧
      ∀ r, OnNestedWords f → b.Fits f r → b.error f x c ≠ 0 → t.Right A f r := by
  let k := b.k + 1
  let rows := 1 + k * A.internals.length + k * k * (A.calls.length * A.returns.length)
  refine Finds.mono (n := b.k + ((range b.k).length * 1 + (1 + (rows * k + (range k).length * 1))))
    ?_ (by simp only [growing, rows, k, length_range]; grind) fun _ _ h => h
  refine (b.cheap x).bind fun v => ?_
  refine (Finds.each 0 (range b.k) fun i => .ask (c.1 ++ ((b.word i).val ++ c.2))).bind
    fun column => (Finds.ask (c.1 ++ (x.val ++ c.2))).bind fun weight => ?_
  let b' := b.add x c v column (weight - ∑ i ∈ range b.k, v i * column i)
  have count : rows = (b'.rows A).length := by
    simp [Basis.rows, rows, b', Basis.add, k]; omega
  rw [count]
  refine (Finds.each (fun _ => 0) (b'.rows A) b'.cheap).bind fun row => ?_
  refine (Finds.each 0 (range k) fun p => .ask (b'.word p).val).map (fun final => ⟨b', row, final⟩)
    fun f final finals rows hw asked hv =>
      ⟨rfl, if_pos rfl, fun r nested fits wrong => ⟨nested, ?_, rows, finals⟩⟩
  have : weight - ∑ i ∈ range b.k, v i * column i = b.error f x c := by
    rw [hw, hv]; exact congrArg _ (sum_congr fun i hi => by rw [asked i hi])
  show Basis.Fits (b.add _ _ _ _ _) f r
  rw [this, hv]
  exact Basis.add_fits fits wrong asked

open Classical in
noncomputable def State.machine (t : State K C R I) : VPA K C R I Nat (Nat × C) where
  states := range t.k
  stackSymbols := pairs (range t.k) A.calls
  distinct := ⟨nodup_range, nodup_pairs nodup_range A.all.1.1⟩
  initial := t.row .empty
  final := t.final
  internal a p := t.row ((t.word p).append (.letter a))
  call a γ p q := (if (p, a) = γ then 1 else 0) * t.row .empty q
  ret r γ p := t.row ((t.word γ.1).append (.wrap γ.2 (t.word p) r))

/-- The word that a stack stands for. -/
def State.spell (t : State K C R I) (s : List (Nat × C)) : Word C R I :=
  s.foldr (fun γ below => below ++ ((t.word γ.1).val ++ [.call γ.2])) []

omit [Field K] in
theorem State.opens (t : State K C R I) (s v) :
    WellMatched (t.spell s ++ v) ↔ Closes (fun _ _ => True) (s.map (·.2)) v := by
  induction s generalizing v with
  | nil => exact balanced_iff
  | cons γ s ih =>
    simpa [spell, (t.word γ.1).2.closes_append] using ih ((t.word γ.1).val ++ .call γ.2 :: v)

/-- In `n` queries: an entry of the errors that is not zero, if `guess` is not the word's weight. -/
def Blames (t : State K C R I) (n : Nat) (guess : K) (word : Word C R I) : Prop :=
  Finds n fun f (e : Nested C R I × Word C R I × Word C R I) =>
    ∀ r, t.Right A f r → guess ≠ f word → t.error f e.1 e.2 ≠ 0

theorem Blames.nothing {t : State K C R I} {n guess word}
    (h : ∀ f r, t.Right A f r → guess = f word) : Blames A t n guess word :=
  .answer (.empty, [], []) fun f r right ne => absurd (h f r right) ne

/-- Either one of the next configurations is wrong, or the row that leads to them is. -/
theorem Blames.step {t : State K C R I} {n x u w} {guess : Nat → K} (mem : x ∈ t.rows A)
    (next : ∀ q ∈ range t.k, Blames A t n (guess q) (u ++ ((t.word q).val ++ w))) :
    Blames A t (t.k + n) (∑ q ∈ range t.k, t.row x q * guess q) (u ++ (x.val ++ w)) := by
  rw [show t.k + n = (range t.k).length * 1 + n by simp]
  refine (Finds.each 0 (range t.k) fun q => .ask (u ++ ((t.word q).val ++ w))).bind fun seen => ?_
  by_cases h : ∃ q ∈ range t.k, guess q ≠ seen q
  · obtain ⟨q, hq, ne⟩ := h
    exact (next q hq).mono (Nat.le_refl _) fun f e found asked r right _ =>
      found r right (asked q hq ▸ ne)
  · refine .answer (x, u, w) fun f asked r right ne => ?_
    rw [sum_congr (g := fun q => t.coordinates f x q * f (u ++ ((t.word q).val ++ w)))
      fun q hq => by rw [right.row x mem, ← asked q hq, show guess q = seen q by grind]] at ne
    simp only [Basis.error]
    grind

theorem blames_run (t : State K C R I) (w : Word C R I) :
    ∀ s : List (Nat × C), (∀ γ ∈ s, γ.1 ∈ range t.k) → ∀ p ∈ range t.k,
      Blames A t (t.k * w.length) ((t.machine A).run w p s)
        (t.spell s ++ ((t.word p).val ++ w)) := by
  classical
  induction w with
  | nil =>
    intro s _ p hp
    refine .nothing A fun f r right => ?_
    cases s with
    | nil => simpa [VPA.run, State.machine, State.spell] using right.final p hp
    | cons γ s => exact (right.nested _ (by rw [t.opens, (t.word p).2.closes_append]; simp)).symm
  | cons a w ih =>
    intro s stack p hp
    rw [length_cons, Nat.mul_succ, Nat.add_comm]
    match a, s with
    | .internal a, s =>
      have := Blames.step A (x := (t.word p).append (.letter a)) (mem_cons_of_mem _ <|
        mem_append_left _ <| mem_map.2 ⟨(p, a), mem_pairs.2 ⟨hp, A.all.2.2.2 a⟩, rfl⟩) (ih s stack)
      rwa [show ((t.word p).append (.letter a)).val ++ w = (t.word p).val ++ .internal a :: w from
        append_assoc ..] at this
    | .ret r, [] =>
      exact .nothing A fun f _ right =>
        (right.nested _ (by rw [t.opens, (t.word p).2.closes_append]; simp)).symm
    | .ret r, γ :: s =>
      have := Blames.step A (x := (t.word γ.1).append (.wrap γ.2 (t.word p) r))
        (mem_cons_of_mem _ <| mem_append_right _ <| mem_map.2 ⟨((γ.1, p), γ.2, r), mem_pairs.2
          ⟨mem_pairs.2 ⟨stack γ mem_cons_self, hp⟩, mem_pairs.2 ⟨A.all.1.2 _, A.all.2.1.2 r⟩⟩, rfl⟩)
        (ih s fun γ h => stack γ (mem_cons_of_mem _ h))
      rwa [show t.spell s ++ (((t.word γ.1).append (.wrap γ.2 (t.word p) r)).val ++ w) =
        t.spell (γ :: s) ++ ((t.word p).val ++ .ret r :: w) by
          simp [Nested.append, Nested.wrap, State.spell]] at this
    | .call a, s =>
      have := Blames.step A (x := .empty) mem_cons_self
        (ih ((p, a) :: s) (forall_mem_cons.2 ⟨hp, stack⟩))
      have run : (t.machine A).run (.call a :: w) p s =
          ∑ γ ∈ (t.machine A).stackSymbols, (if (p, a) = γ then 1 else 0) *
            ∑ q ∈ range t.k, t.row .empty q * (t.machine A).run w q (γ :: s) :=
        sum_congr fun γ _ => by rw [mul_sum]; exact sum_congr fun _ _ => Semiring.mul_assoc ..
      rw [run, sum_delta (t.machine A).distinct.2 (mem_pairs.2 ⟨hp, A.all.1.2 a⟩)]
      simpa [State.spell, Nested.empty] using this

/-- The learner has no word yet only if the empty word weighs zero. -/
def State.Ready (t : State K C R I) (f : Word C R I → K) (r : Nat) : Prop :=
  t.Right A f r ∧ (t.k = 0 → f [] = 0)

/-- The number of words after the next counterexample. The first adds two: itself and `ε`. -/
def after (k : Nat) : Nat := if k = 0 then 2 else k + 1

theorem refines (t : State K C R I) (w : Word C R I) :
    Finds (t.k * (w.length + 1) + 2 * growing A (after t.k)) fun f (t' : State K C R I) =>
      ∀ r, t.Ready A f r → (t.machine A).weight w ≠ f w → t'.Right A f r ∧ t'.k = after t.k := by
  by_cases none : t.k = 0
  case neg =>
    have blame := Blames.step A (t := t) (x := .empty) (u := []) mem_cons_self
      (blames_run A t w [] nofun)
    refine (Finds.bind blame fun e => (grow A t.toBasis e.1 e.2).mono (Nat.le_refl _) ?_).mono
      (by simp only [after, if_neg none]; grind) fun _ _ h => h
    intro f t' ⟨size, _, grown⟩ found r ⟨right, _⟩ ne
    exact ⟨grown r right.nested right.fits (found r right ne), by simp [after, none, size]⟩
  have zero : (t.machine A).weight w = 0 := by simp [VPA.weight, State.machine, none]
  by_cases matched : WellMatched w
  case neg =>
    exact .answer t fun f r ready ne => absurd (zero.trans (ready.1.nested w matched).symm) ne
  refine (Finds.bind (m := growing A 2) (grow A t.toBasis .empty ([], w)) fun t₁ => ?_).mono
    (by have := growing_le A (show 1 ≤ 2 by omega); simp [after, none]; omega) fun _ _ h => h
  by_cases one : t₁.k = 1
  case neg => exact .answer t fun f h => absurd (by omega) one
  refine (grow A t₁.toBasis ⟨w, matched⟩ ([], [])).mono (by simp [one]) ?_
  intro f t₂ ⟨size, _, second⟩ ⟨_, word, first⟩ r ⟨right, empty⟩ ne
  rw [zero] at ne
  rw [none] at word
  have right := first r right.nested right.fits (by
    simp only [Basis.error, none, range_zero, sum, Nested.empty, nil_append]; grind)
  refine ⟨second r right.nested right.fits ?_, by simp [after, none, size, one]⟩
  simp only [Basis.error, one, range_one, sum, word, Nested.empty, nil_append, append_nil,
    empty none]
  grind

theorem starts : Finds (1 + growing A 1) fun f (t : State K C R I) =>
    ∀ r, OnNestedWords f → RankAtMost (contextHankel f) r → t.Ready A f r := by
  refine (Finds.ask []).bind fun weight => ?_
  by_cases zero : weight = 0
  · exact .answer .none fun f asked r nested rank =>
      ⟨⟨nested, Basis.none_fits nested rank, fun _ _ => rfl, by simp [State.none, Basis.none]⟩,
        fun _ => asked ▸ zero⟩
  refine (grow A .none .empty ([], [])).mono (Nat.le_refl _) ?_
  intro f t ⟨size, _, grown⟩ asked r nested rank
  refine ⟨grown r nested (Basis.none_fits nested rank) ?_, by omega⟩
  simp only [Basis.error, Basis.none, range_zero, sum, Nested.empty, nil_append]
  grind

noncomputable def learner (K : Type) [Field K] : Learner K C R I (State K C R I) :=
  ⟨(starts A).choose, State.machine A, fun t w => (refines A t w).choose⟩

theorem learns {f : Word C R I → K} {r} (m) (nested : OnNestedWords f)
    (rank : RankAtMost (contextHankel f) r) (positive : 1 ≤ r) :
    (learner A K).Within f m r (r * (r * (m + 1) + 2 * growing A r)) (learner A K).start := by
  generalize round : r * (m + 1) + 2 * growing A r = most
  have within (e) : ∀ q (step : Asking _ K (State K C R I)), (step.run f).Ready A f r →
      step.cost f ≤ most → r + 1 < e + after (step.run f).k → 1 ≤ e → e * most ≤ q →
      (learner A K).Within f m e q step := by
    induction e with
    | zero => omega
    | succ e ih =>
      intro q step ready cheap enough _ budget
      rw [Nat.succ_mul] at budget
      refine ⟨by omega, fun w short ne => ?_⟩
      generalize step.run f = t at *
      obtain ⟨cost, next⟩ := (refines A t w).choose_spec f
      obtain ⟨right, size⟩ := next r ready ne
      change ((learner A K).refine t w).cost f ≤ _ at cost
      change (((learner A K).refine t w).run f).k = _ at size
      have : (((learner A K).refine t w).run f).k ≤ r := right.fits.elim fun _ h => Nat.le.intro h.1
      have grows : t.k < after t.k ∧ after (after t.k) = after t.k + 1 := by grind [after]
      have := growing_le A (show after t.k ≤ r by omega)
      have := Nat.mul_le_mul (show t.k ≤ r by omega) (Nat.add_le_add_right short 1)
      exact ih _ _ ⟨right, fun h : (((learner A K).refine t w).run f).k = 0 => by omega⟩
        (by omega) (by rw [size]; omega) (by omega) (by omega)
  obtain ⟨cost, ready⟩ := (starts (K := K) A).choose_spec f
  have := growing_le A positive
  have := Nat.mul_pos positive (Nat.succ_pos m)
  exact within r _ _ (ready r nested rank) (Nat.le_trans cost (by grind)) (by grind [after]) positive
    (Nat.le_refl _)

end Onps.Learning
