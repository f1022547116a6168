import Onps.Definitions.Machines

/-! # The grammar of balanced words, read with a stack -/

namespace Onps
open List

variable {C R I : Type} {fits : C → R → Prop} {u v w : Word C R I} {s : List C}

/-- The word closes exactly the open calls `s`. -/
@[simp] def Closes (fits : C → R → Prop) : List C → Word C R I → Prop
  | s, [] => s = []
  | s, .internal _ :: w => Closes fits s w
  | s, .call c :: w => Closes fits (c :: s) w
  | [], .ret _ :: _ => False
  | c :: s, .ret r :: w => fits c r ∧ Closes fits s w

/-- A well-matched factor leaves the stack as it was, if its brackets fit. -/
theorem Balanced.closes_append (h : Balanced fits u) :
    Closes fits s (u ++ v) ↔ Closes fits s v := by
  induction h generalizing s v <;> simp_all

private def Unwinds (fits : C → R → Prop) : List C → Word C R I → Prop
  | [], w => Balanced fits w
  | c :: s, w => ∃ u r v, w = u ++ .ret r :: v ∧ Balanced fits u ∧ fits c r ∧ Unwinds fits s v

private theorem unwinds (h : Closes fits s w) : Unwinds fits s w := by
  induction w generalizing s with
  | nil => cases h; exact .empty
  | cons a w ih =>
    match a, s with
    | .internal a, [] => exact .internal a (ih (s := []) h)
    | .internal a, c :: s =>
      obtain ⟨u, r, v, rfl, hu, rest⟩ := ih (s := c :: s) h
      exact ⟨_, r, v, rfl, .internal a hu, rest⟩
    | .call c, [] =>
      obtain ⟨u, r, v, rfl, hu, fit, hv⟩ := ih (s := [c]) h
      exact .nest fit hu hv
    | .call c, d :: s =>
      obtain ⟨u, r, _, rfl, hu, fit, u', r', v, rfl, hu', rest⟩ := ih (s := c :: d :: s) h
      exact ⟨_, r', v, by simp, .nest fit hu hu', rest⟩
    | .ret r, [] => cases h
    | .ret r, c :: s => exact ⟨[], r, w, rfl, .empty, h.1, ih h.2⟩

theorem balanced_iff : Balanced fits w ↔ Closes fits [] w :=
  ⟨fun h => by simpa using h.closes_append (s := []) (v := []), unwinds (s := [])⟩

theorem Balanced.append (hu : Balanced fits u) (hv : Balanced fits v) : Balanced fits (u ++ v) :=
  balanced_iff.2 (hu.closes_append.2 (balanced_iff.1 hv))

/-- A balanced word may be put anywhere, or taken out. -/
theorem Balanced.insert (h : Balanced fits w) :
    Balanced fits (u ++ (w ++ v)) ↔ Balanced fits (u ++ v) := by
  simp only [balanced_iff]
  generalize ([] : List C) = s
  induction u generalizing s with
  | nil => exact h.closes_append
  | cons a u ih => cases a <;> cases s <;> simp [ih]

theorem Balanced.wellMatched (h : Balanced fits w) : WellMatched w := by
  induction h with
  | empty => exact .empty
  | internal a _ ih => exact .internal a ih
  | nest _ _ _ hu hv => exact .nest trivial hu hv

theorem balanced_internals (l : List I) : Balanced fits (l.map .internal) := by
  induction l with
  | nil => exact .empty
  | cons a l ih => exact .internal a ih

theorem wellMatched_of_no_brackets (w : Word Empty Empty I) : WellMatched w := by
  induction w with
  | nil => exact .empty
  | cons a w ih => match a with | .internal a => exact .internal a ih

theorem closes_calls (a : List C) :
    Closes fits s (a.map .call ++ v) ↔ Closes fits (a.reverse ++ s) v := by
  induction a generalizing s <;> simp_all

namespace Nested

def empty : Nested C R I := ⟨[], .empty⟩

def append (u v : Nested C R I) : Nested C R I := ⟨u.val ++ v.val, u.2.append v.2⟩

def letter (a : I) : Nested C R I := ⟨[.internal a], .internal a .empty⟩

def wrap (c : C) (u : Nested C R I) (r : R) : Nested C R I :=
  ⟨.call c :: (u.val ++ [.ret r]), .nest trivial u.2 .empty⟩

def internals (l : List I) : Nested C R I := ⟨l.map .internal, balanced_internals l⟩

def context (u v : Nested C R I) : Context C R I := ⟨(u.val, v.val), u.2.append v.2⟩

end Nested

end Onps
