# %% [markdown]
# # The three hypotheses, measured
#
# Conjectures 9.1 to 9.3 of S. Bhandari's *Context-Lifted Predictive States*, on English and on
# code. Every figure is read from `paper/study/results.json`, the record of the final test.
# `docs/study.md` gives the protocol, and `make experiments` replays it.
#
# LitBank is by David Bamman's group at UC Berkeley, and GUM by Amir Zeldes and his students at
# Georgetown. Their annotations are an *oracle* encoder, which has seen the future, and GUM's trees
# are *parser* output. Only the *causal* encoders bear on H3.

# %%
# %config InlineBackend.figure_formats = ["svg"]
from html import escape

import matplotlib.pyplot as plt
from IPython.display import HTML, display

from onps.empirical.study import load_results, plots, tables

plt.figure().clear()  # starts the inline backend
plt.rc("font", size=11.5)
results = load_results("../study/results.json")
hypotheses = results.conclusions["hypotheses"]
assert results.part == "test"


def show(table, title=""):
    cells = [[f"<th>{escape(cell)}</th>" for cell in table.columns]]
    cells += [[f"<td>{escape(cell)}</td>" for cell in row] for row in table.rows]
    rows = "".join(f"<tr>{''.join(row)}</tr>" for row in cells)
    display(HTML(f"<table><caption>{escape(title)}</caption>{rows}</table>"))


def judge(hypothesis):
    verdict = hypotheses[hypothesis]["verdict"]
    show(tables.verdict_table(results, hypothesis), f"{hypothesis}: {verdict}")


show(
    tables.corpus_table(results),
    "The structured model's losses, and the singular values above the noise",
)
for name, corpus in results.corpora.items():
    show(tables.loss_table(corpus), f"{name} ({corpus['encoder']})")

# %% [markdown]
# ## H1: nested state
#
# Effects are in nats an event, on the loss of shapes. A positive one favours the stack. The corpora
# disagree: the stack beats the best flat model only on parser trees, where frames are densest.

# %%
judge("H1")
cases = hypotheses["H1"]["corpora"]
assert [name for name in cases if cases[name]["verdict"] == "supported"] == ["gum-trees"]

# %% claim="9.1"
plots.plot_losses(results)

# %% [markdown]
# Each model's structural loss on the final test, less the structured model's, with 95% intervals
# over authors, documents or packages. Right of the line, the structured model is better.
# Beyond 0.01 the scale is a log.

# %% claim="9.1"
plots.plot_spectra(results)

# %% [markdown]
# Singular values of the flat and the nested Hankel block of the training data, as shares of the
# first. They show how well a block can be approximated, and say nothing of the language's rank.

# %% [markdown]
# ## H2: reference under renaming
#
# Effects are in nats a name. Then come the four interventions, in nats an event.

# %%
judge("H2")
show(tables.intervention_table(results), "The change in structural loss")
for corpus in results.corpora.values():
    assert corpus["interventions"]["name permutation"]["onps"] == {"value": 0, "interval": [0, 0]}

# %% [markdown]
# ## H3: the cost of the whole system
#
# A ratio is the best neural model's cost over the structured model's, with the encoder and the
# decoder counted.

# %%
judge("H3")
show(tables.speed_table(results), "Structural loss and time against the best neural model")

# %% claim="9.3"
plots.plot_frontier(results)

# %% [markdown]
# Structural plus lexical loss against the costs of the whole system, at half and at full size. On
# the oracle and parser corpora the annotation itself is not counted, so they do not bear on H3.

# %% [markdown]
# ## What the state captures

# %%
show(tables.capture_table(results), "Structural losses, ρ and Δ")

# %% [markdown]
# ## Budgets
#
# The bound with log(1 + η/α) assumes nothing, and holds at every point. L·P(Ω) alone assumes that
# no prediction changes outside Ω. The table shows how far from true that is.

# %%
rows = []
for name, corpus in results.corpora.items():
    for budget, curve in corpus["budgets"].items():
        assert all(point["excess"] <= point["any_law"] <= point["lipschitz"] for point in curve)
        for point in curve[:-1]:
            keys = "loss", "excess", "overflow", "eta", "unchanged", "overflow_only", "oracle_law"
            rows.append([name, f"{budget} = {point['budget']}", *(f"{point[k]:.4f}" for k in keys)])
columns = ["loss", "excess", "P(Ω)", "η", "unchanged outside Ω", "L·P(Ω)", "oracle's law"]
show(tables.ResultTable(["corpus", "budget", *columns], rows))

# %% claim="9.3"
plots.plot_budgets(results)

# %% [markdown]
# The clipped loss that the structured model adds when it has fewer slots B, items K or frames D,
# under the envelopes of 7.1 and 7.1a.

# %%
plots.plot_dimensions(results)

# %% [markdown]
# The holographic memory against its dimension R. No event overflows R, so all of its excess loss
# comes through η.
