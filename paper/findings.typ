// The section on the study. Its verdicts and tables come from the stored results, by findings.py.
#let findings(study, hypotheses, ruled, entry) = [
  #let sheet(name, caption, left-columns: 1) = {
    let found = study.tables.at(name)
    let body = ruled(
      found.columns.len(),
      found.columns,
      found.rows,
      align: (x, _) => if x < left-columns { left } else { right },
    )
    figure(body, caption: caption)
  }
  #let judge(id, name, caption) = block(breakable: false, width: 100%, above: 1.3em, {
    for claim in hypotheses.filter(claim => claim.id == id) { entry(claim + (figures: ())) }
    block[*Verdict on #name: #study.hypotheses.at(name).verdict.*]
    sheet(name, caption, left-columns: 2)
  })

  = The three hypotheses, measured

  The manuscript leaves its experiment to later work. We ran it at a small scale on LitBank [5],
  split by author; on GUM [6], split by document; and on the standard library of Python
  #study.protocol.python, split by package. Annotations are an _oracle_ encoder that has seen the
  future, and GUM's trees are _parser_ output. The _causal_ encoders are Python's tokenizer and, for
  raw English, one that finds quotation marks, brackets and capitalised names. The splits, the
  measures and the rules of the verdicts were fixed before the final test was opened, once. A verdict
  is a measurement, and the claims stay open.

  Every model predicts the same _structural_ symbol: a call, a return, a mark, "some word", a new name,
  or the name used $r$ names ago among #study.protocol.slots. Its loss splits into the _shape_ and the
  _reference_. The _lexical_ loss is for the word, among #study.protocol.lexicon. The flat models
  therefore read the registers' codes too. The structured model, its ablations, a GRU and a Transformer each have
  about #(study.protocol.size / 1000) thousand parameters, and were also fitted at half of that.
  Losses are in nats, and intervals are 95% bootstrap intervals over the test's groups, for one seed.
  A hypothesis needs all its conditions on a corpus, and is inconclusive if its corpora disagree.

  #sheet("corpora")[The corpora, the structured model's losses an event, and how many singular values of the
    flat and the nested Hankel block stand above the noise. Each block has its own noise, so a
    lower count need not mean a faster decay.]

  #judge("9.1", "H1")[The gain in the loss of shapes from the stack alone, over the same model with
    no stack and over the flat model that was best in development.]

  #judge("9.2", "H2")[The gain in the loss of references, a name, from equality state: over a model
    that cannot tell the held names apart, and over one that has only their spellings.]

  #judge("9.3", "H3")[The structured model's gain in total loss over the best neural model, and that model's
    cost as a multiple of the structured model's, with the encoder and the decoder counted. A frontier is
    supported if each neural model is beaten in both loss and cost by some structured model.]

  #sheet("speed", left-columns: 2)[The structured model's gain in structural loss over the best neural model,
    its time an event, and how many times faster it is: alone, and as a whole system.]

  #sheet("capture")[Structural losses, the capture ratio $rho$ with the hybrid and with the best flat
    model as the history, and the residual gain $Delta$ of the hybrid over the structured model.]

  #sheet("interventions", left-columns: 2)[The change in structural loss an event when the test's
    documents are disturbed. Code has no words to substitute, and trees have no names.]

  The envelopes of 7.1 and 7.1a are drawn with the full structured model as the oracle. The term $L dot P(Omega)$
  alone assumes that no prediction changes outside $Omega$. That fails, since a lost name or frame
  alters later states, so $eta$ is not 0. The sharpest envelope also assumes that outcomes follow the
  oracle, which a fitted model cannot promise, and that the history determines $Omega$, which holds
  for $D$ but not for $B$ or $K$. Of the #study.excesses.len() budgets tried, the measured excess
  passes $L dot P(Omega)$ at #study.excesses.filter(point => point.overflow_only).len(), and the
  sharpest envelope at #study.excesses.filter(point => point.oracle_law).len().

  The models are small and the data is scarce. More training might still help the neural models, and
  the structured model's features had more rounds of design on the development part than they did. Times come from
  a shared machine, and small ratios are rough. The structured model spends all its parameters on structure, while
  the neural models' must predict words too. With so few groups the intervals are somewhat narrow.
  Raw English is LitBank's own tokenised text. In the trees a return repeats its call's label, so a
  stack gains there by bookkeeping alone. H2 is an easy test: a model with no equality can only guess
  among the held names, and renaming gives 0 by construction. None of this speaks of large language
  models.

  #for picture in hypotheses.map(claim => claim.figures).flatten() {
    figure(image(bytes(picture.svg), format: "svg", width: 100%), caption: picture.caption)
  }
]
