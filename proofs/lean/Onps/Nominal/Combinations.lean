import Onps.Nominal.Sets

/-! # Linear combinations of infinitely many rows, and sums with finitely many terms -/

namespace Onps
open Lean.Grind List

variable {K X Y ι : Type} [Field K]

namespace Combination
variable {H : X → Y → K} {P P' : X → Prop} {φ ψ : Y → K}

theorem zero (h : ∀ y, φ y = 0) : Combination H P φ := ⟨[], nofun, h⟩

theorem row {x} (h : P x) : Combination H P (H x) :=
  ⟨[(1, x)], by simpa, fun _ => by simp; grind⟩

theorem of_eq (h : Combination H P φ) (e : ∀ y, ψ y = φ y) : Combination H P ψ := funext e ▸ h

theorem mono (h : Combination H P φ) (more : ∀ x, P x → P' x) : Combination H P' φ :=
  h.imp fun _ h => ⟨fun t ht => more _ (h.1 t ht), h.2⟩

/-- Add a multiple of another combination. -/
theorem add (h : Combination H P φ) (a : K) (h' : Combination H P ψ) :
    Combination H P fun y => φ y + a * ψ y := by
  obtain ⟨terms, all, e⟩ := h
  obtain ⟨terms', all', e'⟩ := h'
  exact ⟨terms ++ terms'.map fun t => (a * t.1, t.2),
    forall_mem_append.2 ⟨all, forall_mem_map.2 all'⟩,
    fun y => by simp only [e, e', sum_append, sum_map, mul_sum, Semiring.mul_assoc]⟩

theorem sum {l : List ι} {a : ι → K} {φ : ι → Y → K} (h : ∀ i ∈ l, Combination H P (φ i)) :
    Combination H P fun y => ∑ i ∈ l, a i * φ i y := by
  induction l with
  | nil => exact zero fun _ => rfl
  | cons i l ih =>
    obtain ⟨first, rest⟩ := forall_mem_cons.1 h
    exact ((ih rest).add (a i) first).of_eq fun _ => Semiring.add_comm ..

end Combination

theorem total_eq {f : X → K} {l : List X} (distinct : l.Nodup) (covers : ∀ x, f x ≠ 0 → x ∈ l) :
    total f = sum l f := by
  classical
  have spread {l : List X} (h : l.Nodup ∧ ∀ x, f x ≠ 0 → x ∈ l) (x) :
      f x = ∑ y ∈ l, if x = y then f x else 0 := by
    by_cases mem : x ∈ l
    · rw [sum_single h.1 x mem] <;> grind
    · rw [sum_eq_zero] <;> grind
  have finite : ∃ l : List X, l.Nodup ∧ ∀ x, f x ≠ 0 → x ∈ l := ⟨l, distinct, covers⟩
  rw [total, dif_pos finite, sum_congr fun x _ => spread ⟨distinct, covers⟩ x, sum_comm]
  exact sum_congr fun y _ =>
    (sum_congr (by clear spread; grind)).trans (spread finite.choose_spec y).symm

theorem total_rename [NominalSet X] (g) (f : X → K) : (total fun x => f (rename g x)) = total f := by
  have move (g) {f : X → K} {l : List X} (h : l.Nodup ∧ ∀ x, f (rename g x) ≠ 0 → x ∈ l) :
      (l.map (rename g)).Nodup ∧ ∀ x, f x ≠ 0 → x ∈ l.map (rename g) :=
    ⟨nodup_map h.1 fun _ _ => rename_inj.1,
      fun x ne => mem_map.2 ⟨rename g.inverse x, h.2 _ (by simpa), rename_inverse⟩⟩
  by_cases finite : ∃ l : List X, l.Nodup ∧ ∀ x, f (rename g x) ≠ 0 → x ∈ l
  · obtain ⟨l, h⟩ := finite
    rw [total_eq h.1 h.2, total_eq (move g h).1 (move g h).2, sum_map]
  · rw [total, total, dif_neg finite, dif_neg]
    exact fun ⟨l, h⟩ => finite ⟨_, move g.inverse (l := l) (by simpa using h)⟩

/-- Weights that vanish outside finitely many names make each sum a finite one. -/
theorem Small.total_eq [NominalSet X] (small : Small X) {weight : X → K} {S : List Nat}
    (within : ∀ x, weight x ≠ 0 → names x ⊆ S) :
    ∃ l : List X, ∀ h : X → K, (total fun x => weight x * h x) = ∑ x ∈ l, weight x * h x := by
  obtain ⟨all, covers⟩ := small.over S
  obtain ⟨l, distinct, _, mem⟩ := exists_nodup all
  exact ⟨l, fun h => Onps.total_eq distinct fun x ne => (mem x).2 (covers x (within x (by grind)))⟩

theorem total_at [NominalSet X] (small : Small X) {weight : X → K} {S : List Nat}
    (within : ∀ x, weight x ≠ 0 → names x ⊆ S) (y : Y) (h : Y × X → K) :
    (total fun t : Y × X => indicator (t.1 = y) * weight t.2 * h t) =
      total fun x => weight x * h (y, x) := by
  obtain ⟨all, covers⟩ := small.over S
  obtain ⟨l, distinct, _, mem⟩ := exists_nodup all
  replace covers x ne := (mem x).2 (covers x (within x ne))
  rw [total_eq distinct fun x ne => covers x (by grind),
    total_eq (l := l.map (y, ·)) (nodup_map distinct (by simp)), sum_map]
  · exact sum_congr (by grind [indicator])
  · intro t ne
    obtain ⟨rfl, nonzero⟩ : t.1 = y ∧ weight t.2 ≠ 0 := by grind [indicator]
    exact mem_map_of_mem (covers _ nonzero)

/-- The coefficient of `x`, with like terms collected. -/
noncomputable def coefficient (terms : List (K × X)) (x : X) : K :=
  ∑ t ∈ terms, t.1 * indicator (t.2 = x)

variable {terms : List (K × X)}

theorem mem_of_coefficient {x} (ne : coefficient terms x ≠ 0) : ∃ t ∈ terms, t.2 = x :=
  Classical.byContradiction fun none => ne (sum_eq_zero (by grind [indicator]))

theorem sum_coefficient {l : List X} (distinct : l.Nodup) (covers : ∀ t ∈ terms, t.2 ∈ l)
    (h : X → K) : ∑ x ∈ l, coefficient terms x * h x = ∑ t ∈ terms, t.1 * h t.2 := by
  simp only [coefficient]
  rw [← sum_assoc]
  exact sum_congr fun t ht => by rw [sum_single distinct t.2 (covers t ht)] <;> grind [indicator]

theorem total_coefficient (h : X → K) :
    (total fun x => coefficient terms x * h x) = ∑ t ∈ terms, t.1 * h t.2 := by
  obtain ⟨l, distinct, _, mem⟩ := exists_nodup (terms.map (·.2))
  rw [total_eq distinct fun x ne => (mem x).2 (mem_map.2 (mem_of_coefficient (by grind)))]
  exact sum_coefficient distinct (fun t ht => (mem _).2 (mem_map_of_mem ht)) h

theorem coefficient_rename [NominalSet X] (g x) :
    coefficient (terms.map fun t => (t.1, rename g t.2)) (rename g x) = coefficient terms x := by
  simp only [coefficient, sum_map, rename_inj]

end Onps
