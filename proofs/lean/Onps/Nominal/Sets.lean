import Onps.Automata.Sums
import Onps.Automata.Words
import Onps.Definitions.Nominal
import Onps.Names.Renamings

/-! # Permutations of the names, and the orbit-finite sets that claim 6.5b needs -/

namespace Onps
open List NominalSet

variable {L X Y : Type}

namespace Permutation
variable (g g' : Permutation) {a b : Nat}

@[simp] theorem apply_inj : g a = g b ↔ a = b :=
  ⟨fun h => by simpa [g.back_to] using congrArg (g.back ()) h, congrArg _⟩

@[simp] theorem apply_inverse : g (g.inverse.to () a) = a := g.to_back ..
@[simp] theorem inverse_apply : g.inverse.to () (g a) = a := g.back_to ..
@[simp] theorem andThen_apply : (g.andThen g').to () a = g' (g a) := rfl

/-- An injection on finitely many names extends to a permutation. -/
theorem extend (l : List Nat) (h : Nat → Nat) (injective : ∀ a ∈ l, ∀ b ∈ l, h a = h b → a = b) :
    ∃ g : Permutation, ∀ a ∈ l, g a = h a := by
  induction l with
  | nil => exact ⟨.identity, nofun⟩
  | cons a l ih =>
    obtain ⟨g, same⟩ := ih (by grind)
    obtain ⟨g', moved, rest⟩ := g.redirect (n := ((), a)) (n' := ((), h a)) rfl
    refine ⟨g', fun b mem => ?_⟩
    by_cases e : b = a
    · exact e ▸ congrArg Prod.snd moved
    have old := same b ((mem_cons.1 mem).resolve_left e)
    have ne := mt (injective b mem a mem_cons_self) e
    exact (congrArg Prod.snd (rest ((), b) (by simpa) (by simpa [Renaming.name, old]))).trans old

end Permutation

theorem eq_of_idxOf_eq {α : Type} [BEq α] [LawfulBEq α] {l : List α} {a b} (mem : a ∈ l)
    (same : l.idxOf a = l.idxOf b) : a = b := by
  have lt := idxOf_lt_length_of_mem mem
  rw [← getElem_idxOf lt, ← getElem_idxOf (x := b) (xs := l) (by omega)]
  simp only [same]

/-- If a code fits at most one thing, finitely many codes fit finitely many things. -/
theorem cover_of_codes (codes : List Y) (fits : X → Y → Prop)
    (unique : ∀ c x y, fits x c → fits y c → x = y) :
    ∃ l : List X, ∀ x, ∀ c ∈ codes, fits x c → x ∈ l := by
  induction codes with
  | nil => exact ⟨[], nofun⟩
  | cons c codes ih =>
    obtain ⟨l, covers⟩ := ih
    by_cases used : ∃ x, fits x c
    · exact used.elim fun x _ => ⟨x :: l, by grind⟩
    · exact ⟨l, by grind⟩

variable [NominalSet X] [NominalSet Y] {g g' : Permutation} {x y : X}

theorem rename_andThen : rename g' (rename g x) = rename (g.andThen g') x :=
  rename_rename _ _ _ _ fun _ => rfl

@[simp] theorem inverse_rename : rename g.inverse (rename g x) = x :=
  rename_andThen.trans (rename_fixed _ _ (by simp))

@[simp] theorem rename_inverse : rename g (rename g.inverse x) = x :=
  rename_andThen.trans (rename_fixed _ _ (by simp))

@[simp] theorem rename_inj : rename g x = rename g y ↔ x = y :=
  ⟨fun h => by simpa using congrArg (rename g.inverse) h, congrArg _⟩

theorem rename_congr (same : ∀ a ∈ names x, g a = g' a) : rename g x = rename g' x := by
  have : rename g'.inverse (rename g x) = x :=
    rename_andThen.trans (rename_fixed _ _ fun a ha => by simp [same a ha])
  simpa using congrArg (rename g') this

theorem names_rename_subset {S : List Nat} : names (rename g x) ⊆ S ↔ ∀ a ∈ names x, g a ∈ S := by
  simp [subset_def, mem_names_rename]

@[reducible] def NominalSet.subtype (P : X → Prop) (kept : ∀ g x, P x → P (rename g x)) :
    NominalSet { x // P x } where
  rename g x := ⟨rename g x.val, kept g _ x.2⟩
  names x := names x.val
  rename_rename _ _ _ _ h := Subtype.ext (rename_rename _ _ _ _ h)
  rename_fixed _ _ h := Subtype.ext (rename_fixed _ _ h)
  mem_names_rename _ _ := mem_names_rename _ _

/-- Each element has few names, and finitely many names make finitely many elements. -/
structure Small (X : Type) [NominalSet X] : Prop where
  few : ∃ d, ∀ x : X, ∃ l : List Nat, l.length ≤ d ∧ names x ⊆ l
  over : ∀ S : List Nat, ∃ l : List X, ∀ x, names x ⊆ S → x ∈ l

theorem OrbitFinite.small : OrbitFinite X → Small X := by
  rintro ⟨representatives, orbits⟩
  refine ⟨⟨(representatives.flatMap names).length, fun x => ?_⟩, fun S => ?_⟩
  · obtain ⟨r, mem, g, rfl⟩ := orbits x
    exact ⟨(representatives.flatMap names).map g, by rw [length_map]; exact Nat.le_refl _,
      names_rename_subset.2 fun a ha => mem_map_of_mem (mem_flatMap.2 ⟨r, mem, ha⟩)⟩
  · obtain ⟨l, covers⟩ := cover_of_codes
      (representatives.flatMap fun r => (tuples S (names r).length).map (r, ·))
      (fun x c => ∃ g : Permutation, rename g c.1 = x ∧ (names c.1).map g = c.2) (by
        rintro c _ _ ⟨g, rfl, e⟩ ⟨g', rfl, e'⟩
        exact rename_congr (map_inj_left.1 (e.trans e'.symm)))
    refine ⟨l, fun x within => ?_⟩
    obtain ⟨r, mem, g, rfl⟩ := orbits x
    exact covers _ (r, (names r).map g) (mem_flatMap.2 ⟨r, mem, mem_map_of_mem
      (mem_tuples.2 ⟨length_map _, forall_mem_map.2 (names_rename_subset.1 within)⟩)⟩) ⟨g, rfl, rfl⟩

/-- Each orbit has an element whose names are among the first `d`. -/
theorem Small.representatives (h : Small X) : ∃ (d : Nat) (representatives : List X),
    ∀ x, ∃ r ∈ representatives, names r ⊆ range d ∧ ∃ g, rename g r = x := by
  obtain ⟨d, few⟩ := h.few
  obtain ⟨representatives, covers⟩ := h.over (range d)
  refine ⟨d, representatives, fun x => ?_⟩
  obtain ⟨l, short, within⟩ := few x
  obtain ⟨g, index⟩ := Permutation.extend l l.idxOf fun _ mem _ _ => eq_of_idxOf_eq mem
  have first : names (rename g x) ⊆ range d := names_rename_subset.2 fun a ha =>
    mem_range.2 (index a (within ha) ▸ Nat.lt_of_lt_of_le (idxOf_lt_length_of_mem (within ha)) short)
  exact ⟨_, covers _ first, first, _, inverse_rename⟩

theorem Small.orbitFinite (h : Small X) : OrbitFinite X :=
  let ⟨_, representatives, orbits⟩ := h.representatives
  ⟨representatives, fun x => (orbits x).imp fun _ h => ⟨h.1, h.2.2⟩⟩

theorem Small.prod (left : Small X) (right : Small Y) : Small (X × Y) := by
  obtain ⟨⟨d, few⟩, over⟩ := left
  obtain ⟨⟨d', few'⟩, over'⟩ := right
  refine ⟨⟨d + d', fun (x, y) => ?_⟩, fun S => ?_⟩
  · obtain ⟨l, _, within⟩ := few x
    obtain ⟨l', _, within'⟩ := few' y
    exact ⟨l ++ l', by grind, append_subset.2
      ⟨subset_append_of_subset_left _ within, subset_append_of_subset_right _ within'⟩⟩
  · obtain ⟨l, covers⟩ := over S
    obtain ⟨l', covers'⟩ := over' S
    exact ⟨pairs l l', fun p h => mem_pairs.2 ((append_subset.1 h).imp (covers _) (covers' _))⟩

theorem Letter.length_names (a : Letter L) : (names a).length ≤ 1 := Option.length_toList_le

theorem Letter.small {labels : List L} (finite : Enumerates labels) : Small (Letter L) where
  few := ⟨1, fun a => ⟨_, a.length_names, Subset.refl _⟩⟩
  over S := ⟨(pairs labels (none :: S.map some)).map fun p => ⟨p.1, p.2⟩, fun ⟨label, name⟩ h =>
    mem_map.2 ⟨(label, name), by cases name <;> simp_all [finite.2 label, names], rfl⟩⟩

/-! ## Words -/

@[simp] theorem rename_nil : rename g ([] : List X) = [] := rfl
@[simp] theorem rename_cons {l : List X} : rename g (x :: l) = rename g x :: rename g l := rfl
@[simp] theorem rename_append {u v : List X} : rename g (u ++ v) = rename g u ++ rename g v :=
  map_append
@[simp] theorem rename_call : rename g (.call x : Symbol X X X) = .call (rename g x) := rfl
@[simp] theorem rename_ret : rename g (.ret x : Symbol X X X) = .ret (rename g x) := rfl
@[simp] theorem rename_internal :
    rename g (.internal x : Symbol X X X) = .internal (rename g x) := rfl

theorem wellMatched_rename (g) (w : NamedWord L) (h : WellMatched w) : WellMatched (rename g w) := by
  induction h with
  | empty => exact .empty
  | internal _ _ ih => exact .internal _ ih
  | nest _ _ _ inner outer => simpa using .nest trivial inner outer

abbrev NamedNested (L : Type) := Nested (Letter L) (Letter L) (Letter L)

instance : NominalSet (NamedNested L) := .subtype _ wellMatched_rename

theorem length_rename (w : List X) : (rename g w).length = w.length := length_map _

/-- A word has no symmetries: its image says where each of its names went. -/
theorem NamedWord.rigid {w : NamedWord L} (same : rename g w = rename g' w) :
    ∀ a ∈ names w, g a = g' a := by
  intro a ha
  obtain ⟨s, mem, ha⟩ := mem_flatMap.1 ha
  have := map_inj_left.1 same s mem
  obtain ⟨_, _ | _⟩ | ⟨_, _ | _⟩ | ⟨_, _ | _⟩ := s <;> simp_all [rename, names]

/-- The well-matched words of length at most `ℓ`. -/
abbrev Short (L : Type) (ℓ : Nat) := { w : NamedNested L // w.val.length ≤ ℓ }

instance {ℓ} : NominalSet (Short L ℓ) :=
  .subtype _ fun _ w h => Nat.le_trans (Nat.le_of_eq (length_rename w.val)) h

theorem Short.small {labels : List L} (finite : Enumerates labels) (ℓ) : Small (Short L ℓ) := by
  refine ⟨⟨ℓ, fun w => ⟨names w, Nat.le_trans ?_ w.2, Subset.refl _⟩⟩, fun S => ?_⟩
  · rw [← Nat.mul_one w.val.val.length, ← sum_const_nat]
    exact Nat.le_trans (Nat.le_of_eq length_flatMap_sum)
      (sum_le_sum fun s _ => by cases s <;> exact Letter.length_names _)
  obtain ⟨letters, over⟩ := (Letter.small finite).over S
  obtain ⟨l, covers⟩ := cover_of_codes
    ((range (ℓ + 1)).flatMap (tuples (letters.flatMap fun a => [.call a, .ret a, .internal a])))
    (fun (w : Short L ℓ) c => w.val.val = c)
    fun _ _ _ e e' => Subtype.ext (Subtype.ext (e.trans e'.symm))
  refine ⟨l, fun w within => covers w _ (mem_flatMap.2
    ⟨_, mem_range.2 (Nat.lt_succ_of_le w.2), mem_tuples.2 ⟨rfl, fun s hs => ?_⟩⟩) rfl⟩
  have : names s ⊆ S := fun _ ha => within (mem_flatMap.2 ⟨s, hs, ha⟩)
  cases s <;> exact mem_flatMap.2 ⟨_, over _ this, by simp⟩

end Onps
