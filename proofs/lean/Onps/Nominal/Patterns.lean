import Onps.Nominal.Combinations
import Onps.Nominal.Orders

/-!
# The leading pattern of a function on an orbit-finite set

Over a list `S` of names, the pattern of an element is its orbit and the places of its names in `S`.
A name outside `S` has the last place. A function that depends only on the names in `S` is a
function of patterns, and is led by the greatest at which it is not zero. Spreading `S` out within a
longer list, in the same order, moves that pattern and keeps it the greatest.
-/

namespace Onps
open Lean.Grind (Field)
open List

variable {K X : Type} [Field K] [NominalSet X] {representatives : List X} {d : Nat} {S T : List Nat}

/-- An element, as a renamed representative whose names are among the first `d`. -/
structure Point (representatives : List X) (d : Nat) where
  base : X
  mem : base ∈ representatives
  first : names base ⊆ range d
  g : Permutation

/-- Renamings that fix the names in `S` do not change the function. -/
def Supports (S : List Nat) (φ : X → K) : Prop :=
  ∀ g : Permutation, (∀ a ∈ S, g a = a) → ∀ x, φ (rename g x) = φ x

namespace Point
variable (p q : Point representatives d)

def val : X := rename p.g p.base

def move (g : Permutation) : Point representatives d := { p with g := p.g.andThen g }

theorem val_move (g) : (p.move g).val = rename g p.val := rename_andThen.symm

open Classical in
noncomputable def orbit : Nat := representatives.idxOf p.base

def place (S : List Nat) (i : Nat) : Nat := S.idxOf (p.g i)

noncomputable def pattern (S : List Nat) : List Nat := p.orbit :: (range d).map (p.place S)

theorem orbit_le : p.orbit ≤ representatives.length := by
  classical exact idxOf_le_length

theorem pattern_mem :
    p.pattern S ∈ tuples (range (representatives.length + S.length + 1)) (d + 1) := by
  have := p.orbit_le
  have place i : p.place S i ≤ S.length := idxOf_le_length
  refine mem_tuples.2 ⟨by simp [pattern], forall_mem_cons.2 ⟨?_, forall_mem_map.2 fun i _ => ?_⟩⟩ <;>
    grind

variable {p q} {φ : X → K}

omit [Field K] in
theorem same_value (supports : Supports S φ) (same : p.pattern S = q.pattern S) :
    φ p.val = φ q.val := by
  obtain ⟨orbit, places⟩ := cons.inj same
  replace places := map_inj_left.1 places
  have base : p.base = q.base := by classical exact eq_of_idxOf_eq p.mem orbit
  have inside (i) (hi : i ∈ range d) : p.g i ∈ S ∨ q.g i ∈ S → p.g i = q.g i :=
    (·.elim (eq_of_idxOf_eq · (places i hi)) fun h => (eq_of_idxOf_eq h (places i hi).symm).symm)
  let h (a : Nat) := if a ∈ S then a else q.g (p.g.inverse.to () a)
  have fixes (a) (mem : a ∈ S) : h a = a := if_pos mem
  have sends (i) (hi : i ∈ range d) : h (p.g i) = q.g i := by
    by_cases mem : p.g i ∈ S
    · rw [fixes _ mem, inside i hi (.inl mem)]
    · simp [h, mem]
  obtain ⟨g, e⟩ := Permutation.extend (S ++ (range d).map p.g) h (by
    simp only [mem_append, mem_map]
    rintro a (ha | ⟨i, hi, rfl⟩) b (hb | ⟨j, hj, rfl⟩)
    · rw [fixes a ha, fixes b hb]; exact id
    · rw [fixes a ha, sends j hj]; exact fun e => e.trans (inside j hj (.inr (e ▸ ha))).symm
    · rw [fixes b hb, sends i hi]; exact fun e => (inside i hi (.inr (e ▸ hb))).trans e
    · simp [sends i hi, sends j hj])
  rw [← supports g (fun a ha => (e a (mem_append_left _ ha)).trans (fixes a ha)), val, val,
    rename_andThen, ← base]
  exact congrArg φ <| rename_congr fun i hi =>
    (e _ (mem_append_right _ (mem_map_of_mem (p.first hi)))).trans (sends i (p.first hi))

/-- No greater pattern than that of `p` has a value other than zero, and that of `p` has. -/
def Leads (p : Point representatives d) (S : List Nat) (φ : X → K) : Prop :=
  φ p.val ≠ 0 ∧ ∀ q : Point representatives d, φ q.val ≠ 0 → q.pattern S ≤ p.pattern S

/-- An increasing map takes the places of `S` into those of `T`, and the one pattern to the other. -/
def Divides (p : Point representatives d) (S : List Nat) (q : Point representatives d)
    (T : List Nat) : Prop :=
  p.orbit = q.orbit ∧ ∃ σ : Nat → Nat, (∀ a b, a < b → σ a < σ b) ∧ σ S.length = T.length ∧
    ∀ i ∈ range d, σ (p.place S i) = q.place T i

theorem Divides.leads (divides : p.Divides S q T) (distinct : T.Nodup) (supports : Supports S φ)
    (leads : p.Leads S φ) :
    ∃ g : Permutation, (∀ a ∈ S, g a ∈ T) ∧ q.Leads T fun x => φ (rename g.inverse x) := by
  obtain ⟨orbit, σ, increasing, last, places⟩ := divides
  have injective {a b} (e : σ a = σ b) : a = b := by
    have := increasing a b; have := increasing b a; omega
  have fits {a} (mem : a ∈ S) : σ (S.idxOf a) < T.length :=
    last ▸ increasing _ _ (idxOf_lt_length_of_mem mem)
  have index {a} (mem : a ∈ S) : T.idxOf (T.getD (σ (S.idxOf a)) 0) = σ (S.idxOf a) := by
    simp [fits mem, distinct.idxOf_getElem]
  obtain ⟨g, e⟩ := Permutation.extend S (fun a => T.getD (σ (S.idxOf a)) 0) fun a ha b hb same =>
    eq_of_idxOf_eq ha (injective ((index ha).symm.trans (same ▸ index hb)))
  replace index {a} (mem : a ∈ S) : T.idxOf (g a) = σ (S.idxOf a) := e a mem ▸ index mem
  have into (a) (mem : a ∈ S) : g a ∈ T := idxOf_lt_length_iff.1 (index mem ▸ fits mem)
  refine ⟨g, into, ?_, fun k ne => ?_⟩
  · have back (i) (hi : i ∈ range d) : (q.move g.inverse).place S i = p.place S i := by
      have place : σ (S.idxOf (p.g i)) = T.idxOf (q.g i) := places i hi
      show S.idxOf (g.inverse.to () (q.g i)) = S.idxOf (p.g i)
      by_cases mem : p.g i ∈ S
      · rw [← eq_of_idxOf_eq (into _ mem) ((index mem).trans place), Permutation.inverse_apply]
      by_cases mem' : g.inverse.to () (q.g i) ∈ S
      · exact injective (by rw [← index mem', place, Permutation.apply_inverse])
      · rw [idxOf_eq_length mem, idxOf_eq_length mem']
    have same : (q.move g.inverse).pattern S = p.pattern S :=
      cons_eq_cons.2 ⟨orbit.symm, map_congr_left back⟩
    simpa only [← val_move, same_value supports same] using leads.1
  · have below := cons_le_cons_iff.1 (leads.2 (k.move g.inverse) (by rwa [val_move]))
    refine cons_le_cons_iff.2 (orbit ▸ below.imp_right (·.imp_right ?_))
    refine map_le_map increasing places fun i => ?_
    show T.idxOf (k.g i) ≤ σ (S.idxOf (g.inverse.to () (k.g i)))
    by_cases mem : g.inverse.to () (k.g i) ∈ S
    · rw [← index mem, Permutation.apply_inverse]; exact Nat.le_refl _
    · rw [idxOf_eq_length mem, last]; exact idxOf_le_length

/-- In any sequence of patterns, one divides others that come as late as one likes. -/
theorem exists_divides (p : Nat → Point representatives d) (S : Nat → List Nat) :
    ∃ m, ∀ late, ∃ n, late ≤ n ∧ (p m).Divides (S m) (p n) (S n) := by
  -- The marks of each are its places, and the two ends of its list.
  let marks : List (Nat → Nat) :=
    (fun _ => 0) :: (fun n => (S n).length) :: (range d).map fun i n => (p n).place (S n) i
  obtain ⟨s, grows, rising⟩ := dickson <|
    (fun n => (p n).orbit) :: (fun n => representatives.length - (p n).orbit) ::
    (pairs marks marks).flatMap fun m : (Nat → Nat) × (Nat → Nat) =>
      [fun n => m.2 n - m.1 n, fun n => if m.1 n ≤ m.2 n then 1 else 0]
  simp only [forall_mem_cons, forall_mem_flatMap, Prod.forall, mem_pairs] at rising
  obtain ⟨up, down, gaps⟩ := rising
  refine ⟨s 0, fun late => ⟨s late, grows _, ?_, ?_⟩⟩
  · have := up 0 late (Nat.zero_le _)
    have := down 0 late (Nat.zero_le _)
    have := (p (s late)).orbit_le
    simp only at *
    omega
  obtain ⟨σ, increasing, moves⟩ := exists_stretch marks (· (s 0)) (· (s late))
    (fun i hi => (gaps _ i ⟨mem_cons_self, hi⟩).1 0 late (Nat.zero_le _)) fun i hi j hj le => by
      have gap := (gaps i j ⟨hi, hj⟩).1 0 late (Nat.zero_le _)
      have sign := (gaps i j ⟨hi, hj⟩).2.1 0 late (Nat.zero_le _)
      simp only [if_pos le] at gap sign
      split at sign <;> omega
  simp only [marks, forall_mem_cons, forall_mem_map] at moves
  exact ⟨σ, increasing, moves.2⟩

end Point

end Onps
