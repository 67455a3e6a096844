"""The posterior of a continuous node, as a small curve with its mean, its sd and its axis."""

from itertools import starmap
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d

from beliefnet._arrays import Floats
from beliefnet._labels import Label
from beliefnet.diagrams import style
from beliefnet.diagrams.insides.mosaic import GRAIN, interior, mosaic
from beliefnet.diagrams.numerals import in_full, rounded
from beliefnet.diagrams.panels import Panels, cell, panel, row, table, text
from beliefnet.inference.density import Density

_NARROWEST, _WIDEST, _CHARACTER_WIDTH = 108, 270, 6.5  # points
_HEIGHT = 30 * GRAIN  # tiles
_AREA, _LINE, _STEM = 1, 2, 3


def curve(panels: Panels, node: Label, density: Density) -> str:
    """Of one variable whose sd is not 0."""
    colours, remarks = (style.BLUE_WASH, style.BLUE), []
    if (mcse := getattr(density, "mcse", None)) is not None:
        remarks = [f"sampled; mcse {rounded(mcse, 2)}"]
    elif not density.exact:
        colours, remarks = (style.TRACK, style.MUTED), ["shape not exact"]
        density = _stand_in(density)
    mean, sd = (rounded(own, panels.digits, density.sd) for own in (density.mean, density.sd))
    grid, heights, masses = density._outline(GRAIN * _width(str(node), f"mean {mean} sd {sd}"))
    if density.exact:
        heights = _strip_probabilities(density, grid, masses)
    low, high = (rounded(end, 2, 3 * density.sd) for end in grid[[0, -1]].tolist())
    picture = mosaic(_tiles(grid, heights, masses), [None, *colours, style.INK])
    plot = table([row([cell(picture, colspan=3)]), _pair(low, high, style.MUTED, 8)])
    lines = [
        row([cell(plot, colspan=3)]),
        _pair(f"mean {mean}", f"sd {sd}"),
        *starmap(_pair, _listed(panels, masses)),
        *(row([text(own, "left", style.MUTED, 8, colspan=3)]) for own in remarks),
    ]
    return panel(node, lines, 3)


def _pair(left: str, right: str, colour: str | None = None, size: int = 10) -> str:
    return row([text(left, "left", colour, size), cell(""), text(right, "right", colour, size)])


def _width(*lines: str) -> int:
    """About that of the text, since an old Graphviz would stretch the curve to it unevenly."""
    return int(np.clip(_CHARACTER_WIDTH * max(map(len, lines)), _NARROWEST, _WIDEST))


def _stand_in(density: Density) -> Density:
    """The normal with the same moments, whose shape can be had without a warning."""
    mean, covariance = np.array([[density.mean]]), density.covariance.to_numpy()[None]
    return Density(density.variables, np.ones(1), mean, covariance)


def _strip_probabilities(density: Density, grid: Floats, masses: dict[float, float]) -> Floats:
    """Around each point of the grid, less the point masses. The pdf could miss a narrow peak."""
    half = (grid[1] - grid[0]) / 2
    edges = np.append(grid - half, grid[-1] + half)
    points = sum(mass * (edges >= place) for place, mass in masses.items())
    return np.asarray(np.diff(density.cdf(edges) - points).round(12))


def _tiles(grid: Floats, heights: Floats, masses: dict[float, float]) -> NDArray[Any]:
    """The curve fills the height. A stem takes the share of it that is its probability."""
    level, room = np.arange(_HEIGHT)[::-1, None] + 0.5, _HEIGHT - GRAIN
    heights = maximum_filter1d(heights, GRAIN)  # no peak is thinner than the line
    under = level < GRAIN + room * heights / (heights.max() or 1)
    # Carried on past the sides and the floor, the area gets an outline only along its top.
    wider = np.pad(under, ((0, GRAIN), (GRAIN, GRAIN)), "edge")
    tiles = np.where(interior(wider)[:-GRAIN, GRAIN:-GRAIN], _AREA, _LINE * under)
    for place, mass in masses.items():
        if grid[0] <= place <= grid[-1]:
            near = np.abs(np.arange(len(grid)) - np.abs(grid - place).argmin()) < GRAIN
            tiles[near & (level < GRAIN + max(GRAIN, room * mass))] = _STEM
    return tiles


def _listed(panels: Panels, masses: dict[float, float]) -> list[tuple[str, str]]:
    names = [f"exactly {in_full(place)}" for place in masses]
    entries = panels.likeliest(names, np.array([*masses.values()]))
    return [(name, panels.number(mass)) for name, mass in entries]
