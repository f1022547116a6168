import Onps.Definitions.Names

/-!
# Machines with orbit-finite states

The definitions that claim 6.5b uses. The names are the natural numbers, and have one type.
-/

namespace Onps
open Lean.Grind

abbrev Permutation := Renaming Unit Nat

instance : CoeFun Permutation fun _ => Nat → Nat := ⟨fun g => g.to ()⟩

/-- Permutations of the names act on `X`, and each element depends on finitely many names. -/
class NominalSet (X : Type) where
  rename : Permutation → X → X
  names : X → List Nat
  rename_rename : ∀ (g g' both : Permutation) x, (∀ a, g' (g a) = both a) →
    rename g' (rename g x) = rename both x
  rename_fixed : ∀ (g : Permutation) x, (∀ a ∈ names x, g a = a) → rename g x = x
  mem_names_rename : ∀ (g : Permutation) x a, a ∈ names (rename g x) ↔ ∃ b ∈ names x, g b = a

export NominalSet (rename names)

/-- A label, with or without a name. -/
structure Letter (L : Type) where
  label : L
  name : Option Nat

abbrev NamedWord (L : Type) := Word (Letter L) (Letter L) (Letter L)

variable {K L X Y Q Γ : Type} [Field K]

instance : NominalSet (Letter L) where
  rename g a := ⟨a.label, a.name.map g⟩
  names a := a.name.toList
  rename_rename := by simp +contextual [Function.comp_def]
  rename_fixed := by rintro _ ⟨_, _ | _⟩ <;> simp
  mem_names_rename := by simp

section
variable [NominalSet X] [NominalSet Y]
open NominalSet

instance : NominalSet (Symbol X X X) where
  rename g := fun
    | .call x => .call (rename g x)
    | .ret x => .ret (rename g x)
    | .internal x => .internal (rename g x)
  names := fun | .call x | .ret x | .internal x => names x
  rename_rename g g' both x h := by cases x <;> simp [rename_rename g g' both _ h]
  rename_fixed g x := by cases x <;> simpa using rename_fixed g _
  mem_names_rename g x := by cases x <;> exact mem_names_rename g _

instance : NominalSet (List X) where
  rename g := List.map (rename g)
  names := List.flatMap names
  rename_rename g g' both l h := by simp [rename_rename g g' both _ h]
  rename_fixed g l h := (List.map_congr_left fun x _ => rename_fixed g x (by grind)).trans l.map_id'
  mem_names_rename g l a := by simp [List.flatMap_map, mem_names_rename]; grind

instance : NominalSet (X × Y) where
  rename g p := (rename g p.1, rename g p.2)
  names p := names p.1 ++ names p.2
  rename_rename g g' both p h := by simp [rename_rename g g' both _ h]
  rename_fixed g p h := by rw [rename_fixed g p.1 (by grind), rename_fixed g p.2 (by grind)]
  mem_names_rename g p a := by simp [mem_names_rename]; grind

def OrbitFinite (X : Type) [NominalSet X] : Prop :=
  ∃ representatives : List X, ∀ x, ∃ r ∈ representatives, ∃ g, rename g r = x

/-- Renaming does not change the value. -/
def Invariant (f : X → K) : Prop := ∀ g x, f (rename g x) = f x

/-- Renaming keeps the weight of a step from `x` to `y`, and `y` has only names of `x`. -/
def NeverGuesses (weight : X → Y → K) : Prop :=
  (∀ g x y, weight (rename g x) (rename g y) = weight x y) ∧
  ∀ x y, weight x y ≠ 0 → names y ⊆ names x

end

open Classical in
/-- The sum of all the values, if only finitely many are not zero. That holds of each sum below. -/
noncomputable def total (f : X → K) : K :=
  if h : ∃ l : List X, l.Nodup ∧ ∀ x, f x ≠ 0 → x ∈ l then sum h.choose f else 0

/-- A weighted VPA with orbit-finite states `Q` and stack symbols `Γ` that never guesses a name. -/
structure NominalVPA (K L Q Γ : Type) [Field K] [NominalSet Q] [NominalSet Γ] where
  initial : Q → K
  final : Q → K
  internal : Letter L × Q → Q → K
  call : Letter L × Q → Γ × Q → K
  ret : Letter L × Γ × Q → Q → K
  orbitFinite : OrbitFinite Q ∧ OrbitFinite Γ
  ends : Invariant initial ∧ Invariant final ∧ ∀ q, initial q ≠ 0 → names q = []
  steps : NeverGuesses internal ∧ NeverGuesses call ∧ NeverGuesses ret

/-- The total weight of the runs on a word from a state and a stack, with these final weights. -/
noncomputable def NominalVPA.run [NominalSet Q] [NominalSet Γ] (A : NominalVPA K L Q Γ)
    (final : Q → K) : NamedWord L → Q → List Γ → K
  | [], p, [] => final p
  | [], _, _ :: _ | .ret _ :: _, _, [] => 0
  | .internal a :: w, p, s => total fun q => A.internal (a, p) q * A.run final w q s
  | .call c :: w, p, s => total fun t => A.call (c, p) t * A.run final w t.2 (t.1 :: s)
  | .ret r :: w, p, γ :: s => total fun q => A.ret (r, γ, p) q * A.run final w q s

def HasNominalVPA (f : NamedWord L → K) : Prop :=
  ∃ (Q Γ : Type) (_ : NominalSet Q) (_ : NominalSet Γ) (A : NominalVPA K L Q Γ),
    ∀ w, f w = total fun q => A.initial q * A.run A.final w q []

/-- `g` is a linear combination of finitely many rows `H x` for which `P x` holds. -/
def Combination (H : X → Y → K) (P : X → Prop) (g : Y → K) : Prop :=
  ∃ terms : List (K × X), (∀ t ∈ terms, P t.2) ∧ ∀ y, g y = ∑ t ∈ terms, t.1 * H t.2 y

/-- Each word's context row is a combination of the rows of words of length at most `ℓ` that use
only its own names. -/
def ShortRowsSpan (f : NamedWord L → K) (ℓ : Nat) : Prop :=
  ∀ w, Combination (contextHankel f) (fun u => u.val.length ≤ ℓ ∧ names u.val ⊆ names w.val)
    (contextHankel f w)

end Onps
