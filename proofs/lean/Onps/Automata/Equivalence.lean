import Onps.Automata.Search
import Onps.Automata.Words

/-!
# The comparison of two finite deterministic machines is right (claim 6.5a)

Each summary that the search derives is that of a word. Once nothing is pending, the summary of
each word is a combination of known ones, since a step is linear in each summary that it joins.
-/

namespace Onps
open Lean.Grind List

variable {K C R I Q Q' : Type} [Field K] {u v w : Word C R I}

namespace DVPA
variable (A : DVPA K C R I Q)

/-- On any stack, the word leads from `p` to `q` with the weight `x`. -/
def Leads (p : Q) (w : Word C R I) (x : K) (q : Q) : Prop :=
  ∀ v s, A.run (w ++ v) p s = x * A.run v q s

theorem run_eq_zero (p) {s : List (C × Q)} (h : ¬ Closes (fun _ _ => True) (s.map (·.1)) w) :
    A.run w p s = 0 := by
  induction w generalizing p s with
  | nil => cases s <;> simp_all [run]
  | cons a w ih =>
    match a, s with
    | .ret _, [] => rfl
    | .internal _, _ | .call _, _ | .ret _, _ :: _ =>
      rw [run, ih _ (by simpa using h), Semiring.mul_zero]

variable {A} {p q m : Q} {x y : K}

theorem Leads.nil : A.Leads p [] 1 p := fun _ _ => (Semiring.one_mul _).symm

theorem Leads.internal (h : A.Leads p u x q) (a) :
    A.Leads p (u ++ [.internal a]) (x * (A.internal a q).1) (A.internal a q).2 := fun _ _ => by
  simp [h _, run, Semiring.mul_assoc]

theorem Leads.nest {c} (h : A.Leads p u x q) (inner : A.Leads (A.call c q).2 v y m) (r) :
    A.Leads p (u ++ .call c :: (v ++ [.ret r]))
      (x * (A.call c q).1 * y * (A.ret r (c, q) m).1) (A.ret r (c, q) m).2 := fun _ _ => by
  simp [h _, inner _, run, Semiring.mul_assoc]

theorem Leads.weight (h : A.Leads A.start w x q) : A.weight w = x * A.final q := by
  simpa [run, DVPA.weight] using h [] []

end DVPA

namespace Comparison
variable (P : Comparison K C R I Q Q') {known : List (Summary K Q Q')} {s inner : Summary K Q Q'}

/-- `s` is the summary of the word `w`. -/
def Summarises (s : Summary K Q Q') (w : Word C R I) : Prop :=
  P.one.Leads s.source.1 w s.weights.1 s.target.1 ∧
  P.other.Leads s.source.2 w s.weights.2 s.target.2

variable {P}

theorem Summarises.empty {p} : P.Summarises (.empty p) [] := ⟨.nil, .nil⟩

theorem Summarises.internal (h : P.Summarises s u) (a) :
    P.Summarises (P.internal s a) (u ++ [.internal a]) := ⟨h.1.internal a, h.2.internal a⟩

theorem Summarises.nest {c} (h : P.Summarises s u) (inside : P.Summarises inner v)
    (fits : inner.source = (P.call s c).after.target) (r) :
    P.Summarises (P.ret (P.call s c) inner r) (u ++ .call c :: (v ++ [.ret r])) := by
  rw [Summarises, fits] at inside
  exact ⟨h.1.nest inside.1 r, h.2.nest inside.2 r⟩

theorem Derived.word (h : P.Derived s) : ∃ w, (∀ a ∈ w, P.alphabet.Has a) ∧ P.Summarises s w := by
  induction h with
  | step _ follows ih =>
    cases follows with
    | start | call => exact ⟨[], nofun, .empty⟩
    | internal hs ha =>
      obtain ⟨u, over, h⟩ := ih _ hs
      refine ⟨_, ?_, h.internal _⟩
      grind [Alphabet.Has]
    | ret hs hc hi fits hr =>
      obtain ⟨u, over, h⟩ := ih _ hs
      obtain ⟨v, over', inside⟩ := ih _ hi
      exact ⟨_, by grind [Alphabet.Has], h.nest inside fits _⟩

variable (closed : ∀ t, P.Follows known t → Spanned known t)
include closed

theorem spanned_internal {a} (h : Spanned known s) (ha : a ∈ P.alphabet.internals) :
    Spanned known (P.internal s a) := fun x y all => by
  have := h (x * (P.one.internal a s.target.1).1) (y * (P.other.internal a s.target.2).1)
    fun t ht source target => by
      have := closed _ (.internal ht ha) x y
      simp only [internal, Summary.step, source, target] at this all
      have := this all
      clear all closed; grind
  simp only [internal, Summary.step]
  clear all closed; grind

/-- The inner summary need be spanned only if the search has met its source. -/
theorem spanned_nest {c r} (h : Spanned known s) (fits : inner.source = (P.call s c).after.target)
    (inside : Spanned known (.empty inner.source) → Spanned known inner)
    (hc : c ∈ P.alphabet.calls) (hr : r ∈ P.alphabet.returns) :
    Spanned known (P.ret (P.call s c) inner r) := fun x y all => by
  simp only [ret, call, Summary.step] at all fits ⊢
  let x' := x * (P.one.call c s.target.1).1 * (P.one.ret r (c, s.target.1) inner.target.1).1
  let y' := y * (P.other.call c s.target.2).1 * (P.other.ret r (c, s.target.2) inner.target.2).1
  have := h (x' * inner.weights.1) (y' * inner.weights.2) fun t ht source target => by
    have meets : inner.source = (P.call t c).after.target := by
      simp only [call, Summary.step, target, fits]
    have := inside (meets ▸ closed _ (.call ht hc)) (x' * t.weights.1) (y' * t.weights.2)
      fun k hk source' target' => by
        have := closed _ (.ret ht hc hk (source'.trans meets) hr) x y
        simp only [ret, call, Summary.step, source, target, target'] at this
        have := this all
        clear all closed; grind
    clear all closed; grind
  clear all closed; grind

/-- Any summary can be extended by a well-matched word, and stays spanned if it was. -/
theorem extend (nested : WellMatched w) (over : ∀ a ∈ w, P.alphabet.Has a) (h : P.Summarises s u) :
    ∃ t, P.Summarises t (u ++ w) ∧ t.source = s.source ∧ (Spanned known s → Spanned known t) := by
  induction nested generalizing s u with
  | empty => exact ⟨s, by simpa using h, rfl, id⟩
  | internal a _ ih =>
    obtain ⟨ha, over⟩ := forall_mem_cons.1 over
    obtain ⟨t, word, source, spanned⟩ := ih over (h.internal a)
    exact ⟨t, by simpa using word, source, fun h => spanned (spanned_internal closed h ha)⟩
  | @nest c r _ _ _ _ _ first rest =>
    simp only [forall_mem_cons, forall_mem_append] at over
    obtain ⟨hc, over, hr, over'⟩ := over
    obtain ⟨inner, inside, fits, deep⟩ := first over (.empty (p := (P.call s c).after.target))
    obtain ⟨t, word, source, spanned⟩ := rest over' (h.nest inside fits r)
    exact ⟨t, by simpa using word, source, fun h =>
      spanned (spanned_nest closed h fits (fits ▸ deep) hc hr)⟩

omit closed

theorem Summarises.agree (h : P.Summarises s w) (source : s.source = P.start) :
    P.one.weight w = P.other.weight w ↔
      s.weights.1 * P.one.final s.target.1 = s.weights.2 * P.other.final s.target.2 := by
  rw [Summarises, source] at h
  rw [h.1.weight, h.2.weight]

theorem decides [DecidableEq K] [DecidableEq Q] [DecidableEq Q']
    (one : P.one.FiniteOver P.alphabet) (other : P.other.FiniteOver P.alphabet) :
    Decides P.answer (∀ w, (∀ a ∈ w, P.alphabet.Has a) → P.one.weight w = P.other.weight w) := by
  refine ⟨(P.searching_start.halts one other).imp fun _ => mt Option.map_eq_none_iff.1, ?_⟩
  intro fuel _ e
  obtain ⟨known, found, rfl⟩ := Option.map_eq_some_iff.1 e
  have done := P.searching_start.result found
  have closed t follows := (done.complete t follows).resolve_right not_mem_nil
  simp only [all_eq_true, decide_eq_true_eq]
  refine ⟨fun agree w over => ?_, fun agree s hs source => ?_⟩
  · by_cases nested : WellMatched w
    · obtain ⟨t, word, source, spanned⟩ := extend closed nested over (.empty (p := P.start))
      refine (word.agree source).2 ?_
      have := spanned (closed _ .start) (P.one.final t.target.1) (-P.other.final t.target.2)
        fun k hk same target => by
          have := target ▸ agree k hk (same.trans source)
          clear agree closed; grind
      clear agree closed; grind
    · have open_ := mt balanced_iff.2 nested
      exact (P.one.run_eq_zero _ (s := []) open_).trans (P.other.run_eq_zero _ (s := []) open_).symm
  · obtain ⟨w, over, word⟩ := (done.known_derived s hs).word
    exact (word.agree source).1 (agree w over)

end Comparison

end Onps
