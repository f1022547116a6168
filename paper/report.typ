// The report. Every claim, count and figure comes from `data`, which report.py makes from a run.
// Its strings are placed as text and never evaluated.
#import "findings.typ": findings
#let data = json(bytes(sys.inputs.data))
#let claims = data.claims
#let total(key) = claims.map(claim => claim.at(key)).sum()
#let has-kernel = total("theorems").len() > 0
#let count(number) = if number == 0 [–] else { str(number) }

#set document(title: "Context-Lifted Predictive States, Machine-Checked")
#set page(paper: "a4", margin: (x: 2.4cm, y: 2.4cm), numbering: "1")
#set text(font: ("Libertinus Serif", "New Computer Modern Math"), size: 10.5pt, lang: "en")
#set par(justify: true, leading: 0.58em)
#set heading(numbering: "1")
#show heading: set block(above: 1.6em, below: 0.9em)
#show heading: set text(size: 12pt)
#show figure.caption: it => pad(x: 1.5em, align(left, text(size: 9pt, it)))
#show figure: set block(above: 1.4em, below: 1.4em)
#set table(stroke: none, inset: (x: 4pt, y: 2.6pt))
#show table: set par(justify: false)
#show table: set text(size: 9pt)
#show math.equation: set text(size: 10pt)

// Claims are plain text, in which F_j, m^k and Σ_{j≤d} mark what is lowered or raised.
#let prose(source) = {
  let words = source.replace(" - ", " − ").replace("-log", "−log").replace("`", "")
  words = words.replace("|", "|\u{2060}") // no line break inside H(A|B)
  let script = regex("[_^](\{[^{}]*\}|\([^()]*\)|[<≤]?[A-Za-z0-9γ]+)")
  let start = 0
  for found in words.matches(script) {
    words.slice(start, found.start)
    let inner = found.captures.first()
    if inner.first() in ("{", "(") { inner = inner.slice(1, -1) }
    (if found.text.first() == "_" { sub } else { super })(typographic: false, size: 0.72em, inner)
    start = found.end
  }
  words.slice(start)
}

#let ruled(columns, header, rows, ..options) = table(
  columns: columns,
  ..options,
  table.hline(stroke: 0.7pt),
  table.header(..header.map(strong), table.hline(stroke: 0.4pt)),
  ..rows.flatten(),
  table.hline(stroke: 0.7pt),
)

#let entry(claim, proof: true) = {
  block(above: 1.3em, below: 0.65em, sticky: claim.status != "open" and proof)[
    #strong[#claim.id #h(0.4em) #claim.title]
    (#if claim.status == "refuted" [the next statement is ]#claim.status). #prose(claim.statement)
  ]
  if proof and claim.proof != "" {
    let word = (proved: "Proof", refuted: "Refutation").at(claim.status, default: "Argument")
    block(above: 0.8em, below: 0.65em)[#emph(word + ".") #prose(claim.proof)]
  }
  let notes = (
    "Checked by": if claim.method == "" { () } else { (claim.method,) },
    "Theorems in Lean": claim.theorems.map(name => name.split(".").last()),
    "Mutants rejected": claim.mutants,
    "Checks skipped": claim.skipped,
  )
  for (label, names) in notes {
    if names.len() > 0 {
      block(above: 0.65em, text(size: 9pt, fill: luma(70))[#label: #names.map(prose).join("; ").])
    }
  }
  for picture in claim.figures {
    let drawing = image(bytes(picture.svg), format: "svg", width: 88%)
    figure(drawing, caption: [Claim #claim.id. #picture.caption], placement: auto)
  }
}

#let section(origin, ..options) = for claim in claims {
  if claim.origin == origin and claim.status != "open" { entry(claim, ..options) }
}

#align(center)[
  #text(size: 16pt, weight: "bold")[Context-Lifted Predictive States, Machine-Checked]

  A report written by the onps package from a run of its verifier
]

#pad(x: 2.5em, y: 0.8em, text(size: 9.5pt)[
  Saumya Bhandari's manuscript _Context-Lifted Predictive States_ [1] asks whether making nesting
  and reference explicit lowers the cost of prediction. We restate its results and check them against
  a working implementation. Of the #claims.len() claims here, #data.statuses.proved are proved for
  all values of their parameters, #data.statuses.checked are checked in a stated finite range,
  #data.statuses.refuted #if data.statuses.refuted == 1 [is] else [are] refuted and
  #data.statuses.open are open. The run passed #total("checks") checks, among them #total("lemmas")
  lemmas proved by two solvers, and rejected #total("mutants").len() false variants of the claims.
  #if has-kernel [Lean's kernel accepted #total("theorems").len() theorems, which prove or refute
    every claim that is not open, for all sizes.]
  On held-out English and code, the manuscript's three hypotheses come out as follows: #(
    data.study.hypotheses.pairs().map(((name, found)) => name + " " + found.verdict).join(", ")
  ).
  The theory is the manuscript's. The wording, the checks, the claims whose ids end in a letter and
  any errors in these are ours.
])

= Setting

A weighted visibly pushdown automaton (VPA) [2] with $n$ states, initial row $alpha$ and final column
$eta$ gives a well-matched word the weight $f(w) = alpha M(w) eta$, where
$
  M(epsilon) = I, quad M(u v) = M(u) M(v), quad
  M(c w r) = Phi_(c r)(M(w)) = sum_gamma C_(c gamma) M(w) R_(r gamma)
$
for a call $c$, a return $r$ and stack symbols $gamma$. Every other word weighs zero. With no calls
and returns it is a weighted finite automaton (WFA). The _flat_ Hankel matrix of $f$ holds $f(u v)$
for all words $u$ and $v$, and the _nested_ one for well-matched $u$ and $v$. The _context_ matrix
holds $f(u w v)$, with a row for each well-matched $w$ and a column for each pair $(u, v)$ with $u v$
well matched. $D_m$ is the Dyck language on $m$ pairs of brackets.

An _ontology-conditioned nested predictive state_ (ONPS) has a finite control $Q$, a predictive
coordinate from $Z$, a stack of typed frames and $B$ registers for names. A name that a register
holds is coded `eq`. Any other is coded `new` and takes an empty slot, or else evicts an unpinned
name; if every slot is pinned it is coded `overflow`. A pin lasts until its frame returns. Random
variables are finite, and logarithms are natural unless bits are named.

= What is proved, and how

_Proved_ means true for all values of the parameters: by Lean's kernel where the table counts
theorems, and otherwise given the trusted steps of @trusted. _Checked_ means true in the scope shown,
and no more. The table counts what checks each claim.

/ Kernel: Theorems that the kernel of Lean #data.lean accepts, for all sizes. #if has-kernel [Their
    only axioms are #data.axioms.map(raw).join(", ", last: " and ").] else [It did not run for this
    report, since that Lean was not installed; `make prove` installs it.]
/ Lemmas: Proved by Z3 and again by cvc5, with hypotheses that can be met. The second proofs about
  registers, for each small $B$, are by Z3 alone and are not counted.
/ Certificates: Accepted by a small checker that shares no code with the search, and that rejects a
  forgery of each.
/ Runs: Computations with the shipped code, on finitely many inputs.
/ Mutants: False neighbours of the claim, which the same machinery has to reject.

#ruled(
  (auto, auto, 1fr, auto, auto, auto, auto, auto),
  ([Claim], [Status], [Scope], [Kernel], [Lemmas], [Certificates], [Runs], [Mutants]),
  claims
    .filter(claim => claim.status != "open")
    .map(claim => (
      claim.id,
      claim.status,
      prose(claim.scope),
      if has-kernel { count(claim.theorems.len()) } else [not run],
      ..(claim.lemmas, claim.certificates, claim.computations, claim.mutants.len()).map(count),
    )),
  align: (x, _) => if x < 3 { left } else { right },
)

#figure(
  image(bytes(data.graph), format: "svg", width: 92%),
  caption: [An arrow leads from a claim to one that rests on it, which fails if the first does. The claims of
    the last row stand alone.],
)

= The manuscript's results

The ids are those of the manuscript, which gives the proofs. Under each claim are what checks
it and the mutants that were rejected. `onps verify` with a claim's id prints its argument, checks and counterexamples.

#section("manuscript", proof: false)

= Corrections and extensions

Formalising a theory brings out what its prose leaves implicit. Most of what follows sharpens a bound
or states a condition that the manuscript's argument needs. The claim 5.a concerns a theorem of Labai
and Makowsky [3] as the manuscript quotes it, read under the definitions above. We have not read
that paper's full text, whose definitions may differ, and make no claim about it. The claim 5.c is
not new: it is the form for nested words of a theorem on tree series by Bozapalidis and
Louscou-Bozapalidou [7]. In 6.3a only the top frame is a correction, and the manuscript's conclusion
on the nested rank survives it.

#section("correction")

#include "report-realisation.typ"

#if claims.any(claim => claim.origin == "other") [
  = Further results

  The claims H.1 to H.4 concern the holographic memory of the Reverie research log [4], a flat and
  continuous rival of the ONPS. The design is the log's. The statements and their proofs are ours.
  The claim B.1 concerns the two measures of the study below.

  #section("other")
]

#let hypotheses = claims.filter(claim => claim.id.starts-with("9."))
#findings(data.study, hypotheses, ruled, entry)

= Open questions

Nothing here shows that English has finite rank, that finite rank is cheap, or any separation from
Transformers, and the manuscript claims none of these.

#for claim in claims.filter(claim => claim.status == "open" and claim not in hypotheses) {
  entry(claim)
}

= What is trusted <trusted>

The run trusts Python, the certificate checker, the exact arithmetic of python-flint
#data.versions.python-flint, and that Z3 #data.versions.z3-solver and cvc5 #data.versions.cvc5 are
not both wrong. It trusts that each lemma says what its claim's argument needs. Beyond that, the
solvers' proofs lean on the following steps. #if has-kernel [The kernel's proofs need none of them.
  They trust the kernel, the statements in Lean with their definitions, and the printer that writes
  the register step as Lean. The definitions that are written by hand are only tested against the
  Python. The learner of 5.e and the decision procedure of 6.5a are proved as programs in Lean; the
  shipped ones take quicker ways, and are only checked.]

#ruled(
  (1.15fr, 3.2fr, 1.1fr),
  ([Step], [Statement], [Used by]),
  data.trusted.map(step => (prose(step.name), prose(step.text), step.ids.join(", "))),
)

#heading(numbering: none)[References]

#set text(size: 9pt)
#enum(
  numbering: "[1]",
  [S. Bhandari. _Context-Lifted Predictive States: Representation Complexity, Nested Discourse, and
    Referential Symmetry._ Theory Version 1.0, 2026. With its companion essay, _How Words Build a
    World._ #link("https://github.com/SaumyaBhandari/Saumya-Bhandari")],
  [R. Alur and P. Madhusudan. Visibly pushdown languages. _STOC_, 2004.],
  [N. Labai and J. A. Makowsky. Hankel matrices for weighted visibly pushdown automata.
    arXiv:1512.02430, 2015.],
  [The Reverie research log.],
  [Bamman, Lewke and Mansoor, _LREC_, 2020, and arXiv:2004.13980. LitBank's coreference and
    quotations, CC BY 4.0. #link("https://github.com/dbamman/litbank")],
  [A. Zeldes, 2017, with the students of Georgetown University. The GUM corpus; annotations CC BY
    4.0. #link("https://gucorpling.org/gum/")],
  [S. Bozapalidis and O. Louscou-Bozapalidou. The rank of a formal tree power series. _Theoretical
    Computer Science_ 27, 1983.],
  [T. Church, J. S. Ellenberg, B. Farb and R. Nagpal. FI-modules over Noetherian rings. _Geometry &
    Topology_ 18, 2951–2984, 2014.],
  [M. Bojańczyk, J. Fijalkow, B. Klin and J. Moerman. Orbit-finite-dimensional vector spaces and
    weighted register automata. arXiv:2104.02438, version 4, 2024.],
)
