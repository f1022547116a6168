import Onps.Definitions.Names

/-! # The group of renamings, and claim 6.2 for any equivariant update -/

namespace Onps

variable {T N : Type}

namespace Renaming

def identity : Renaming T N := ⟨fun _ n => n, fun _ n => n, fun _ _ => rfl, fun _ _ => rfl⟩

def inverse (g : Renaming T N) : Renaming T N := ⟨g.back, g.to, g.to_back, g.back_to⟩

def andThen (g g' : Renaming T N) : Renaming T N :=
  ⟨fun t n => g'.to t (g.to t n), fun t n => g.back t (g'.back t n),
    by simp [back_to], by simp [to_back]⟩

@[simp] theorem name_inj (g : Renaming T N) {n m} : g.name n = g.name m ↔ n = m := by
  refine ⟨fun h => ?_, congrArg _⟩
  simpa [name, inverse, back_to, Prod.ext_iff] using congrArg g.inverse.name h

theorem map_name_eq (g : Renaming T N) {held : Option (T × N)} {n} :
    held.map g.name = some (g.name n) ↔ held = some n := by
  cases held <;> simp

/-- Follow `g` by a swap, so that `n` goes to `n'`. Names that meet neither keep their images. -/
theorem redirect (g : Renaming T N) {n n' : T × N} (type : n.1 = n'.1) :
    ∃ g' : Renaming T N, g'.name n = n' ∧ ∀ m, m ≠ n → g.name m ≠ n' → g'.name m = g.name m := by
  classical
  let swap (t : T) (a : N) : N :=
    if t = n.1 then if a = g.to t n.2 then n'.2 else if a = n'.2 then g.to t n.2 else a else a
  have twice (t a) : swap t (swap t a) = a := by grind
  refine ⟨g.andThen ⟨swap, swap, twice, twice⟩, by grind [name, andThen], fun m ne => ?_⟩
  have := mt g.name_inj.1 ne
  grind [name, andThen]

/-- Two names with one code: some renaming takes one to the other, and is `g` on the held names. -/
theorem of_same_code (g : Renaming T N) (Held : T × N → Prop) {n n' : T × N} (type : n.1 = n'.1)
    (same : g.name n = n' ∨ ¬ Held n ∧ ∀ m, Held m → g.name m ≠ n') :
    ∃ g' : Renaming T N, g'.name n = n' ∧ ∀ m, Held m → g'.name m = g.name m := by
  obtain e | fresh := same
  · exact ⟨g, e, fun _ _ => rfl⟩
  · obtain ⟨g', e, rest⟩ := g.redirect type
    exact ⟨g', e, by grind⟩

end Renaming

namespace System
variable {S L X Action Output : Type} (M : System T N S L X Action Output)

theorem code_rename (g x l n) :
    M.code (M.rename g x) (l, Option.map g.name n) = M.code x (l, n) := by
  cases n with
  | none => rfl
  | some n => simp only [code, Option.map_some, M.held_rename, g.map_name_eq]; rfl

theorem trace_rename (g x h) :
    M.trace (M.rename g x) (List.map (fun (l, n) => (l, n.map g.name)) h) = M.trace x h := by
  induction h generalizing x with
  | nil => rfl
  | cons a h ih => simp [trace, code_rename, M.action_rename, M.update_rename, ih]

theorem after_rename (g x h t) :
    M.after (M.rename g x) (List.map (fun (l, n) => (l, n.map g.name)) h) t =
      M.rename g (M.after x h t) := by
  simp only [after, ← List.map_take]
  induction h.take t generalizing x with
  | nil => rfl
  | cons a h ih => simp [M.update_rename, ih]

theorem of_same_code {g x a a'} (same : M.code (M.rename g x) a' = M.code x a) :
    ∃ g', M.rename g x = M.rename g' x ∧ a' = (a.1, a.2.map g'.name) := by
  obtain ⟨l, _ | n⟩ := a <;> obtain ⟨l', _ | n'⟩ := a' <;>
    simp only [code, Option.map_some, Option.map_none, Prod.mk.injEq, Option.some.injEq,
      reduceCtorEq, and_false, funext_iff, M.held_rename] at same
  · exact ⟨g, rfl, by simp [same.1]⟩
  obtain ⟨rfl, type, block⟩ := same
  obtain ⟨g', e, rest⟩ := g.of_same_code (fun m => ∃ i, M.held x i = some m) type.symm (by
    by_cases held : ∃ i, M.held x i = some n
    · obtain ⟨i, hi⟩ := held
      exact .inl (by simpa [hi] using block i)
    · exact .inr ⟨held, fun m ⟨i, hi⟩ e => held ⟨i, block i ▸ by simp [hi, e]⟩⟩)
  exact ⟨g', M.supported _ _ _ fun i m hi => (rest m ⟨i, hi⟩).symm, by simp [e]⟩

theorem same_orbits (g x h h') (same : M.trace (M.rename g x) h' = M.trace x h) (t) :
    ∃ g', M.after (M.rename g x) h' t = M.rename g' (M.after x h t) := by
  induction t generalizing g x h h' with
  | zero => exact ⟨g, rfl⟩
  | succ t ih =>
    match h, h' with
    | [], [] => exact ⟨g, rfl⟩
    | [], _ :: _ | _ :: _, [] => simp [trace] at same
    | a :: h, a' :: h' =>
      simp only [trace, List.cons.injEq, Prod.mk.injEq] at same
      obtain ⟨g', e, rfl⟩ := M.of_same_code same.1.1
      have rest := same.2
      simp only [after, List.take_succ_cons, List.foldl_cons, e, M.update_rename] at rest ⊢
      exact ih g' _ h h' rest

/-- The system that keeps the last `B` names. Its output is how many it has. -/
def lastNames (T N : Type) (B : Nat) : System T N Nat Unit (List (T × N)) Unit Nat where
  rename g := List.map g.name
  held x i := x[i]?
  update x a := (a.2.toList ++ x).take B
  action _ _ := ()
  output := List.length
  held_rename := by simp
  supported g g' x h := List.map_congr_left fun n hn => (List.getElem?_of_mem hn).elim (h · n)
  update_rename g x l n := by cases n <;> simp
  action_rename _ _ := rfl
  output_rename := by simp

end System

end Onps
