# %% [markdown]
# # A machine from a recurrent network
#
# A small GRU learns a distribution over Dyck words with two kinds of bracket. We then treat it as
# a black box that returns floats. If it has learnt the language, its flat Hankel matrix needs twice
# as many singular values for each level of depth (claim 5.1), and its context matrix needs one.

# %%
# %config InlineBackend.figure_formats = ["svg"]
from itertools import product

import matplotlib.pyplot as plt
import numpy as np
import torch

import onps

torch.manual_seed(0)
torch.set_num_threads(1)
PAIR = 0.12
source = onps.dyck(2, symbol_weights={"c1": PAIR, "c2": PAIR})
alphabet = source.alphabet
END = len(alphabet.symbols)

# %% [markdown]
# ## The network
#
# It predicts each symbol and the end of the word, so the product is the word's probability.


# %%
class Network(torch.nn.Module):
    def __init__(self, width=32):
        super().__init__()
        self.embedding = torch.nn.Embedding(END + 1, 8)
        self.gru = torch.nn.GRU(8, width, batch_first=True)
        self.readout = torch.nn.Linear(width, END + 1)

    def forward(self, words):
        """The log probability of each word."""
        room = max(map(len, words)) + 1
        rows = [[END, *map(alphabet.index.get, w), *[END] * (room - len(w))] for w in words]
        text, lengths = torch.tensor(rows), torch.tensor([len(word) for word in words])
        logs = self.readout(self.gru(self.embedding(text[:, :-1]))[0]).log_softmax(-1)
        inside = torch.arange(room) <= lengths[:, None]
        return (logs.gather(2, text[:, 1:, None])[..., 0] * inside).sum(1)


STEPS, BATCH = 700, 128
words = list(onps.sample(source, STEPS * BATCH, seed=0))
network = Network()
optimiser = torch.optim.Adam(network.parameters())
schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.03, total_steps=STEPS)
for step in range(STEPS):
    # The rare long words would take most of the time, as padding.
    batch = [word for word in words[step * BATCH : (step + 1) * BATCH] if len(word) <= 40]
    optimiser.zero_grad()
    (-network(batch).mean()).backward()
    torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
    optimiser.step()
    schedule.step()


@torch.no_grad()
def probabilities(words):
    return network(words).exp().numpy()


# %% [markdown]
# ## Two spectra
#
# Probabilities fall with length, which would hide the deep rows. Scaling each symbol by a constant
# changes no rank, and makes the source's weights all equal.
#
# The flat block pairs the sequences of up to d calls with those of returns. The context block puts
# the well-matched words of up to 4 symbols inside up to d open frames. Their entries are rounded,
# so they have singular values and no exact rank.


# %%
def scaled(words):
    return probabilities(words) / PAIR ** np.array([len(word) / 2 for word in words])


def spectra(depth):
    kinds = [each for size in range(depth + 1) for each in product("12", repeat=size)]
    opens = [tuple("c" + kind for kind in each) for each in kinds]
    closes = [tuple("r" + kind for kind in reversed(each)) for each in kinds]
    sides = {
        "flat": (opens, closes),
        "context": (alphabet.well_matched_words(4), zip(opens, closes, strict=True)),
    }
    for kind, (rows, columns) in sides.items():
        block = onps.hankel_block(scaled, kind, rows=rows, columns=columns, batched=True)
        assert block.approximate
        values = block.singular_values()
        yield values / values[0]


depths = range(1, 6)
flat, context = zip(*map(spectra, depths), strict=True)
counts = [[int((values > 1 / 3).sum()) for values in kind] for kind in (flat, context)]
print("singular values above a third of the greatest, at depths 1 to 5")
print("flat:   ", counts[0])
print("context:", counts[1], "and the second is", [f"{values[1]:.3f}" for values in context])
assert counts[0][:3] == [3, 7, 15] and counts[0] == sorted(set(counts[0]))
assert counts[1] == [1] * 5

# %% claim="5.c"
_, axes = plt.subplots(1, 2, figsize=(6.4, 2.6), sharey=True)
for axis, title, kind in zip(axes, ("flat", "context"), (flat, context), strict=True):
    for depth, values in zip(depths, kind, strict=True):
        axis.loglog(np.arange(len(values)) + 1, values, ".-", label=f"depth {depth}")
    axis.set(title=title, xlabel="index", ylim=(1e-4, 2))
axes[0].set(ylabel="singular value / the greatest")
axes[0].legend()
plt.show()

# %% [markdown]
# The Hankel spectra of a GRU that was trained on Dyck words. The flat one widens with each level
# of depth. The context one keeps a single large value; the small ones are the network's errors,
# and they do grow with depth.

# %% [markdown]
# ## The machine
#
# So one state and a stack should do, where a WFA needs ever more states. The extracted VPA is
# approximate, and it predicts at depths that the network never saw.

# %%
found = onps.learn_spectral(probabilities, alphabet, tolerance=0.02, length=4, batched=True)
print(found, f"mass {float(onps.mass(found.machine)):.3f}", sep="\n")
assert len(found.machine.states) == 1 and found.error < 0.01

prefix = ["c1", "c2"] * 50
ours, truth = (onps.Predictor(m).feed(prefix).next().next for m in (found.machine, source))
print({symbol: round(share, 3) for symbol, share in ours.items()})
assert all(abs(ours.get(s, 0) - truth.get(s, 0)) < 0.1 for s in alphabet.symbols)
