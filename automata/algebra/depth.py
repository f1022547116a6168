"""Whether a machine gives weight to words of every depth, which decides if its flat rank is finite.

The flat matrix has a diagonal block for each height of the stack. Each block has finite rank, and
is zero exactly when no word that reaches that height has weight.

Let I_h be the span of M(w) over the well-matched words of depth at least h. Then I_{h+1} is the
ideal that the Φ_cr(I_h) generate, so the chain I_0 ⊇ I_1 ⊇ … is constant from its first repeat,
which comes within n² steps. The depth is unbounded exactly when α X η is not zero on that limit.
"""

from functools import partial

from onps.automata.algebra.closure import Closure, StepName
from onps.automata.algebra.scalars import Unlucky
from onps.automata.algebra.spans import Summaries, WordRule, close_both_sides, first_seen
from onps.automata.algebra.views import MatrixView


class Depths:
    """The chain I_1, I_2, …, up to the first that repeats or that the output vanishes on."""

    def __init__(self, view: MatrixView, guide: "Depths | None" = None) -> None:
        self.view = view
        self.summaries: Summaries = Summaries(view, True, None, guide.summaries if guide else None)
        self.chain: list[Closure] = []
        self.deepest: int | None = None
        """The greatest depth of a word that has weight, or None if there is no greatest."""
        last = self.summaries.run().span
        while True:
            if guide is not None and len(self.chain) == len(guide.chain):
                raise Unlucky
            ideal = self._deeper(last, None if guide is None else guide.chain[len(self.chain)])
            self.chain.append(ideal)
            if first_seen(view.engine, self.summaries.output, enumerate(ideal.values)) is None:
                self.deepest = len(self.chain) - 1
                return
            if len(ideal) == len(last):
                return
            last = ideal

    def _deeper(self, last: Closure, guide: Closure | None) -> Closure:
        ideal = Closure(self.view.engine, last.shape, None, guide)
        for name, nest in self.summaries.nests.items():
            for value in last.values:
                ideal.seed(("nest", *name), 0, partial(nest, value))
        close_both_sides(ideal, self.summaries.operators, transposed=False)
        return ideal.run()

    def deep_word(self, depth: int) -> list[WordRule]:
        """A program whose last rule is a word with weight and at least this depth.

        It is built from the outside in. A context that sees the limit ideal sees one of its basis
        elements u c w r v, and then the context with u c □ r v in its hole sees the ideal again.
        """
        engine, summaries, ideal = self.view.engine, self.summaries, self.chain[-1]
        operators = {word: value for word, _, value in summaries.operators}
        seen = summaries.output
        steps: list[StepName] = []
        engine.budget.spend(depth)
        for _ in range(depth):
            engine.budget.spend(len(ideal) // 8)
            position = first_seen(engine, seen, enumerate(ideal.values))
            while position is not None:
                _, _, position, step = ideal.basis[position]
                steps.append(step)
                if step[0] == "right":
                    seen = engine.times(seen, engine.transpose(operators[step[1]]))
                elif step[0] == "left":
                    seen = engine.under(operators[step[1]], seen)
                else:
                    pairs = [(c, engine.transpose(r)) for c, r in self.view.brackets[step[1:]]]
                    seen = self.view.sandwich(pairs)(seen)
        rules = list(summaries.rules)
        word = first_seen(engine, seen, summaries.named())
        for side, *parts in reversed(steps):
            around = {"right": (word, parts[0]), "left": (parts[0], word)}
            rules.append(around.get(side, (parts[0], word, parts[-1])))
            word = len(rules) - 1
        return rules
