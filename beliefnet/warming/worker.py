"""One of `warm_up`'s processes: `python -m beliefnet.warming.worker FOLDER`."""

import sys
import warnings
from pathlib import Path

from beliefnet._compile import dispatchers
from beliefnet.warming.workloads import WORKLOADS

WAITING, TAKEN, DONE = ".waiting", ".taken", ".done"
NO_ROOM = 3  # an exit status


def work(folder: Path) -> None:
    warnings.simplefilter("ignore")  # the workloads are too small to converge
    for workload in WORKLOADS:
        ticket = folder / workload.__name__
        try:
            taken = ticket.with_suffix(WAITING).rename(ticket.with_suffix(TAKEN))
        except OSError:  # another worker has it
            continue
        workload()
        if not all(dispatcher.stats.cache_path for dispatcher in dispatchers.values()):
            sys.exit(NO_ROOM)
        taken.rename(ticket.with_suffix(DONE))


if __name__ == "__main__":
    work(Path(sys.argv[1]))
