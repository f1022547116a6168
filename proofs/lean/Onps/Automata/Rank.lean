import Onps.Automata.Sums

/-!
# The linear algebra of ranks

All of it comes from one step of Gaussian elimination, `RankAtMost.eliminate`.
-/

namespace Onps
open Lean.Grind List

variable {K X Y X' Y' ι κ : Type} [Field K] {H : X → Y → K} {n : Nat}

/-- `g` is a linear combination of the functions `basis i`, for `i` in `l`. -/
def InSpan (l : List ι) (basis : ι → X → K) (g : X → K) : Prop :=
  ∃ c : ι → K, ∀ x, g x = ∑ i ∈ l, c i * basis i x

namespace InSpan
variable {l : List ι} {basis : ι → X → K} {g g' : X → K}

theorem zero (h : ∀ x, g x = 0) : InSpan l basis g :=
  ⟨fun _ => 0, fun x => by rw [h, sum_eq_zero]; grind⟩

theorem of_eq (h : InSpan l basis g) (e : ∀ x, g' x = g x) : InSpan l basis g' := funext e ▸ h

theorem member (distinct : l.Nodup) {i} (hi : i ∈ l) : InSpan l basis (basis i) := by
  classical
  exact ⟨fun j => if i = j then 1 else 0, fun x => (sum_delta (f := (basis · x)) distinct hi).symm⟩

theorem smul (a : K) (h : InSpan l basis g) : InSpan l basis fun x => a * g x := by
  obtain ⟨c, h⟩ := h
  exact ⟨fun i => a * c i, fun x => by simp only [h, mul_sum, Semiring.mul_assoc]⟩

theorem sum {l' : List κ} {g : κ → X → K} (h : ∀ j ∈ l', InSpan l basis (g j)) :
    InSpan l basis fun x => ∑ j ∈ l', g j x := by
  induction l' with
  | nil => exact zero fun _ => rfl
  | cons j l' ih =>
    obtain ⟨c, hc⟩ := h j (by simp)
    obtain ⟨d, hd⟩ := ih (by grind)
    exact ⟨fun i => c i + d i, fun x => by
      simp only [sum_cons, hc, hd, Semiring.right_distrib, sum_add]⟩

/-- A function that respects every linear relation of the basis functions is in their span. -/
theorem of_relations (distinct : l.Nodup)
    (h : ∀ terms : List (K × X), (∀ i ∈ l, ∑ t ∈ terms, t.1 * basis i t.2 = 0) →
      ∑ t ∈ terms, t.1 * g t.2 = 0) : InSpan l basis g := by
  classical
  induction l generalizing g with
  | nil => exact zero fun x => by have := h [(1, x)] (by simp); simp at this; grind
  | cons i l ih =>
    -- Subtract a multiple of `basis i` that leaves a function with the relations of the others.
    obtain ⟨a, ha⟩ : ∃ a : K, ∀ terms : List (K × X),
        (∀ j ∈ l, ∑ t ∈ terms, t.1 * basis j t.2 = 0) →
        ∑ t ∈ terms, t.1 * g t.2 = a * ∑ t ∈ terms, t.1 * basis i t.2 := by
      by_cases free : ∃ s : List (K × X),
          (∀ j ∈ l, ∑ t ∈ s, t.1 * basis j t.2 = 0) ∧ ∑ t ∈ s, t.1 * basis i t.2 ≠ 0
      · obtain ⟨s, hs, ne⟩ := free
        refine ⟨(∑ t ∈ s, t.1 * g t.2) / ∑ t ∈ s, t.1 * basis i t.2, fun terms ht => ?_⟩
        have mix (b : K) (k : X → K) :
            ∑ t ∈ terms ++ s.map (fun t => (b * t.1, t.2)), t.1 * k t.2 =
              ∑ t ∈ terms, t.1 * k t.2 + b * ∑ t ∈ s, t.1 * k t.2 := by
          simp only [sum_append, sum_map, mul_sum, Semiring.mul_assoc]
        have := h (terms ++ s.map fun t =>
          (-(∑ t ∈ terms, t.1 * basis i t.2) / (∑ t ∈ s, t.1 * basis i t.2) * t.1, t.2)) (by
            intro j hj
            rw [mix]
            rcases mem_cons.1 hj with rfl | hj
            · grind
            · rw [hs j hj, ht j hj]; grind)
        rw [mix] at this
        grind
      · refine ⟨0, fun terms ht => ?_⟩
        rw [h terms, Semiring.zero_mul]
        exact forall_mem_cons.2 ⟨Classical.byContradiction fun ne => free ⟨terms, ht, ne⟩, ht⟩
    obtain ⟨c, hc⟩ := ih (g := fun x => g x + -a * basis i x) (by grind) fun terms ht => by
      rw [sum_congr (g := fun t => t.1 * g t.2 + -a * (t.1 * basis i t.2)) (by grind), sum_add,
        ← mul_sum, ha terms ht]
      grind
    refine ⟨fun j => if j = i then a else c j, fun x => ?_⟩
    rw [sum_cons, sum_congr (g := fun j => c j * basis j x) (by grind), ← hc]
    grind

end InSpan

namespace RankAtMost

theorem of_sum (l : List ι) (u : X → ι → K) (v : ι → Y → K)
    (h : ∀ x y, H x y = ∑ i ∈ l, u x i * v i y) : RankAtMost H l.length := by
  have index (f : ι → K) : sum l f = ∑ k ∈ range l.length, (l[k]?.map f).getD 0 := by
    clear h
    induction l with
    | nil => rfl
    | cons i l ih => simp [sum_range_succ', ih]
  refine ⟨fun x k => (l[k]?.map (u x)).getD 0, fun k y => (l[k]?.map (v · y)).getD 0, ?_⟩
  intro x y
  rw [h, index]
  exact sum_congr fun k hk => by simp [mem_range.1 hk]

theorem of_rows (l : List ι) (basis : ι → Y → K) (h : ∀ x, InSpan l basis (H x)) :
    RankAtMost H l.length :=
  of_sum l (fun x => (h x).choose) basis fun x => (h x).choose_spec

theorem transpose (h : RankAtMost H n) : RankAtMost (fun y x => H x y) n := by
  obtain ⟨u, v, h⟩ := h
  exact ⟨fun y i => v i y, fun i x => u x i, fun y x => (h x y).trans (sum_congr (by grind))⟩

theorem of_columns (l : List ι) (basis : ι → X → K) (h : ∀ y, InSpan l basis (H · y)) :
    RankAtMost H l.length :=
  (of_rows (H := fun y x => H x y) l basis h).transpose

/-- Choosing rows and columns, and scaling the rows, does not raise the rank. -/
theorem scaled (h : RankAtMost H n) {G : X' → Y' → K} (a : X' → K) (row : X' → X) (column : Y' → Y)
    (e : ∀ x y, G x y = a x * H (row x) (column y)) : RankAtMost G n := by
  obtain ⟨u, v, h⟩ := h
  exact ⟨fun x i => a x * u (row x) i, fun i y => v i (column y), fun x y => by
    simp only [e, h, mul_sum, Semiring.mul_assoc]⟩

theorem block (h : RankAtMost H n) {G : X' → Y' → K} (row : X' → X) (column : Y' → Y)
    (e : ∀ x y, G x y = H (row x) (column y)) : RankAtMost G n :=
  h.scaled (fun _ => 1) row column (by grind)

theorem eq_zero (h : RankAtMost H 0) (x y) : H x y = 0 := by
  obtain ⟨u, v, h⟩ := h
  exact h x y

/-- If the `n + 1` rows that span a matrix are dependent, `n` suffice. -/
theorem of_dependent {u : X → Nat → K} {v : Nat → Y → K} (c : Nat → K)
    (h : ∀ x y, H x y = ∑ i ∈ range (n + 1), u x i * v i y)
    (relation : ∀ y, ∑ i ∈ range (n + 1), c i * v i y = 0) {k} (hk : k ≤ n) (ne : c k ≠ 0) :
    RankAtMost H n := by
  have mem : k ∈ range (n + 1) := mem_range.2 (by omega)
  have omitted (l : List Nat) (f : Nat → K) (zero : f k = 0) : sum (l.erase k) f = sum l f := by
    induction l with
    | nil => rfl
    | cons i l ih => by_cases i = k <;> simp_all; grind
  have := of_sum (H := H) ((range (n + 1)).erase k) (fun x i => u x i - u x k / c k * c i) v ?_
  · simpa [length_erase_of_mem mem] using this
  intro x y
  rw [omitted _ _ (by grind),
    sum_congr (g := fun i => u x i * v i y + -(u x k / c k) * (c i * v i y)) (by grind),
    sum_add, ← mul_sum, relation, h]
  grind

/-- Operations on the columns that clear a non-zero row lower the rank. -/
theorem eliminate (h : RankAtMost H (n + 1)) {x₀ y₀} (pivot : H x₀ y₀ ≠ 0) (a : Y' → K)
    (p q : Y' → Y) (cleared : ∀ y, H x₀ (p y) + a y * H x₀ (q y) = 0) :
    RankAtMost (fun x y => H x (p y) + a y * H x (q y)) n := by
  obtain ⟨u, v, h⟩ := h
  have factors x y : H x (p y) + a y * H x (q y) =
      ∑ i ∈ range (n + 1), u x i * (v i (p y) + a y * v i (q y)) := by
    rw [h, h, mul_sum, ← sum_add]
    exact sum_congr (by grind)
  obtain ⟨k, hk, ne⟩ : ∃ k, k ≤ n ∧ u x₀ k ≠ 0 := Classical.byContradiction fun none =>
    pivot ((h x₀ y₀).trans (sum_eq_zero fun i hi => by
      have : u x₀ i = 0 := by grind
      grind))
  exact of_dependent (u x₀) factors (fun y => factors x₀ y ▸ cleared y) hk ne

theorem pivot (h : RankAtMost H (n + 1)) {x₀ y₀} (pivot : H x₀ y₀ ≠ 0) :
    RankAtMost (fun x y => H x y + -(H x₀ y / H x₀ y₀) * H x y₀) n :=
  h.eliminate pivot (fun y => -(H x₀ y / H x₀ y₀)) id (fun _ => y₀) (by grind)

/-- A triangular block with no zero on its diagonal has full rank. -/
theorem triangular (h : RankAtMost H n) (l : List ι) (row : ι → X) (column : ι → Y)
    (diagonal : ∀ i ∈ l, H (row i) (column i) ≠ 0)
    (below : l.Pairwise fun i j => H (row j) (column i) = 0) : l.length ≤ n := by
  induction l generalizing H n with
  | nil => simp
  | cons i l ih =>
    have ne := diagonal i (by simp)
    obtain ⟨first, rest⟩ := pairwise_cons.1 below
    cases n with
    | zero => exact absurd (h.eq_zero _ _) ne
    | succ n =>
      refine Nat.succ_le_succ (ih (h.pivot ne) (fun j hj => ?_) (rest.imp_of_mem ?_))
      · have := diagonal j (by simp [hj]); rw [first j hj]; grind
      · intro j k _ hk e; rw [e, first k hk]; grind

/-- An identity block has full rank. -/
theorem identity [DecidableEq ι] (h : RankAtMost H n) {l : List ι} (distinct : l.Nodup)
    (row : ι → X) (column : ι → Y)
    (e : ∀ i ∈ l, ∀ j ∈ l, H (row i) (column j) = if i = j then 1 else 0) : l.length ≤ n :=
  h.triangular l row column (fun i hi => by rw [e i hi i hi]; grind)
    (distinct.imp_of_mem fun hi hj ne => by rw [e _ hj _ hi]; grind)

/-- Some `n` of the rows span all the others. -/
theorem spanning_rows (h : RankAtMost H n) (any : X) :
    ∃ (b : Nat → X) (c : X → Nat → K), ∀ x y, H x y = ∑ i ∈ range n, c x i * H (b i) y := by
  induction n generalizing H with
  | zero => exact ⟨fun _ => any, fun _ _ => 0, h.eq_zero⟩
  | succ n ih =>
    by_cases zero : ∃ x y, H x y ≠ 0
    · obtain ⟨x₀, y₀, ne⟩ := zero
      obtain ⟨b, c, e⟩ := ih (h.pivot ne)
      refine ⟨fun | 0 => x₀ | i + 1 => b i,
        fun | x, 0 => (H x y₀ - ∑ i ∈ range n, c x i * H (b i) y₀) / H x₀ y₀ | x, i + 1 => c x i,
        fun x y => ?_⟩
      have := e x y
      rw [sum_congr (g := fun i =>
        c x i * H (b i) y + -(H x₀ y / H x₀ y₀) * (c x i * H (b i) y₀)) (by grind),
        sum_add, ← mul_sum] at this
      simp only [sum_range_succ']
      grind
    · exact ⟨fun _ => any, fun _ _ => 0, fun x y => by
        rw [sum_eq_zero (by grind)]
        exact Classical.byContradiction fun ne => zero ⟨x, y, ne⟩⟩

theorem hasRank (h : RankAtMost H n) : ∃ r, HasRank H r := by
  induction n using Nat.strongRecOn with
  | ind n ih =>
    by_cases less : ∃ k, k < n ∧ RankAtMost H k
    · obtain ⟨k, lt, hk⟩ := less
      exact ih k lt hk
    · exact ⟨n, h, by grind⟩

end RankAtMost

/-- As many spanning rows as the rank are independent. -/
theorem HasRank.independent (h : HasRank H n) {u : X → Nat → K} {v : Nat → Y → K}
    (spans : ∀ x y, H x y = ∑ i ∈ range n, u x i * v i y) {c d : Nat → K}
    (e : ∀ y, ∑ i ∈ range n, c i * v i y = ∑ i ∈ range n, d i * v i y) {k} (hk : k < n) :
    c k = d k := by
  obtain _ | n := n
  · omega
  refine Classical.byContradiction fun ne => Nat.not_succ_le_self n (h.2 n ?_)
  refine .of_dependent (fun i => c i - d i) spans (fun y => ?_) (Nat.le_of_lt_succ hk) (by grind)
  rw [sum_congr (g := fun i => c i * v i y + -1 * (d i * v i y)) (by grind), sum_add, ← mul_sum, e]
  grind

end Onps
