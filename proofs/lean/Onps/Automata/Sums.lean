import Onps.Definitions.Machines

/-! # Finite sums, and lists of pairs and tuples -/

namespace Onps
open Lean.Grind List Semiring

variable {K ι κ : Type} [CommSemiring K] {l : List ι} {f g : ι → K}

@[simp] theorem sum_nil : sum [] f = 0 := rfl
@[simp] theorem sum_cons {i} : sum (i :: l) f = f i + sum l f := rfl

theorem sum_congr (h : ∀ i ∈ l, f i = g i) : sum l f = sum l g := by
  induction l <;> simp_all

theorem sum_eq_zero (h : ∀ i ∈ l, f i = 0) : sum l f = 0 := by
  induction l <;> simp_all <;> grind

theorem sum_add : ∑ i ∈ l, (f i + g i) = sum l f + sum l g := by
  induction l <;> simp [*] <;> grind

theorem mul_sum (a : K) : a * sum l f = ∑ i ∈ l, a * f i := by
  induction l <;> simp [mul_zero, left_distrib, *]

theorem sum_mul (a : K) : sum l f * a = ∑ i ∈ l, f i * a := by
  induction l <;> simp [zero_mul, right_distrib, *]

theorem sum_append {l'} : sum (l ++ l') f = sum l f + sum l' f := by
  induction l <;> simp [*] <;> grind

theorem sum_map {l : List κ} {h : κ → ι} : sum (l.map h) f = ∑ i ∈ l, f (h i) := by
  induction l <;> simp_all

theorem sum_flatMap {l : List κ} {h : κ → List ι} : sum (l.flatMap h) f = ∑ i ∈ l, sum (h i) f := by
  induction l <;> simp_all [sum_append]

theorem sum_comm {l' : List κ} {f : ι → κ → K} :
    ∑ i ∈ l, ∑ j ∈ l', f i j = ∑ j ∈ l', ∑ i ∈ l, f i j := by
  induction l with
  | nil => exact (sum_eq_zero fun _ _ => rfl).symm
  | cons i l ih => simp [sum_add, ih]

/-- Matrix products are associative. -/
theorem sum_assoc {l' : List κ} {a : ι → K} {b : ι → κ → K} {c : κ → K} :
    ∑ i ∈ l, a i * ∑ j ∈ l', b i j * c j = ∑ j ∈ l', (∑ i ∈ l, a i * b i j) * c j := by
  simp only [mul_sum, sum_mul, Semiring.mul_assoc]
  exact sum_comm

theorem sum_single (distinct : l.Nodup) (i) (hi : i ∈ l) (h : ∀ j ∈ l, j ≠ i → f j = 0) :
    sum l f = f i := by
  induction l with
  | nil => simp at hi
  | cons j l ih =>
    by_cases e : j = i
    · rw [sum_cons, sum_eq_zero (l := l)] <;> grind
    · rw [sum_cons, ih, h j] <;> grind

theorem sum_delta [DecidableEq ι] (distinct : l.Nodup) {i} (hi : i ∈ l) :
    ∑ j ∈ l, (if i = j then 1 else 0) * f j = f i := by
  rw [sum_single distinct i hi] <;> grind

theorem sum_range_succ {n} {f : Nat → K} : sum (range (n + 1)) f = sum (range n) f + f n := by
  simp [range_succ, sum_append]; grind

theorem sum_range_succ' {n} {f : Nat → K} :
    sum (range (n + 1)) f = f 0 + ∑ i ∈ range n, f (i + 1) := by
  simp [range_succ_eq_map, sum_map]

theorem sum_const_nat {c : Nat} : ∑ _i ∈ l, c = l.length * c := by
  induction l <;> simp <;> grind

theorem sum_le_sum {f g : ι → Nat} (h : ∀ i ∈ l, f i ≤ g i) : sum l f ≤ sum l g := by
  induction l <;> simp_all <;> grind

theorem length_flatMap_sum {h : ι → List κ} : (l.flatMap h).length = ∑ i ∈ l, (h i).length := by
  induction l <;> simp_all

theorem nodup_map {h : ι → κ} (distinct : l.Nodup) (injective : ∀ a b, h a = h b → a = b) :
    (l.map h).Nodup :=
  pairwise_map.2 (distinct.imp fun ne e => ne (injective _ _ e))

/-- Any list can lose its repeats. -/
theorem exists_nodup (l : List ι) :
    ∃ l' : List ι, l'.Nodup ∧ l'.length ≤ l.length ∧ ∀ i, i ∈ l' ↔ i ∈ l := by
  induction l with
  | nil => exact ⟨[], by simp⟩
  | cons i l ih =>
    obtain ⟨l', _⟩ := ih
    by_cases i ∈ l
    · exact ⟨l', by grind⟩
    · exact ⟨i :: l', by grind⟩

def pairs (l : List ι) (l' : List κ) : List (ι × κ) := l.flatMap fun i => l'.map (i, ·)

@[simp] theorem mem_pairs {l' : List κ} {p} : p ∈ pairs l l' ↔ p.1 ∈ l ∧ p.2 ∈ l' := by
  cases p; simp [pairs]

@[simp] theorem length_pairs {l' : List κ} : (pairs l l').length = l.length * l'.length := by
  simp only [pairs, length_flatMap_sum, length_map, sum_const_nat]

theorem nodup_pairs {l' : List κ} (h : l.Nodup) (h' : l'.Nodup) : (pairs l l').Nodup :=
  pairwise_flatMap.2 ⟨fun _ _ => nodup_map h' (by simp), h.imp (by grind)⟩

theorem sum_pairs {l' : List κ} {f : ι × κ → K} :
    sum (pairs l l') f = ∑ i ∈ l, ∑ j ∈ l', f (i, j) := by
  simp [pairs, sum_flatMap, sum_map]

/-- The lists of `k` members of `l`. -/
def tuples (l : List ι) : Nat → List (List ι)
  | 0 => [[]]
  | k + 1 => (pairs l (tuples l k)).map fun p => p.1 :: p.2

@[simp] theorem length_tuples {k} : (tuples l k).length = l.length ^ k := by
  induction k <;> simp [tuples, *]; grind

theorem mem_tuples {k t} : t ∈ tuples l k ↔ t.length = k ∧ ∀ i ∈ t, i ∈ l := by
  induction k generalizing t <;> cases t <;> simp [tuples, *]; grind

theorem nodup_tuples (h : l.Nodup) (k) : (tuples l k).Nodup := by
  induction k with
  | zero => simp [tuples]
  | succ k ih => exact nodup_map (nodup_pairs h ih) (by grind)

/-- The lists of `k` members of `l`, none taken twice. -/
def arrangements [DecidableEq ι] : Nat → List ι → List (List ι)
  | 0, _ => [[]]
  | k + 1, l => l.flatMap fun i => (arrangements k (l.erase i)).map (i :: ·)

section
variable [DecidableEq ι] {k : Nat}

theorem length_arrangements (h : l.length = k) : (arrangements k l).length = factorial k := by
  induction k generalizing l with
  | zero => rfl
  | succ k ih =>
    rw [arrangements, length_flatMap_sum, sum_congr (g := fun _ => factorial k), sum_const_nat, h]
    · rfl
    · intro i hi; rw [length_map, ih]; grind

theorem mem_arrangements (h : l.Nodup) {t} :
    t ∈ arrangements k l ↔ t.length = k ∧ t.Nodup ∧ ∀ i ∈ t, i ∈ l := by
  induction k generalizing l t with
  | zero => cases t <;> simp [arrangements]
  | succ k ih =>
    cases t with
    | nil => simp [arrangements]
    | cons i t =>
      have := @ih (l.erase i) (h.erase i) t
      simp only [h.mem_erase_iff] at this
      simp [arrangements]; grind

theorem perm_of_mem_arrangements (h : l.length = k) {t} (ht : t ∈ arrangements k l) : t ~ l := by
  induction k generalizing l t with
  | zero => simp_all [arrangements]
  | succ k ih =>
    simp only [arrangements, mem_flatMap, mem_map] at ht
    obtain ⟨i, hi, t, ht, rfl⟩ := ht
    exact ((ih (by grind) ht).cons i).trans (perm_cons_erase hi).symm

theorem nodup_arrangements (h : l.Nodup) : (arrangements k l).Nodup := by
  induction k generalizing l with
  | zero => simp [arrangements]
  | succ k ih =>
    exact pairwise_flatMap.2 ⟨fun i _ => nodup_map (ih (h.erase i)) (by simp), h.imp (by grind)⟩

end

end Onps
