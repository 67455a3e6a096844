"""Where a finished figure has its nodes, for another figure to follow."""

from collections.abc import Mapping

from beliefnet._labels import Label
from beliefnet.graph.positions import Point


class Positions(dict[Label, Point]):
    """Each node's centre, in points from the top left corner of a drawing of this `size`."""

    def __init__(self, points: Mapping[Label, Point], size: Point) -> None:
        super().__init__(points)
        self.size = size
        #: Another figure may lack these. Any that is added later must be one of its nodes.
        self.drawn = frozenset(points)
