# %% [markdown]
# # Holographic memory
#
# One vector of dimension R holds every observation. It is the flat, continuous rival of the ONPS,
# from the Reverie research log. Claims H.1 to H.4 say what it can do, and why it does not
# generalise.

# %%
# %config InlineBackend.figure_formats = ["svg"]
import sysconfig

import matplotlib.pyplot as plt
import numpy as np

from onps.automata.algebra import rank
from onps.empirical.memory import Memory, compare, dimension_curves
from onps.empirical.predictors import Targets
from onps.empirical.study import load_splits
from onps.formal import holographic as hrr

# %% [markdown]
# ## Capacity and collapse
#
# Each stored pair adds noise to the recall of every other. And a code that keeps moving toward its
# neighbours' mean ends where they all do.

# %% claim="H.2"
_, (left, right) = plt.subplots(1, 2, figsize=(6.4, 2.6))
loads = np.array([2, 8, 32, 128, 512])
for size in (256, 2048):
    ratios = []
    for pairs in loads:
        keys, values, strangers = hrr.unitary_codes((3, 512), size, seed=0)
        trace = hrr.superpose(hrr.bind(keys[:pairs], values[:pairs]))
        probes = hrr.unbind(trace, keys[:pairs])
        signal = hrr.inner(probes, values[:pairs]).diagonal().mean()
        ratios.append(signal**2 / hrr.inner(probes, strangers).var())
    assert np.allclose(ratios, size / loads, rtol=0.3)
    (line,) = left.loglog(loads, size / loads, label=f"R = {size}")
    left.plot(loads, ratios, "o", color=line.get_color())
left.set(xlabel="stored pairs $n$", ylabel="signal-to-noise ratio")
left.legend()

tokens = [str(value) for value in range(11)]
table = np.array([(a, b, (a + b) % 11) for a, b in np.ndindex(11, 11)])
shown, held_out = np.split(np.random.default_rng(0).permutation(table), [97])
for variant in ("hebbian", "whitened"):
    memory, likeness = Memory(tokens, variant), []
    for case in shown.astype(str):
        memory.observe(case)
        likeness.append(memory.likeness)
    assert (likeness[-1] > 0.99) == (variant == "hebbian")
    right.plot(likeness, label=variant)
right.set(xlabel="observations", ylabel="mean cosine of two codes")
right.legend()
plt.show()

# %% [markdown]
# Left: the law R/n for unitary codes, and samples of it (dots). Right: the plain Hebbian update
# makes all codes one (claim H.4), and whitening after each step does not.

# %% [markdown]
# ## The summed query is a small WFA
#
# Its scores tend to a sum of counts, one for each slot. In a group's table a token meets an answer
# in just one case, so the answer to a held-out case has the count 0, and no answer has less.

# %%
counts = hrr.additive_counts(shown, 11)
expected = counts[0, table[:, 0]] + counts[1, table[:, 1]]
assert all(counts[0, a, y] + counts[1, b, y] == 0 for a, b, y in held_out)

correlations = {}
for size in (2048, 32768):
    memory = Memory(tokens, "summed", dimension=size)
    memory.observe(*shown.astype(str))
    scores = [memory.scores(case[:2])[-1] for case in table.astype(str)]
    correlations[size] = round(np.corrcoef(np.ravel(scores), expected.ravel())[0, 1].item(), 2)
assert 0.7 < correlations[2048] < 0.97 < correlations[32768]

machine = hrr.additive_machine(counts, tokens)
states = rank(machine).value
assert states <= 2 * 11 + 2
correlations, machine, states

# %% [markdown]
# ## Past the source
#
# The symbols are relabelled at random, and no question is shown in either order. Elimination needs
# no law, only that no row or column repeats an answer. So the sparse table modulo 31 and the random
# Latin square tell the two apart.

# %%
models = ["product", "whitened", "contrastive", "spectral", "elimination"]
found = compare(["held-out", "modulo-31", "latin"], models, seeds=3).means
assert found["held-out"]["product"] < 0.2 < 0.9 < found["held-out"]["contrastive"]
assert found["modulo-31"]["elimination"] < 0.2 < 0.9 < found["modulo-31"]["contrastive"]
{task: {model: round(mean, 2) for model, mean in row.items()} for task, row in found.items()}

# %% [markdown]
# ## Loss and η against R
#
# The study's Python corpus, on its development part. The oracle is the same memory at infinite R.

# %% claim="H.3"
corpus, folder = load_splits("../study")["python"], sysconfig.get_path("stdlib")
parts = [[text.events for text in corpus.read(folder, part)] for part in ("train", "development")]
targets = Targets.of(parts[0])
curves = dimension_curves(targets, *([targets.encode(text) for text in part] for part in parts))

_, (left, right) = plt.subplots(1, 2, figsize=(6.4, 2.6))
for variant, curve in curves.items():
    assert all(point["excess"] <= point["any_law"] for point in curve)
    assert curve[-1]["eta"] < curve[0]["eta"]
    sizes, losses, etas = ([point[key] for point in curve] for key in ("budget", "loss", "eta"))
    (line,) = left.semilogx(sizes, losses, "o-", label=variant)
    left.axhline(curve[0]["oracle"], color=line.get_color(), linestyle=":")
    right.semilogx(sizes, etas, "o-")
left.set(xlabel="dimension $R$", ylabel="clipped loss in nats")
right.set(xlabel="dimension $R$", ylabel=r"total variation $\eta$", ylim=(0, None))
left.legend()
plt.show()

# %% [markdown]
# A memory with a window of two, on Python's standard library. As R grows, the summed query tends
# to the additive counts and the product key to the table of windows (dotted).
