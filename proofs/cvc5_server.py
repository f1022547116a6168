"""A script that runs cvc5, which holds the GIL and can be stopped only by ending its process.

Each line of its input is an SMT-LIB script with options, in JSON. It replies with one line.
"""

import json
import signal
import sys

import cvc5


def answer(script: str, options: dict[str, str]) -> str:
    solver = cvc5.Solver(cvc5.TermManager())
    for option, value in options.items():
        solver.setOption(option, value)
    parser = cvc5.InputParser(solver)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, script, "lemma")
    replies = []
    while not (command := parser.nextCommand()).isNull():
        replies.append(command.invoke(solver, parser.getSymbolManager()))
    return "".join(replies)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    for line in sys.stdin:
        try:
            print(*answer(*json.loads(line)).split(), flush=True)
        except RuntimeError as error:
            print("with an error:", *str(error).split(), flush=True)
