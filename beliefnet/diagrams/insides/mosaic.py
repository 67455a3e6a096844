"""Small pictures made of table cells, since a label can hold no other shape without a file."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beliefnet._arrays import Booleans
from beliefnet.diagrams.panels import cell, row, table

#: Tiles to a point, each way, which is too fine to see in print.
GRAIN = 3


def mosaic(tiles: NDArray[Any], colours: Sequence[str | None]) -> str:
    """`tiles` holds positions in `colours`, with the top row first. None is clear.

    Sizes can only be whole points, so tiles have none: they share those of an empty first row and
    first column. An old Graphviz cannot split a point, and draws the same picture more coarsely.
    """
    width = tiles.shape[1] // GRAIN
    lines = [row([cell(""), *[cell("", colspan=GRAIN, width=1)] * width])]
    for i, line in enumerate(tiles.tolist()):
        ruler = [] if i % GRAIN else [cell("", rowspan=GRAIN, height=1)]
        runs = [cell("", colspan=len([*run]), bgcolor=colours[k]) for k, run in groupby(line)]
        lines.append(row([*ruler, *runs]))
    return table(["\n".join(lines)])  # Graphviz cannot read a very long line


def interior(region: Booleans) -> Booleans:
    """What lies over a point inside a region, whose rest is then an outline of even weight."""
    from scipy.ndimage import binary_erosion

    reach = np.arange(-GRAIN, GRAIN + 1)
    inside: Booleans = binary_erosion(region, np.hypot(reach, reach[:, None]) <= GRAIN)
    return inside


def ellipse(width: int, height: int, colour: str) -> str:
    down, across = (np.linspace(-1, 1, GRAIN * n + 2)[1:-1] for n in (height, width))
    region = np.hypot(down[:, None], across) < 1
    ring = mosaic(1 * (region & ~interior(region)), [None, colour])
    return table([row([cell(ring)])], width=width + 1, height=height + 1, fixedsize="true")
