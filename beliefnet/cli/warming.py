"""The command that compiles ahead of time."""

from typing import Annotated

import beliefnet as bn
from beliefnet.cli.options import option


def warm_up(
    *, jobs: Annotated[int, option("N", "Processes to use; -1 is one for each core.")] = -1
) -> None:
    """Compile everything now, so that no later command or script has to wait.

    Run it once after installing, or when building an image. It skips what is already compiled.

    \b
    Example:
      beliefnet warm-up
    """
    bn.warm_up(n_jobs=jobs)
    print("Everything is compiled for this machine.")
