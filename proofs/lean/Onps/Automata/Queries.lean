import Onps.Definitions.Learning

/-! # What a number of weight queries can find out -/

namespace Onps
open List

variable {W K α β ι : Type} {n m : Nat} {P : (W → K) → α → Prop} {Q : (W → K) → β → Prop}

/-- One program finds, for each function, something that meets `P`, in at most `n` queries. -/
def Finds (n : Nat) (P : (W → K) → α → Prop) : Prop :=
  ∃ t : Asking W K α, ∀ f, t.cost f ≤ n ∧ P f (t.run f)

def Asking.bind (next : α → Asking W K β) : Asking W K α → Asking W K β
  | .answer a => next a
  | .ask w rest => .ask w fun x => (rest x).bind next

theorem Asking.bind_eq (next : α → Asking W K β) (t : Asking W K α) (f) :
    (t.bind next).run f = (next (t.run f)).run f ∧
      (t.bind next).cost f = t.cost f + (next (t.run f)).cost f := by
  induction t with
  | answer => simp [bind, run, cost]
  | ask w rest ih => simp only [bind, run, cost, ih, true_and]; omega

namespace Finds

theorem answer (a) (h : ∀ f, P f a) : Finds n P := ⟨.answer a, fun f => ⟨Nat.zero_le _, h f⟩⟩

theorem ask (w : W) : Finds 1 fun (f : W → K) x => x = f w :=
  ⟨.ask w .answer, fun _ => ⟨Nat.le_refl _, rfl⟩⟩

theorem mono {P' : (W → K) → α → Prop} (h : Finds n P) (le : n ≤ m) (to : ∀ f a, P f a → P' f a) :
    Finds m P' :=
  h.imp fun _ h f => ⟨Nat.le_trans (h f).1 le, to _ _ (h f).2⟩

theorem bind (h : Finds n P) (next : ∀ a, Finds m fun f b => P f a → Q f b) : Finds (n + m) Q := by
  obtain ⟨t, h⟩ := h
  refine ⟨t.bind fun a => (next a).choose, fun f => ?_⟩
  have rest := (next (t.run f)).choose_spec f
  rw [(t.bind_eq _ f).1, (t.bind_eq _ f).2]
  exact ⟨Nat.add_le_add (h f).1 rest.1, rest.2 (h f).2⟩

theorem map (h : Finds n P) (g : α → β) (to : ∀ f a, P f a → Q f (g a)) : Finds n Q :=
  h.bind (m := 0) fun a => answer (g a) fun f => to f a

theorem each (any : α) (l : List ι) {value : ι → (W → K) → α}
    (h : ∀ i, Finds n fun f a => a = value i f) :
    Finds (l.length * n) fun f (t : ι → α) => ∀ i ∈ l, t i = value i f := by
  classical
  induction l with
  | nil => exact answer (fun _ => any) fun _ => nofun
  | cons i l ih =>
    rw [length_cons, Nat.succ_mul]
    exact ih.bind fun t => (h i).map (fun a j => if j = i then a else t j) (by grind)

end Finds

end Onps
