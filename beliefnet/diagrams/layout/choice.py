"""Which canvas a figure gets, by its graph and its options."""

from dataclasses import replace

import networkx as nx

from beliefnet._arguments import check_choice
from beliefnet._labels import Label
from beliefnet.diagrams.canvas import Canvas
from beliefnet.diagrams.kinds.factors import with_factors_placed, with_springs
from beliefnet.diagrams.layout.placed import PlacedCanvas, positions_to_draw
from beliefnet.diagrams.layout.ranked import RankedCanvas
from beliefnet.diagrams.layout.sliced import SlicedCanvas, is_in_columns, slices_to_draw
from beliefnet.diagrams.options import Look, annotations_of, engine_of, styling_of
from beliefnet.diagrams.positions import Positions
from beliefnet.errors import ArgumentError
from beliefnet.graph.slices import name_of
from beliefnet.network.markov import is_markov


def canvas_for(
    g: nx.Graph,
    continuous: set[Label],
    look: Look,
    *,
    factored: nx.Graph | None = None,
    slices: bool | None = False,
    numbered: bool = False,
) -> Canvas:
    """The options name nodes of `g`, even if what is drawn is its `factored` graph."""
    check_choice("slices", slices, (None, False, True))
    said, styling, engine = annotations_of(g, look), styling_of(look), engine_of(look)
    wanted, drawn = look.get("positions"), g if factored is None else factored
    if wanted is None and (said.tiers or slices or engine or "direction" in look):
        wanted = False
    points = positions_to_draw(g, wanted)
    columns = points if isinstance(points, Positions) and is_in_columns(g, points) else None
    _check_one_way(
        positions=points and not (columns and slices),
        tiers=said.tiers,
        slices=slices,
        graph_attr=engine and (points or (said.tiers and engine != "dot")),
    )
    if (slices or not is_markov(g)) and (found := slices_to_draw(g, slices, styling)):
        if not said.tiers and (columns or not points):
            return SlicedCanvas(found, continuous, said, numbered, columns, **styling)
        said = replace(said, captions={node: str(name_of(node)) for node in g} | said.captions)
    if points:
        return PlacedCanvas(drawn, continuous, said, with_factors_placed(drawn, points), **styling)
    if is_markov(g) and not (said.tiers or (said.groups and said.boxes)):
        styling = with_springs(styling)
    if (engine := engine_of(styling)) not in (None, "dot"):
        said.do_without_boxes(f"in the layout {engine!r}")
    elif said.tiers or said.wants_boxes:
        return RankedCanvas(drawn, continuous, said, **styling)
    return Canvas(drawn, continuous, said, **styling)


def _check_one_way(**ways: object) -> None:
    used = [name.replace("graph_attr", "a layout in graph_attr") for name in ways if ways[name]]
    if len(used) > 1:
        raise ArgumentError(
            f"{used[0]} and {used[1]} would both place the nodes; use one in a figure"
        )
