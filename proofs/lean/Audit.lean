import Lean
import Onps.Claims

/-!
Prints a line of JSON for each statement: its claim, the theorem that proves it, and the axioms
that `#print axioms` lists for that theorem. A statement without its theorem is an error.
-/

open Lean

run_meta do
  let environment ← getEnv
  for (name, _) in environment.constants.map₁ do
    let .str (.str `Statement claim) part := name | continue
    let proof := (`Claim).str claim |>.str part
    let some (.thmInfo found) := environment.find? proof
      | throwError "no theorem {proof} proves {name}"
    unless found.type == .const name [] do
      throwError "the theorem {proof} does not state {name}"
    let axioms := (← collectAxioms proof).map toString
    IO.println (json% { claim: $claim, "theorem": $(toString proof), axioms: $axioms }).compress
