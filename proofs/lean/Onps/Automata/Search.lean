import Onps.Automata.Sums
import Onps.Definitions.Comparison

/-!
# The search for summaries halts, and then spans all that follows from them (claim 6.5a)

Pairs of weights lie in a plane, so at most two summaries with the same ends become known.
-/

namespace Onps
open Lean.Grind List

variable {K C R I Q Q' : Type} [Field K] {known pending : List (Summary K Q Q')}
  {s t : Summary K Q Q'}

/-- Each linear equation that the known summaries with its ends satisfy, `s` satisfies too. -/
def Spanned (known : List (Summary K Q Q')) (s : Summary K Q Q') : Prop :=
  ∀ a b : K, (∀ t ∈ known, t.source = s.source → t.target = s.target →
    a * t.weights.1 + b * t.weights.2 = 0) → a * s.weights.1 + b * s.weights.2 = 0

theorem Spanned.cons (h : Spanned known t) : Spanned (s :: known) t :=
  fun a b all => h a b fun u hu => all u (mem_cons_of_mem _ hu)

theorem Spanned.self : Spanned (s :: known) s := fun _ _ all => all s mem_cons_self rfl rfl

namespace Comparison
variable (P : Comparison K C R I Q Q')

/-- The summaries that one step makes of the known ones. -/
inductive Follows (known : List (Summary K Q Q')) : Summary K Q Q' → Prop
  | start : Follows known (.empty P.start)
  | internal {s a} : s ∈ known → a ∈ P.alphabet.internals → Follows known (P.internal s a)
  | call {s c} : s ∈ known → c ∈ P.alphabet.calls → Follows known (.empty (P.call s c).after.target)
  | ret {s c inner r} : s ∈ known → c ∈ P.alphabet.calls → inner ∈ known →
    inner.source = (P.call s c).after.target → r ∈ P.alphabet.returns →
    Follows known (P.ret (P.call s c) inner r)

inductive Derived : Summary K Q Q' → Prop
  | step {known : List _} {t : Summary K Q Q'} :
    (∀ s ∈ known, Derived s) → P.Follows known t → Derived t

theorem Derived.ends {P : Comparison K C R I Q Q'} (one : P.one.FiniteOver P.alphabet)
    (other : P.other.FiniteOver P.alphabet) :
    ∃ states : List (Q × Q'), ∀ s, P.Derived s → s.source ∈ states ∧ s.target ∈ states := by
  obtain ⟨l, start, next⟩ := one
  obtain ⟨l', start', next'⟩ := other
  refine ⟨pairs l l', fun s derived => ?_⟩
  simp only [mem_pairs]
  induction derived with
  | step _ follows ih =>
    cases follows with
    | start => exact ⟨⟨start, start'⟩, start, start'⟩
    | internal hs ha =>
      obtain ⟨source, p, p'⟩ := ih _ hs
      exact ⟨source, (next _ p).1 _ ha, (next' _ p').1 _ ha⟩
    | call hs hc =>
      obtain ⟨_, p, p'⟩ := ih _ hs
      have := And.intro ((next _ p).2 _ hc).1 ((next' _ p').2 _ hc).1
      exact ⟨this, this⟩
    | ret hs hc hi _ hr =>
      obtain ⟨source, p, p'⟩ := ih _ hs
      obtain ⟨_, q, q'⟩ := ih _ hi
      exact ⟨source, ((next _ p).2 _ hc).2 _ hr _ q, ((next' _ p').2 _ hc).2 _ hr _ q'⟩

end Comparison

variable [DecidableEq K]

/-- No vector is spanned by those after it. -/
def Unspanned : List (K × K) → Prop
  | [] => True
  | v :: l => spans l v = false ∧ Unspanned l

theorem Unspanned.length_le : ∀ {l : List (K × K)}, Unspanned l → l.length ≤ 2
  | [], _ | [_], _ | [_, _], _ => by simp
  | _ :: _ :: _ :: _, h => by simp [Unspanned, spans] at h

theorem Unspanned.equation {l : List (K × K)} {v} {a b : K} (free : Unspanned l) (h : spans l v)
    (all : ∀ u ∈ l, a * u.1 + b * u.2 = 0) : a * v.1 + b * v.2 = 0 := by
  match l with
  | [] => simp [spans] at h; grind
  | [u] => simp [Unspanned, spans] at free h all; by_cases u.1 = 0 <;> grind
  | [u, u'] =>
    have := all u (by simp)
    have := all u' (by simp)
    have : u'.1 * u.2 ≠ u'.2 * u.1 := by simpa [spans] using free.1
    have : a = 0 ∧ b = 0 := by constructor <;> grind
    grind
  | _ :: _ :: _ :: _ => simp [Unspanned, spans] at free

theorem length_le_of_classes {α κ : Type} [DecidableEq κ] (key : α → κ) (keys : List κ) {n : Nat}
    (l : List α) (mem : ∀ a ∈ l, key a ∈ keys) (few : ∀ k, l.countP (key · = k) ≤ n) :
    l.length ≤ keys.length * n := by
  induction keys generalizing l with
  | nil => simp [eq_nil_iff_forall_not_mem.2 fun a h => not_mem_nil (mem a h)]
  | cons k keys ih =>
    have rest := ih (l.filter (key · ≠ k)) (by grind)
      fun k' => Nat.le_trans (filter_sublist.countP_le) (few k')
    have split := length_eq_countP_add_countP (key · = k) (l := l)
    have := few k
    simp only [← countP_eq_length_filter, decide_eq_true_eq, ne_eq] at rest split
    rw [length_cons, Nat.succ_mul]
    omega

variable [DecidableEq Q] [DecidableEq Q']

namespace Comparison
variable (P : Comparison K C R I Q Q')

def callsAfter (known : List (Summary K Q Q')) : List (OpenCall K C Q Q') :=
  known.flatMap fun s => P.alphabet.calls.map (P.call s)

/-- What becomes pending when `s` becomes known. -/
def extensions (known : List (Summary K Q Q')) (s : Summary K Q Q') : List (Summary K Q Q') :=
  let own := P.alphabet.calls.map (P.call s)
  P.alphabet.internals.map (P.internal s) ++ own.map (.empty ·.after.target) ++
    P.closed own (s :: known) ++ P.closed (P.callsAfter known) [s]

omit [DecidableEq K] in
theorem mem_closed {calls} : t ∈ P.closed calls known ↔ ∃ o ∈ calls, ∃ inner ∈ known,
    inner.source = o.after.target ∧ ∃ r ∈ P.alphabet.returns, P.ret o inner r = t := by
  simp only [closed, mem_flatMap, mem_filter, mem_map, decide_eq_true_eq, and_assoc]

omit [DecidableEq K] in
theorem follows_of_extension (h : t ∈ P.extensions known s) : P.Follows (s :: known) t := by
  simp only [extensions, mem_append, mem_closed, callsAfter, mem_map, mem_flatMap] at h
  obtain ((⟨a, ha, rfl⟩ | ⟨_, ⟨c, hc, rfl⟩, rfl⟩) | ⟨_, ⟨c, hc, rfl⟩, _, hi, fits, r, hr, rfl⟩) |
    ⟨_, ⟨u, hu, c, hc, rfl⟩, _, hi, fits, r, hr, rfl⟩ := h
  · exact .internal mem_cons_self ha
  · exact .call mem_cons_self hc
  · exact .ret mem_cons_self hc hi fits hr
  · exact .ret (mem_cons_of_mem _ hu) hc (mem_singleton.1 hi ▸ mem_cons_self) fits hr

omit [DecidableEq K] in
theorem follows_cons (h : P.Follows (s :: known) t) :
    P.Follows known t ∨ t ∈ P.extensions known s := by
  simp only [extensions, mem_append, mem_closed, callsAfter, mem_map, mem_flatMap]
  cases h with
  | start => exact .inl .start
  | internal hs ha =>
    obtain rfl | old := mem_cons.1 hs
    · exact .inr (.inl (.inl (.inl ⟨_, ha, rfl⟩)))
    · exact .inl (.internal old ha)
  | call hs hc =>
    obtain rfl | old := mem_cons.1 hs
    · exact .inr (.inl (.inl (.inr ⟨_, ⟨_, hc, rfl⟩, rfl⟩)))
    · exact .inl (.call old hc)
  | ret hs hc hi fits hr =>
    obtain rfl | old := mem_cons.1 hs
    · exact .inr (.inl (.inr ⟨_, ⟨_, hc, rfl⟩, _, hi, fits, _, hr, rfl⟩))
    obtain rfl | old' := mem_cons.1 hi
    · exact .inr (.inr ⟨_, ⟨_, old, _, hc, rfl⟩, _, mem_cons_self, fits, _, hr, rfl⟩)
    · exact .inl (.ret old hc old' fits hr)

theorem search_step {fuel} : P.search (fuel + 1) known (P.callsAfter known) (s :: pending) =
    if spans (weightsBetween known s.source s.target) s.weights then
      P.search fuel known (P.callsAfter known) pending
    else P.search fuel (s :: known) (P.callsAfter (s :: known)) (pending ++ P.extensions known s) :=
  rfl

/-- The invariant of the search. -/
structure Searching (known pending : List (Summary K Q Q')) : Prop where
  known_derived : ∀ s ∈ known, P.Derived s
  pending_derived : ∀ s ∈ pending, P.Derived s
  independent : ∀ p q, Unspanned (weightsBetween known p q)
  complete : ∀ t, P.Follows known t → Spanned known t ∨ t ∈ pending

theorem searching_start : P.Searching [] [.empty P.start] where
  known_derived := nofun
  pending_derived := forall_mem_singleton.2 (.step (known := []) nofun .start)
  independent _ _ := trivial
  complete t follows := by cases follows <;> simp_all

variable {P}

theorem Searching.drop (h : P.Searching known (s :: pending))
    (spanned : spans (weightsBetween known s.source s.target) s.weights) :
    P.Searching known pending := by
  refine ⟨h.known_derived, (forall_mem_cons.1 h.pending_derived).2, h.independent, fun t f => ?_⟩
  obtain old | mem := h.complete t f
  · exact .inl old
  obtain rfl | later := mem_cons.1 mem
  · refine .inl fun a b all => (h.independent _ _).equation spanned ?_
    simp only [weightsBetween, forall_mem_map, mem_filter, decide_eq_true_eq]
    exact fun u ⟨mem, target, source⟩ => all u mem source target
  · exact .inr later

theorem Searching.keep (h : P.Searching known (s :: pending))
    (new : ¬ spans (weightsBetween known s.source s.target) s.weights) :
    P.Searching (s :: known) (pending ++ P.extensions known s) := by
  obtain ⟨first, rest⟩ := forall_mem_cons.1 h.pending_derived
  have derived := forall_mem_cons.2 ⟨first, h.known_derived⟩
  refine ⟨derived, forall_mem_append.2 ⟨rest, fun _ m => .step derived (P.follows_of_extension m)⟩,
    fun p q => ?_, fun t follows => ?_⟩
  · simp only [weightsBetween, filter_cons, decide_eq_true_eq]
    split
    · obtain ⟨rfl, rfl⟩ := ‹_ ∧ _›
      exact ⟨Bool.eq_false_iff.2 new, h.independent _ _⟩
    · exact h.independent p q
  · obtain old | new := P.follows_cons follows
    · obtain spanned | mem := h.complete t old
      · exact .inl spanned.cons
      · exact (mem_cons.1 mem).imp (fun (e : t = s) => e ▸ .self) (mem_append_left _)
    · exact .inr (mem_append_right _ new)

theorem Searching.result {fuel result} (h : P.Searching known pending)
    (e : P.search fuel known (P.callsAfter known) pending = some result) :
    P.Searching result [] := by
  induction fuel generalizing known pending with
  | zero => cases pending <;> cases e; exact h
  | succ fuel ih =>
    obtain _ | ⟨s, pending⟩ := pending
    · cases e; exact h
    rw [search_step] at e
    split at e
    · exact ih (h.drop ‹_›) e
    · exact ih (h.keep ‹_›) e

theorem Searching.bounded (one : P.one.FiniteOver P.alphabet)
    (other : P.other.FiniteOver P.alphabet) :
    ∃ n, ∀ known pending, P.Searching known pending → known.length ≤ n := by
  obtain ⟨states, ends⟩ := Derived.ends one other
  refine ⟨(pairs states states).length * 2, fun known _ h => ?_⟩
  refine length_le_of_classes (fun s => (s.target, s.source)) _ _
    (fun s hs => mem_pairs.2 (ends s (h.known_derived s hs)).symm) fun (q, p) => ?_
  simpa only [weightsBetween, length_map, countP_eq_length_filter, Prod.mk.injEq]
    using (h.independent p q).length_le

/-- Each step adds a known summary, of which there are few, or else shortens what is pending. -/
theorem Searching.halts (h : P.Searching known pending) (one : P.one.FiniteOver P.alphabet)
    (other : P.other.FiniteOver P.alphabet) :
    ∃ fuel, P.search fuel known (P.callsAfter known) pending ≠ none := by
  obtain ⟨n, bounded⟩ := Searching.bounded one other
  induction room : n - known.length using Nat.strongRecOn generalizing known pending with
  | ind _ outer =>
    induction pending with
    | nil => exact ⟨0, nofun⟩
    | cons s pending inner =>
      by_cases spanned : spans (weightsBetween known s.source s.target) s.weights
      · obtain ⟨fuel, halts⟩ := inner (h.drop spanned)
        exact ⟨fuel + 1, by rwa [search_step, if_pos spanned]⟩
      · have := bounded _ _ (h.keep spanned)
        obtain ⟨fuel, halts⟩ := outer _ (by grind) (h.keep spanned) rfl
        exact ⟨fuel + 1, by rwa [search_step, if_neg spanned]⟩

end Comparison

end Onps
