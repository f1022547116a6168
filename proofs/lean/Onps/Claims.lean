import Onps.Statements
import Onps.Analysis.Claims
import Onps.Automata.Dyck
import Onps.Automata.Learning
import Onps.Automata.Realisation
import Onps.Automata.Witnesses
import Onps.Names.Decision
import Onps.Names.EvictionOrder
import Onps.Names.Orbits
import Onps.Names.TopFrame
import Onps.Nominal.Realisation
import Onps.Nominal.ShortRows

/-! # A theorem for each statement, under the statement's name. Analysis has its own list -/

namespace Claim
open Onps List

theorem «5.1».identityBlock : Statement.«5.1».identityBlock := fun _ _ _ _ => dyck_entry

theorem «5.1».rankAtLeast : Statement.«5.1».rankAtLeast := fun _ _ m _ k _ h => by
  simpa using dyck_rank_ge h (nodup_tuples (nodup_finRange m) k)

theorem «5.1».infiniteRank : Statement.«5.1».infiniteRank := fun _ _ _ _ => dyck_infinite_rank

theorem «5.1a».cut : Statement.«5.1a».cut := fun _ _ _ _ d => length_stacks ▸ dyck_cut_rank d

theorem «5.1a».block : Statement.«5.1a».block := fun _ _ _ _ d => length_stacks ▸ dyck_block_rank d

theorem «5.2».noWFA : Statement.«5.2».noWFA := fun _ _ _ _ n pos machine =>
  dyck_infinite_rank n pos machine.flat_rank

theorem «5.2».oneStateVPA : Statement.«5.2».oneStateVPA := fun _ _ _ _ => dyckMachine_weight

theorem «5.3».window : Statement.«5.3».window := fun _ _ _ _ _ _ _ _ L _ mass => by
  simpa using window_accuracy (mass (replicate L (.internal ())))

theorem «5.3».stack : Statement.«5.3».stack := fun _ => stack_predicts

theorem «5.a».fourStates : Statement.«5.a».fourStates := fun _ _ =>
  ⟨threeLetters_rank, fun n machine => threeLetters_rank.2 n machine.nested_rank⟩

theorem «5.a».refuted : Statement.«5.a».refuted := fun K _ quoted => by
  obtain ⟨rank, needs⟩ := «5.a».fourStates K
  obtain ⟨k, few, machine⟩ := quoted _ 2 (fun w h => absurd (wellMatched_of_no_brackets w) h) rank.1
  have := needs k machine
  omega

theorem «5.a».noMachine : Statement.«5.a».noMachine := fun _ _ _ =>
  ⟨factorials_nested, factorials_rank, factorials_no_machine⟩

theorem «5.b».bounds : Statement.«5.b».bounds := fun _ _ _ _ _ _ _ machine =>
  ⟨machine.nested_rank, machine.context_rank⟩

theorem «5.b».attained : Statement.«5.b».attained := fun _ _ => bounds_attained

theorem «5.c».characterisation : Statement.«5.c».characterisation := fun _ _ _ _ _ _ _ finite =>
  ⟨fun ⟨_, machine⟩ => ⟨machine.onNestedWords, machine.context_rank.hasRank⟩,
    fun ⟨nested, r, rank⟩ => ⟨r, _, realise_context finite nested rank.1⟩⟩

theorem «5.c».size : Statement.«5.c».size := fun _ _ _ _ _ _ _ _ finite nested rank =>
  realise_context finite nested rank.1

theorem «5.d».minimal : Statement.«5.d».minimal :=
  fun _ _ _ _ _ _ _ _ finite nested rank faithful =>
  ⟨realise_faithful finite nested rank faithful, fun k machine => rank.2 k machine.nested_rank⟩

theorem «5.d».example : Statement.«5.d».example := fun _ _ _ _ => dyck_faithful

theorem «5.e».learner : Statement.«5.e».learner := fun K _ _ _ _ calls returns internals hC hR hI =>
  let letters : Learning.Letters .. := ⟨calls, returns, internals, hC, hR, hI⟩
  ⟨_, Learning.learner letters K, fun _ _ m nested rank => Learning.learns letters m nested rank.1⟩

theorem «6.2».sameTrace : Statement.«6.2».sameTrace := fun B policy =>
  shipped_eq B policy ▸ rules_equivariant

theorem «6.2».sameOrbits : Statement.«6.2».sameOrbits := fun B policy _ _ _ _ _ _ _ _ =>
  shipped_eq B policy ▸ rules_same_orbits

theorem «6.2».scopedSameTrace : Statement.«6.2».scopedSameTrace := fun B _ _ _ _ _ _ =>
  scoped_eq B ▸ scoped_equivariant

theorem «6.2».scopedSameOrbits : Statement.«6.2».scopedSameOrbits := fun B _ _ _ _ _ _ _ =>
  scoped_eq B ▸ scoped_same_orbits

theorem «6.2».generalSameTrace : Statement.«6.2».generalSameTrace := fun _ _ _ _ _ _ _ M g x h =>
  ⟨M.trace_rename g x h, fun t =>
    ⟨M.after_rename g x h t, (congrArg _ (M.after_rename g x h t)).trans (M.output_rename ..)⟩⟩

theorem «6.2».generalSameOrbits : Statement.«6.2».generalSameOrbits := fun _ _ _ _ _ _ _ M =>
  M.same_orbits

theorem «6.2».generalExample : Statement.«6.2».generalExample := fun T N B =>
  ⟨.lastNames T N B, fun _ _ _ => ⟨rfl, rfl⟩⟩

theorem «6.2a».pinsAreSafe : Statement.«6.2a».pinsAreSafe := fun B policy =>
  shipped_eq B policy ▸ rules_safe

theorem «6.2a».scopedPinsAreSafe : Statement.«6.2a».scopedPinsAreSafe := fun B =>
  scoped_eq B ▸ scoped_safe

theorem «6.2a».notFromEquivariance : Statement.«6.2a».notFromEquivariance :=
  ⟨careless, careless_equivariant, careless_unsafe⟩

theorem «A.1».bound : Statement.«A.1».bound := fun B T A hT hA =>
  ⟨_, Nat.le_trans (counts_le B hT hA _ (by simp)) (orbitBound_le B T A), Orbits.count_per_slot B⟩

theorem «A.1a».exact : Statement.«A.1a».exact := fun B _ _ => Orbits.count_agreeing B

theorem «A.1a».distinct : Statement.«A.1a».distinct := fun B _ _ => Orbits.count_distinct B

theorem «A.1a».perSlot : Statement.«A.1a».perSlot := fun B _ _ => Orbits.count_per_slot B

theorem «A.1a».tighterBound : Statement.«A.1a».tighterBound := fun B _ _ => counts_le B

theorem «6.3».sameWeights : Statement.«6.3».sameWeights := fun _ _ _ _ _ M _ _ _ run =>
  M.compiledRun_eq run rfl rfl

theorem «6.3».finite : Statement.«6.3».finite := fun _ _ _ _ _ M _ _ hQ hZ =>
  (M.compiled_hasVPA hQ hZ).imp fun _ ⟨few, machine⟩ => ⟨few, machine, machine.nested_rank⟩

theorem «6.3a».evictionOrder : Statement.«6.3a».evictionOrder := fun K _ _ _ =>
  EvictionOrder.needs_factorial K

theorem «6.3a».topFrame : Statement.«6.3a».topFrame := fun K _ labels distinct =>
  have rank := TopFrame.context_rank K labels distinct
  ⟨rank, fun _ machine => rank.2 _ machine.context_rank⟩

theorem «6.5a».decidable : Statement.«6.5a».decidable :=
  fun _ _ _ _ _ _ _ _ _ _ _ _ _ M M' _ _ _ _ _ hQ hZ hQ' hZ' =>
  M.compare_decides M' (M.onNames_finite hQ hZ) (M'.onNames_finite hQ' hZ')

theorem «6.5a».sameWeights : Statement.«6.5a».sameWeights := fun _ _ _ _ _ _ _ _ M M' _ =>
  M.same_weights M'

theorem «6.5a».finiteMachine : Statement.«6.5a».finiteMachine := fun _ _ _ _ _ M _ _ events hQ hZ =>
  ⟨M.onNames_weight, M.onNames_finite hQ hZ events⟩

theorem «6.5a».finiteQuestion : Statement.«6.5a».finiteQuestion :=
  fun _ _ _ _ _ _ _ _ _ _ A A' L => Comparison.decides (P := ⟨A, A', L⟩)

theorem «6.5a».fewNames : Statement.«6.5a».fewNames := fun _ _ _ _ _ _ _ _ => few_names

theorem «6.5a».shippedPolicies : Statement.«6.5a».shippedPolicies := fun B =>
  ⟨fun policy => shipped_eq B policy ▸ rules_nominal, scoped_eq B ▸ scoped_nominal⟩

theorem «6.5b».characterisation : Statement.«6.5b».characterisation :=
  fun _ _ _ _ _ finite invariant nested =>
  ⟨fun ⟨_, _, _, _, A, computes⟩ => A.short_rows computes,
    fun ⟨_, spans⟩ => spans.realise finite invariant nested⟩

end Claim
