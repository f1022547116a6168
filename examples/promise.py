"""A pinned promise: two registers remember its maker through any number of other names."""

from onps.formal.events import call, name, return_
from onps.formal.model import ONPS, Step
from onps.formal.registers import canonicalize


def rule(view, event):
    """The name that an open promise points to is eight times as likely as any other event."""
    return Step(8 if event.code == "eq" and event.slot in view.frame.pointers else 1)


PROMISE = ONPS(frames=["promise"], slots=2, types=["person"], rule=rule)


def story(*, pin):
    crowd = [name(f"guest {i}", "person") for i in range(100)]
    maya = name("Maya", "person", pin=pin)
    return [call("promise"), maya, *crowd, name("Maya", "person"), return_("promise")]


def main():
    runner = PROMISE.compile().machine.compile()
    for pin in (True, False):
        history = story(pin=pin)
        trace = [str(symbol) for symbol in canonicalize(history, slots=2)]
        (log_weight,) = runner.log_weights(runner.encode([trace]))
        print(f"pin={pin}: after 100 guests, Maya is {trace[-2]}")
        print(f"  raw weight {PROMISE.weight(history)}, compiled log weight {log_weight:.4f}")


if __name__ == "__main__":
    main()
