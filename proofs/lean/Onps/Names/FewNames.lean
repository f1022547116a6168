import Onps.Names.Scoped

/-!
# Finitely many names tell any two sets of registers apart (claim 6.5a)

A part of a history with all its frames closed matters to the rest only through the registers at
its two ends. So names that are in neither can be spelled anew, and three states are in sight at a
time: the two ends, and the point at which the part is split.
-/

namespace Onps
open List

variable {B B' : Nat} {S S' : Type} {g g' : Renaming String String} {spellings : List String}

def Registers.names (x : Registers B) : List (String × String) := (slots B).filterMap x.name

theorem Registers.length_names (x : Registers B) : x.names.length ≤ B :=
  Nat.le_trans (length_filterMap_le ..) (by simp [slots])

theorem Renaming.Carries.congr {x y : Registers B} (carries : g.Carries x y)
    (same : ∀ n ∈ x.names, g'.name n = g.name n) : g'.Carries x y := by
  refine ⟨carries.1, fun i hi => (carries.2 i hi).trans ?_⟩
  show (x.name i).map _ = (x.name i).map _
  cases held : x.name i with
  | none => rfl
  | some n => exact congrArg some (same n (mem_filterMap.2 ⟨i, mem_slots.2 hi, held⟩)).symm

theorem exists_unused {used : List String} (distinct : spellings.Nodup)
    (room : used.length < spellings.length) : ∃ s ∈ spellings, s ∉ used := by
  induction used generalizing spellings with
  | nil => exact (exists_mem_of_length_pos room).imp fun _ h => ⟨h, not_mem_nil⟩
  | cons u used ih =>
    obtain ⟨s, mem, unused⟩ := ih (distinct.erase u) (by rw [length_erase]; grind)
    have := distinct.mem_erase_iff.1 mem
    exact ⟨s, this.2, by simp [this.1, unused]⟩

/-- The renaming gives each of the names one of the spellings. -/
def Renaming.Into (g : Renaming String String) (spellings : List String)
    (names : List (String × String)) : Prop := ∀ n ∈ names, (g.name n).2 ∈ spellings

/-- While there is room, more names can be given such spellings, and the old ones keep theirs. -/
theorem Renaming.Into.extend {old} (into : g.Into spellings old) (distinct : spellings.Nodup) (more)
    (room : old.length + more.length ≤ spellings.length) :
    ∃ g' : Renaming String String, (∀ n ∈ old, g'.name n = g.name n) ∧ g'.Into spellings more := by
  induction more with
  | nil => exact ⟨g, fun _ _ => rfl, nofun⟩
  | cons n more ih =>
    obtain ⟨g₁, same, into₁⟩ := ih (by grind)
    by_cases known : n ∈ old ++ more
    · exact ⟨g₁, same, by grind [Renaming.Into]⟩
    obtain ⟨s, mem, unused⟩ :=
      exists_unused (used := (old ++ more).map fun m => (g₁.name m).2) distinct (by grind)
    obtain ⟨g₂, moved, rest⟩ := g₁.redirect (n := n) (n' := (n.1, s)) rfl
    have kept (m) (hm : m ∈ old ++ more) : g₂.name m = g₁.name m :=
      rest m (fun e => known (e ▸ hm)) fun e => unused (mem_map.2 ⟨m, hm, by rw [e]⟩)
    exact ⟨g₂, by grind, by grind [Renaming.Into]⟩

namespace Discipline

/-- On any stack, the history takes the registers from `x` to `y`, with the trace `w`. -/
def Leads (d : Discipline B S) (x : Registers B) (h : List Event) (y : Registers B)
    (w : List Canonical) : Prop :=
  ∀ frames rest, d.run ⟨x, frames⟩ (h ++ rest) =
    (d.run ⟨y, frames⟩ rest).map fun (s, v) => (s, w ++ v)

variable {d : Discipline B S} {x y m : Registers B} {u v : List Event} {w w' : List Canonical}

theorem Leads.nil : d.Leads x [] x [] := by simp [Leads]

theorem Leads.symbol (rest : d.Leads x v y w) (a) :
    d.Leads x (.internal (.inl a) :: v) y (.internal (.inl a) :: w) := fun frames _ => by
  simp [run, step, rest frames, Function.comp_def]

theorem Leads.name {n} (rest : d.Leads (d.mention x n).1 v y w) :
    d.Leads x (.internal (.inr n) :: v) y (.internal (.inr (d.mention x n).2) :: w) :=
  fun frames _ => by simp [run, step, rest frames, Function.comp_def]

theorem Leads.nest (nominal : d.Nominal) (inside : d.Leads x u m w)
    (rest : d.Leads (d.leave m (d.enter x).2) v y w') (c) :
    d.Leads x (.call c :: (u ++ .ret c :: v)) y (.call c :: (w ++ .ret c :: w')) :=
  fun frames _ => by simp [run, step, nominal.enter, inside _, rest frames, Function.comp_def]

theorem Leads.trace (leads : d.Leads d.empty v y w) : d.trace v = some w := by
  have := leads [] []
  simp only [append_nil] at this
  simp [Discipline.trace, start, this, run]

end Discipline

/-- Two sets of registers that read one history. -/
abbrev Both (B B' : Nat) := Registers B × Registers B'

def Both.names (x : Both B B') : List (String × String) := x.1.names ++ x.2.names

theorem Both.length_names (x : Both B B') : (Both.names x).length ≤ B + B' := by
  have := x.1.length_names
  have := x.2.length_names
  grind [Both.names]

def Both.Carried (g : Renaming String String) (x y : Both B B') : Prop :=
  g.Carries x.1 y.1 ∧ g.Carries x.2 y.2

theorem Both.Carried.congr {x y : Both B B'} (h : Both.Carried g x y)
    (same : ∀ n ∈ Both.names x, g'.name n = g.name n) : Both.Carried g' x y :=
  ⟨h.1.congr fun n hn => same n (mem_append_left _ hn),
    h.2.congr fun n hn => same n (mem_append_right _ hn)⟩

/-- Keep the spellings of the names in `x` and `y`, and find some for those in `z`, and for `n`. -/
theorem Both.make_room (distinct : spellings.Nodup) (room : 3 * (B + B') < spellings.length)
    {x y : Both B B'} (first : g.Into spellings (Both.names x))
    (last : g.Into spellings (Both.names y)) (z : Both B B') (n : String × String) :
    ∃ g' : Renaming String String,
      (∀ n ∈ Both.names x, g'.name n = g.name n) ∧ (∀ n ∈ Both.names y, g'.name n = g.name n) ∧
      g'.Into spellings (Both.names x) ∧ g'.Into spellings (Both.names y) ∧
      g'.Into spellings (Both.names z) ∧ (g'.name n).2 ∈ spellings := by
  have both : g.Into spellings (Both.names x ++ Both.names y) := by grind [Renaming.Into]
  obtain ⟨g', same, into⟩ := both.extend distinct (n :: Both.names z) (by
    have := Both.length_names x
    have := Both.length_names y
    have := Both.length_names z
    simp only [length_append, length_cons]
    omega)
  have left n (h : n ∈ Both.names x) := same n (mem_append_left _ h)
  have right n (h : n ∈ Both.names y) := same n (mem_append_right _ h)
  exact ⟨g', left, right, fun n h => left n h ▸ first n h, fun n h => right n h ▸ last n h,
    fun n h => into n (mem_cons_of_mem _ h), into n mem_cons_self⟩

variable {d : Discipline B S} {d' : Discipline B' S'}

/-- If `g` gives the names at both ends of a closed history some of the spellings, then a history
over those spellings alone joins the renamed ends, with the same two traces. -/
theorem respell (one : d.Nominal) (other : d'.Nominal) (distinct : spellings.Nodup)
    (room : 3 * (B + B') < spellings.length) {h : List Event} (closed : Balanced Eq h)
    (x : Both B B') :
    ∃ (y : Both B B') (w w' : _), d.Leads x.1 h y.1 w ∧ d'.Leads x.2 h y.2 w' ∧
      ∀ (g : Renaming String String) x', Both.Carried g x x' →
        g.Into spellings (Both.names x) → g.Into spellings (Both.names y) →
        ∃ k y', Balanced Eq k ∧ SpelledFrom spellings k ∧ Both.Carried g y y' ∧
          d.Leads x'.1 k y'.1 w ∧ d'.Leads x'.2 k y'.2 w' := by
  induction closed generalizing x with
  | empty =>
    exact ⟨x, [], [], .nil, .nil, fun g x' start _ _ => ⟨[], x', .empty, nofun, start, .nil, .nil⟩⟩
  | internal a _ ih =>
    cases a with
    | inl a =>
      obtain ⟨y, w, w', l, l', again⟩ := ih x
      refine ⟨y, _, _, l.symbol a, l'.symbol a, fun g x' start first last => ?_⟩
      obtain ⟨k, y', closed, spelled, stop, l, l'⟩ := again g x' start first last
      exact ⟨_, y', .internal (.inl a) closed, by simpa [SpelledFrom] using spelled, stop,
        l.symbol a, l'.symbol a⟩
    | inr n =>
      let z : Both B B' := ((d.mention x.1 n).1, (d'.mention x.2 n).1)
      obtain ⟨y, w, w', l, l', again⟩ := ih z
      refine ⟨y, _, _, l.name, l'.name, fun g x' start first last => ?_⟩
      obtain ⟨g₁, on_x, on_y, _, last, middle, fits⟩ :=
        Both.make_room distinct room first last z (n.type, n.spelling)
      have start := start.congr on_x
      obtain ⟨same, next⟩ := one.mention g₁ _ _ n start.1
      obtain ⟨same', next'⟩ := other.mention g₁ _ _ n start.2
      obtain ⟨k, y', closed, spelled, stop, l, l'⟩ := again g₁ (_, _) ⟨next, next'⟩ middle last
      refine ⟨_, y', .internal _ closed, fun m mem => ?_, stop.congr fun n h => (on_y n h).symm,
        same ▸ l.name, same' ▸ l'.name⟩
      cases mem with
      | head => exact fits
      | tail _ mem => exact spelled m mem
  | @nest c _ u v fit _ _ inner outer =>
    subst fit
    obtain ⟨m, a, a', i, i', inside⟩ := inner x
    let z : Both B B' := (d.leave m.1 (d.enter x.1).2, d'.leave m.2 (d'.enter x.2).2)
    obtain ⟨y, w, w', l, l', again⟩ := outer z
    refine ⟨y, _, _, i.nest one l c, i'.nest other l' c, fun g x' start first last => ?_⟩
    obtain ⟨g₁, on_x, on_y, first, last, middle, _⟩ :=
      Both.make_room distinct room first last z default
    obtain ⟨g₂, on_x', on_z, first, _, deep, _⟩ :=
      Both.make_room distinct room first middle m default
    have start := (start.congr on_x).congr on_x'
    obtain ⟨j, m', closed, spelled, stop, i, i'⟩ := inside g₂ x' start first deep
    have back : Both.Carried g₂ z (_, _) :=
      ⟨one.leave _ _ _ _ _ start.1 stop.1, other.leave _ _ _ _ _ start.2 stop.2⟩
    obtain ⟨k, y', closed', spelled', stop, l, l'⟩ :=
      again g₁ _ (back.congr fun n h => (on_z n h).symm) middle last
    exact ⟨_, y', .nest (c := c) rfl closed closed', by grind [SpelledFrom],
      stop.congr fun n h => (on_y n h).symm, i.nest one l c, i'.nest other l' c⟩

theorem few_names {h : List Event} (one : d.Nominal) (other : d'.Nominal)
    (distinct : spellings.Nodup) (room : 3 * (B + B') < spellings.length) (closed : Balanced Eq h) :
    ∃ k, Balanced Eq k ∧ SpelledFrom spellings k ∧
      d.trace k = d.trace h ∧ d'.trace k = d'.trace h := by
  obtain ⟨y, w, w', l, l', again⟩ := respell one other distinct room closed (d.empty, d'.empty)
  have none : Renaming.identity.Into spellings [] := nofun
  obtain ⟨g, _, into⟩ := none.extend distinct (Both.names (d.empty, d'.empty) ++ Both.names y) (by
    have := Both.length_names (d.empty, d'.empty)
    have := Both.length_names y
    simp only [length_append, length_nil]
    omega)
  obtain ⟨k, _, closed, spelled, _, m, m'⟩ := again g (d.empty, d'.empty)
    ⟨⟨rfl, fun i hi => by simp [one.empty i hi]⟩, rfl, fun i hi => by simp [other.empty i hi]⟩
    (fun n h => into n (mem_append_left _ h)) fun n h => into n (mem_append_right _ h)
  exact ⟨k, closed, spelled, m.trace.trans l.trace.symm, m'.trace.trans l'.trace.symm⟩

end Onps
