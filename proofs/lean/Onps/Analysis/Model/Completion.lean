import Onps.Analysis.Model.Cauchy

/-! # The ordered field of limits of Cauchy sequences -/

namespace Onps.Analysis
open Lean.Grind
variable {K : Type} [OrderedField K]

def Completion (K : Type) [OrderedField K] := Quotient (α := Cauchy K)
  { r := Cauchy.Same
    iseqv.refl _ := .of_eventually (.always fun _ => rfl)
    iseqv.symm h := Cauchy.same_iff.2 (Cauchy.same_iff.1 h).symm
    iseqv.trans a b :=
      have a := Cauchy.same_iff.1 a
      have b := Cauchy.same_iff.1 b
      Cauchy.same_iff.2 ⟨a.1.trans b.1, b.2.trans a.2⟩ }

namespace Completion

def limit (f : Cauchy K) : Completion K := Quotient.mk _ f

def const (q : K) : Completion K := limit (.const q)

theorem limit_congr {f g : Cauchy K} (h : ∀ n, f.term n = g.term n) : limit f = limit g :=
  Quotient.sound (Cauchy.Same.of_eventually (.always h))

def add : Completion K → Completion K → Completion K :=
  Quotient.lift₂ (fun f g => limit (f.add g))
    fun _ _ _ _ a b => Quotient.sound (Cauchy.Same.add a b)

def mul : Completion K → Completion K → Completion K :=
  Quotient.lift₂ (fun f g => limit (f.mul g))
    fun _ _ _ _ a b => Quotient.sound (Cauchy.Same.mul a b)

def neg : Completion K → Completion K :=
  Quotient.lift (fun f => limit f.neg) fun _ _ a => Quotient.sound (Cauchy.Same.neg a)

attribute [local instance] Ring.intCast

/-- Each law holds term by term. -/
instance commRing : CommRing (Completion K) where
  add := add
  mul := mul
  neg := neg
  sub x y := add x (neg y)
  natCast := ⟨fun n => const (n : K)⟩
  ofNat n := ⟨const (OfNat.ofNat n)⟩
  intCast := ⟨fun i => const (i : K)⟩
  nsmul := ⟨fun n x => mul (const (n : K)) x⟩
  zsmul := ⟨fun i x => mul (const (i : K)) x⟩
  npow := ⟨fun x n => Nat.repeat (mul · x) n (const 1)⟩
  add_zero := by rintro ⟨f⟩; exact limit_congr fun _ => Semiring.add_zero _
  add_comm := by rintro ⟨f⟩ ⟨g⟩; exact limit_congr fun _ => Semiring.add_comm _ _
  add_assoc := by rintro ⟨f⟩ ⟨g⟩ ⟨h⟩; exact limit_congr fun _ => Semiring.add_assoc _ _ _
  mul_comm := by rintro ⟨f⟩ ⟨g⟩; exact limit_congr fun _ => CommSemiring.mul_comm _ _
  mul_assoc := by rintro ⟨f⟩ ⟨g⟩ ⟨h⟩; exact limit_congr fun _ => Semiring.mul_assoc _ _ _
  mul_one := by rintro ⟨f⟩; exact limit_congr fun _ => Semiring.mul_one _
  one_mul := by rintro ⟨f⟩; exact limit_congr fun _ => Semiring.one_mul _
  left_distrib := by rintro ⟨f⟩ ⟨g⟩ ⟨h⟩; exact limit_congr fun _ => Semiring.left_distrib _ _ _
  right_distrib := by rintro ⟨f⟩ ⟨g⟩ ⟨h⟩; exact limit_congr fun _ => Semiring.right_distrib _ _ _
  zero_mul := by rintro ⟨f⟩; exact limit_congr fun _ => Semiring.zero_mul _
  mul_zero := by rintro ⟨f⟩; exact limit_congr fun _ => Semiring.mul_zero _
  neg_add_cancel := by rintro ⟨f⟩; exact limit_congr fun _ => Ring.neg_add_cancel _
  pow_zero _ := rfl
  pow_succ _ _ := rfl
  sub_eq_add_neg _ _ := rfl
  ofNat_succ n := limit_congr fun _ => Semiring.ofNat_succ n
  ofNat_eq_natCast n := congrArg const (Semiring.ofNat_eq_natCast n)
  intCast_ofNat n := congrArg const (Ring.intCast_ofNat n)
  intCast_neg i := limit_congr fun _ => Ring.intCast_neg i
  zsmul_natCast_eq_nsmul n x := congrArg (fun q => mul (const q) x) (Ring.intCast_natCast n)
  neg_zsmul := by
    rintro i ⟨f⟩
    exact limit_congr fun _ => (congrArg (· * _) (Ring.intCast_neg i)).trans (Ring.neg_mul _ _)

instance : LE (Completion K) where
  le := Quotient.lift₂ Cauchy.Le fun _ _ _ _ a b =>
    have a := Cauchy.same_iff.1 a
    have b := Cauchy.same_iff.1 b
    propext ⟨fun h => (a.2.trans h).trans b.1, fun h => (a.1.trans h).trans b.2⟩

instance : LT (Completion K) := ⟨fun x y => ¬y ≤ x⟩

instance : Std.IsLinearOrder (Completion K) where
  le_refl := by rintro ⟨f⟩; exact Cauchy.Le.of_eventually (.always fun _ => Std.le_refl _)
  le_trans := by rintro ⟨f⟩ ⟨g⟩ ⟨h⟩; exact Cauchy.Le.trans
  le_antisymm := by rintro ⟨f⟩ ⟨g⟩ a b; exact Quotient.sound (Cauchy.same_iff.2 ⟨a, b⟩)
  le_total := by
    rintro ⟨f⟩ ⟨g⟩
    refine Classical.or_iff_not_imp_left.2 fun h => ?_
    obtain ⟨p, q, _, apart⟩ := Cauchy.not_le.1 h
    exact Cauchy.Le.of_eventually (apart.mono (by grind))

instance : Std.LawfulOrderLT (Completion K) where
  lt_iff x y := ⟨fun h => ⟨(Std.le_total (a := x) (b := y)).resolve_right h, h⟩, (·.2)⟩

theorem const_lt {p q : K} (h : p < q) : const p < const q :=
  Cauchy.not_le.2 ⟨p, q, h, .always fun _ => ⟨Std.le_refl p, Std.le_refl q⟩⟩

theorem const_le {p q : K} (h : p ≤ q) : const p ≤ const q :=
  Cauchy.Le.of_eventually (.always fun _ => h)

theorem pos_iff {f : Cauchy K} : 0 < limit f ↔ ∃ c, 0 < c ∧ Eventually fun n => c ≤ f.term n := by
  refine Cauchy.not_le.trans ⟨fun ⟨p, q, lt, h⟩ => ⟨q, ?_, h.mono fun _ => (·.2)⟩,
    fun ⟨c, pos, h⟩ => ⟨0, c, pos, h.mono fun _ le => ⟨Std.le_refl _, le⟩⟩⟩
  exact h.witness.elim fun _ h => Std.lt_of_le_of_lt h.1 lt

theorem product_pos : ∀ {x y : Completion K}, 0 < x → 0 < y → 0 < x * y := by
  rintro ⟨f⟩ ⟨g⟩ hf hg
  obtain ⟨a, ha, ef⟩ := pos_iff.1 hf
  obtain ⟨b, hb, eg⟩ := pos_iff.1 hg
  refine (pos_iff (f := f.mul g)).2 ⟨a * b, mul_pos ha hb, (ef.and eg).mono fun n h => ?_⟩
  exact (Within.mul (a := a) (b := b) (δ := f.term n) (ε := g.term n) (by grind) (by grind)).2

instance : OrderedAdd (Completion K) where
  add_le_left_iff := by
    rintro ⟨f⟩ ⟨g⟩ ⟨h⟩
    show f.Le g ↔ (f.add h).Le (g.add h)
    constructor <;> exact fun le ε pos => (le ε pos).mono (by grind [Cauchy.add])

theorem scale_lt {x y c : Completion K} (h : x < y) (hc : 0 < c) : c * x < c * y := by
  have := product_pos hc (OrderedAdd.sub_pos_iff.2 h)
  rw [show c * (y - x) = c * y - c * x by grind only] at this
  exact OrderedAdd.sub_pos_iff.1 this

instance orderedRing : OrderedRing (Completion K) where
  zero_lt_one := const_lt (by grind)
  mul_lt_mul_of_pos_left := scale_lt
  mul_lt_mul_of_pos_right {x y c} h hc := by
    simpa only [CommSemiring.mul_comm c] using scale_lt h hc

/-- The inverse of 0 is 0, as in every field of Lean's. -/
theorem exists_inverse (x : Completion K) : ∃ y, (x = 0 → y = 0) ∧ (x ≠ 0 → x * y = 1) := by
  have positive : ∀ x : Completion K, 0 < x → ∃ y, x * y = 1 := by
    rintro ⟨f⟩ h
    obtain ⟨c, hc, above⟩ := pos_iff.1 h
    refine ⟨limit (f.inv hc above), Quotient.sound (Cauchy.Same.of_eventually (above.mono ?_))⟩
    exact fun n le =>
      (CommSemiring.mul_comm _ _).trans (div_mul_cancel 1 (Std.lt_of_lt_of_le hc le))
  by_cases zero : x = 0
  · exact ⟨0, fun _ => rfl, (absurd zero ·)⟩
  by_cases pos : 0 < x
  · exact (positive x pos).imp fun _ h => ⟨(absurd · zero), fun _ => h⟩
  · obtain ⟨y, h⟩ := positive (-x) (by grind only)
    exact ⟨-y, (absurd · zero), by grind only⟩

noncomputable def inv (x : Completion K) : Completion K := (exists_inverse x).choose

theorem inv_inv (x : Completion K) : inv (inv x) = x := by
  have h : _ ∧ (_ → x * inv x = 1) := (exists_inverse x).choose_spec
  have h' : _ ∧ (_ → inv x * inv (inv x) = 1) := (exists_inverse (inv x)).choose_spec
  by_cases zero : x = 0
  · exact (h'.1 (h.1 zero)).trans zero.symm
  · have e := h.2 zero
    have e' := h'.2 fun z : inv x = 0 => by clear h h'; grind
    clear h h'; grind

noncomputable instance : OrderedField (Completion K) where
  toCommRing := commRing
  toOrderedRing := orderedRing
  inv := inv
  div x y := x * inv y
  zpow := ⟨fun x i => if 0 ≤ i then x ^ i.natAbs else inv (x ^ i.natAbs)⟩
  div_eq_mul_inv _ _ := rfl
  zero_ne_one := Std.ne_of_lt OrderedRing.zero_lt_one
  inv_zero := (exists_inverse 0).choose_spec.1 rfl
  mul_inv_cancel := (exists_inverse _).choose_spec.2
  zpow_zero _ := rfl
  zpow_succ _ _ := rfl
  zpow_neg x i := by
    show ite _ _ _ = inv (ite _ _ _)
    rw [Int.natAbs_neg]
    split <;> split
    · obtain rfl : i = 0 := by omega
      have := (exists_inverse (1 : Completion K)).choose_spec.2
        (Std.ne_of_lt OrderedRing.zero_lt_one).symm
      exact this.symm.trans (Semiring.one_mul _)
    · exact (inv_inv _).symm
    · rfl
    · omega

end Completion
end Onps.Analysis
