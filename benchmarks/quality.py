"""Prints the rows on the quality of fitted models, and publishes nothing.

python -m benchmarks.quality [DATA_SET ...] [--only faults|likelihood] [--seed N]
"""

import argparse

from benchmarks import datasets, report
from benchmarks.suites import faults, likelihood

SUITES = {"faults": faults, "likelihood": likelihood}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="DATA_SET", help=", ".join(datasets.NAMES))
    parser.add_argument("--only", choices=SUITES)
    parser.add_argument("--seed", type=int, default=0, help="of the split")
    options = parser.parse_args()
    if unknown := set(options.names) - set(datasets.NAMES):
        parser.error(f"no data set {min(unknown)!r}; choose among {', '.join(datasets.NAMES)}")
    for name in options.names or datasets.NAMES:
        for suite in [options.only] if options.only else SUITES:
            for row in SUITES[suite].run([name], options.seed):
                print(*filter(None, report.cells(row)), sep="  |  ", flush=True)


if __name__ == "__main__":
    main()
