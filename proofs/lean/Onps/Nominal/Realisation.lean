import Onps.Nominal.Combinations

/-!
# A machine whose states are the short words (claim 6.5b, if)

It is the machine of claim 5.c, with one expansion chosen in each orbit and renamed to the rest.
-/

namespace Onps
open Lean.Grind (Field Semiring)
open List

variable {K L : Type} [Field K] {f : NamedWord L → K} {ℓ : Nat}

/-- The terms have only the names of `w`, and together stand for it anywhere in a word. -/
def Expands (f : NamedWord L → K) (w : NamedNested L) (terms : List (K × Short L ℓ)) : Prop :=
  (∀ t ∈ terms, names t.2 ⊆ names w) ∧
  ∀ u v, ∑ t ∈ terms, t.1 * f (u ++ (t.2.val.val ++ v)) = f (u ++ (w.val ++ v))

theorem ShortRowsSpan.expands (spans : ShortRowsSpan f ℓ) (nested : OnNestedWords f) (w) :
    ∃ terms : List (K × Short L ℓ), Expands f w terms := by
  obtain ⟨terms, short, e⟩ := spans w
  refine ⟨terms.attach.map fun t => (t.val.1, ⟨t.val.2, (short _ t.2).1⟩),
    forall_mem_map.2 fun t _ => (short _ t.2).2, fun u v => ?_⟩
  by_cases h : WellMatched (u ++ v)
  · refine .trans ?_ (e ⟨(u, v), h⟩).symm
    conv => rhs; rw [← attach_map_subtype_val terms]
    rw [sum_map, sum_map]; rfl
  · have zero (w : NamedNested L) := nested _ (mt w.2.insert.1 h)
    rw [zero, sum_eq_zero fun t _ => by rw [zero, Semiring.mul_zero]]

theorem Expands.renamed {w} {terms : List (K × Short L ℓ)} (h : Expands f w terms)
    (invariant : Invariant f) (g) :
    Expands f (rename g w) (terms.map fun t => (t.1, rename g t.2)) := by
  refine ⟨forall_mem_map.2 fun t ht => names_rename_subset.2 fun a ha =>
    (NominalSet.mem_names_rename ..).2 ⟨a, h.1 t ht ha, rfl⟩, fun u v => ?_⟩
  have back (x : NamedWord L) :
      f (u ++ (rename g x ++ v)) = f (rename g.inverse u ++ (x ++ rename g.inverse v)) := by
    simpa using invariant g (rename g.inverse u ++ (x ++ rename g.inverse v))
  rw [sum_map]
  exact ((sum_congr fun t _ => congrArg _ (back t.2.val.val)).trans (h.2 ..)).trans (back _).symm

/-- A permutation that fixes a word fixes each term of its expansion, so no averaging is needed. -/
theorem equivariant_expansion (invariant : Invariant f)
    (expands : ∀ w, ∃ terms : List (K × Short L ℓ), Expands f w terms) :
    ∃ k : NamedNested L → Short L ℓ → K, NeverGuesses k ∧ ∀ w u v,
      (total fun q => k w q * f (u ++ (q.val.val ++ v))) = f (u ++ (w.val ++ v)) := by
  obtain ⟨terms, expands⟩ := Classical.axiomOfChoice expands
  have : Nonempty (NamedNested L) := ⟨.empty⟩
  let base (w : NamedNested L) := Classical.epsilon fun r => ∃ g, rename g r = w
  obtain ⟨way, leads⟩ := Classical.axiomOfChoice fun w : NamedNested L =>
    (Classical.epsilon_spec (p := fun r => ∃ g, rename g r = w) ⟨_, .identity, rename_inverse⟩ :
      ∃ g, rename g (base w) = w)
  replace leads w : rename (way w) (base w) = w := leads w
  have same g w : base (rename g w) = base w := congrArg Classical.epsilon <| funext fun r => propext
    ⟨fun ⟨k, e⟩ => ⟨k.andThen g.inverse, by rw [← rename_andThen, e, inverse_rename]⟩,
      fun ⟨k, e⟩ => ⟨k.andThen g, by rw [← rename_andThen, e]⟩⟩
  let chosen w := (terms (base w)).map fun t => (t.1, rename (way w) t.2)
  have right w : Expands f w (chosen w) := by
    simpa only [leads] using (expands (base w)).renamed invariant (way w)
  refine ⟨fun w => coefficient (chosen w), ⟨fun g w q => ?_, fun w q ne => ?_⟩,
    fun w u v => (total_coefficient _).trans ((right w).2 u v)⟩
  · have both : rename (way (rename g w)) (base w) = rename ((way w).andThen g) (base w) := by
      rw [← rename_andThen, leads, ← same g w, leads]
    refine .trans (congrArg (coefficient · _) ?_) (coefficient_rename g q)
    simp only [chosen, same, map_map]
    refine map_congr_left fun t ht => congrArg (t.1, ·) (.trans ?_ rename_andThen.symm)
    exact rename_congr fun a ha =>
      NamedWord.rigid (congrArg Subtype.val both) a ((expands _).1 t ht ha)
  · obtain ⟨t, ht, rfl⟩ := mem_of_coefficient ne
    exact (right w).1 t ht

section
variable {labels : List L} (finite : Enumerates labels) (invariant : Invariant f)
  {k : NamedNested L → Short L ℓ → K} (causal : NeverGuesses k)

/-- A call pushes itself and the state, and starts again from the empty word. -/
noncomputable def shortWordMachine : NominalVPA K L (Short L ℓ) (Letter L × Short L ℓ) where
  initial := k .empty
  final p := f p.val.val
  internal x := k (x.2.val.append (.letter x.1))
  call x t := indicator (t.1 = x) * k .empty t.2
  ret x := k (x.2.1.2.val.append (.wrap x.2.1.1 x.2.2.val x.1))
  orbitFinite := ⟨(Short.small finite ℓ).orbitFinite,
    ((Letter.small finite).prod (Short.small finite ℓ)).orbitFinite⟩
  ends := ⟨fun g => causal.1 g .empty, fun g p => invariant g p.val.val,
    fun q ne => subset_nil.1 (causal.2 _ q ne)⟩
  steps := by
    refine ⟨⟨fun g x q => ?_, fun x q ne => (causal.2 _ q ne).trans ?_⟩,
      ⟨fun g x t => ?_, fun x t ne => ?_⟩, fun g x q => ?_,
      fun x q ne => (causal.2 _ q ne).trans ?_⟩
    · exact .trans (congrArg (k · _) (Subtype.ext (by simp [rename, Nested.append, Nested.letter])))
        (causal.1 g _ q)
    · simp [names, Nested.append, Nested.letter]
    · exact congr (congrArg _ (congrArg indicator (propext (rename_inj (x := t.1)))))
        (causal.1 g .empty t.2)
    · obtain ⟨rfl, nonzero⟩ : t.1 = x ∧ k .empty t.2 ≠ 0 := by grind [indicator]
      exact append_subset.2 ⟨Subset.refl _, (causal.2 _ _ nonzero).trans (nil_subset _)⟩
    · exact .trans (congrArg (k · _) (Subtype.ext (by simp [rename, Nested.append, Nested.wrap])))
        (causal.1 g _ q)
    · simp only [names, Nested.append, Nested.wrap, flatMap_append, flatMap_cons, flatMap_nil]
      grind

end

/-- A configuration spells a word, and its weight on any suffix is that of the two together. -/
theorem ShortRowsSpan.realise {labels : List L} (spans : ShortRowsSpan f ℓ)
    (finite : Enumerates labels) (invariant : Invariant f) (nested : OnNestedWords f) :
    HasNominalVPA f := by
  obtain ⟨k, causal, expand⟩ := equivariant_expansion invariant (spans.expands nested)
  let A := shortWordMachine finite invariant causal
  let spell (s : List (Letter L × Short L ℓ)) : NamedWord L :=
    s.foldr (fun γ below => below ++ (γ.2.val.val ++ [.call γ.1])) []
  have opens (s v) : WellMatched (spell s ++ v) ↔ Closes (fun _ _ => True) (s.map (·.1)) v := by
    induction s generalizing v with
    | nil => exact balanced_iff
    | cons γ s ih => simpa [spell, γ.2.val.2.closes_append] using ih (γ.2.val.val ++ .call γ.1 :: v)
  have runs (w) : ∀ p s, A.run A.final w p s = f (spell s ++ (p.val.val ++ w)) := by
    induction w with
    | nil =>
      intro p s
      cases s with
      | nil => exact congrArg f (append_nil _).symm
      | cons γ s => exact (nested _ (by rw [opens, p.val.2.closes_append]; simp)).symm
    | cons a w ih =>
      intro p s
      match a, s with
      | .ret r, [] => exact (nested _ (by rw [opens, p.val.2.closes_append]; simp)).symm
      | .internal a, s =>
        simp only [NominalVPA.run, ih]
        exact (expand ..).trans (by simp [Nested.append, Nested.letter])
      | .ret r, γ :: s =>
        simp only [NominalVPA.run, ih]
        exact (expand ..).trans (by simp [Nested.append, Nested.wrap, spell])
      | .call c, s =>
        simp only [NominalVPA.run, ih]
        refine (total_at (Short.small finite ℓ) (causal.2 .empty) (c, p) _).trans ?_
        exact (expand _ (spell ((c, p) :: s)) w).trans (by simp [spell, Nested.empty])
  exact ⟨_, _, _, _, A, fun w => by simp only [runs]; exact (expand .empty [] w).symm⟩

end Onps
