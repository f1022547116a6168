# %% [markdown]
# # Verification with names
#
# A system and a property are both declarations. Inclusion between them covers every history, over
# infinitely many names and at any depth. The three pairs are the scripts under `examples/`.

# %%
# %config InlineBackend.figure_formats = ["svg"]
import runpy
from pathlib import Path

import matplotlib.pyplot as plt

import onps
from onps.empirical.eviction import forgotten

# The notebook runs in its own folder, or from anywhere else in a clone.
ROOT = next(p for p in (Path.cwd(), *Path.cwd().parents) if (p / "examples/locks.py").exists())


def examine(script):
    """Prove the system, find the planted bug, and check a trace with and without that bug."""
    example = runpy.run_path(str(ROOT / "examples" / script))
    system, buggy, wanted = (example[part] for part in ("SYSTEM", "BUGGY", "PROPERTY"))
    assert onps.included(system, wanted)
    bug = onps.included(buggy, wanted)
    print(bug)
    assert (buggy.weight(bug.witness), wanted.weight(bug.witness)) == (1, 0)

    trace = example["trace"](100_000)
    good, bad = onps.score(wanted, [trace, [*trace, *bug.witness]])
    place, cause = bad.death
    assert good.death is None and place.position >= len(trace)
    print(f"{len(trace):,} events pass. With the bug after them, at event {place.position:,}:")
    print(f"  {cause}: {place.symbol}")
    return bug.witness


# %% [markdown]
# ## Use before definition
#
# Under the policy `scoped`, a block's end restores the registers, so a held name is in scope. The
# property lets only held names be used. A code generator with one temporary obeys it, unless it
# forgets to restore that temporary when a block ends.

# %%
_, defined, _, used = examine("scopes.py")
assert defined.label == used.label

# %% [markdown]
# ## Lock discipline
#
# A pin holds a lock until its function returns. Data is touched only under its lock, and no lock
# is taken twice. A bank that does not compare the two accounts of a transfer deadlocks on itself.

# %%
_, source, target, _ = examine("locks.py")
assert source == target

# %% [markdown]
# ## Requests and replies
#
# One `scoped` slot matches each reply to its request, at any depth. A proxy that keeps its two
# latest ids under `lru` is correct until it retries: then it answers the client with a stale id.

# %%
ids = [event.label for event in examine("replies.py") if event.kind == "name"]
assert ids[-1] == ids[1] != ids[0]

# %% claim="6.5a"
exchanges = runpy.run_path(str(ROOT / "examples/replies.py"))["trace"](4000)
replies, sizes = len(exchanges) / 4, [1, 2, 4, 8, 16, 32]
lost = {
    policy: [100 * forgotten(exchanges, slots, policy) / replies for slots in sizes]
    for policy in ("lru", "scoped")
}
assert not any(lost["scoped"]) and all(lost["lru"])

figure, axes = plt.subplots()
for policy, shares in lost.items():
    axes.plot(sizes, shares, "o-", label=policy)
axes.set_xscale("log", base=2)
axes.set(xlabel="slots, B", ylabel="replies with a forgotten id, %")
axes.legend()
plt.show()

# %% [markdown]
# Replies whose request no slot holds, in a generated trace of nested exchanges. With names saved on
# the stack, one slot loses none.
