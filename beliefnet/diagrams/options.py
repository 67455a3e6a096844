"""The options that every figure takes, and those of them that name nodes, once checked."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypedDict, cast

import networkx as nx
import pandas as pd

from beliefnet._arguments import check_choice
from beliefnet._labels import Label, as_nodes, canonical, check_known, listing, repeated
from beliefnet.diagrams.diagram import Diagram
from beliefnet.diagrams.wording import Captions, captions_of, nodes_and_names
from beliefnet.errors import ArgumentError
from beliefnet.search.constraints import Constraints


class Styling(TypedDict, total=False):
    direction: str
    font: str | None
    title: str | None
    legend: bool
    graph_attr: Mapping[str, object] | None
    node_attr: Mapping[str, object] | None
    edge_attr: Mapping[str, object] | None


class Look(Styling, total=False):
    """The keyword options of every `draw` function."""

    captions: Captions
    positions: Diagram | Mapping[Label, Any] | bool | None
    tiers: Iterable[Any] | Constraints | None
    groups: Mapping[Label, Any] | None
    boxes: bool | None


@dataclass(frozen=True)
class Annotations:
    """What the author says of the nodes. No tier or group is empty, and no node is in two."""

    captions: dict[Label, str] = field(default_factory=dict)
    tiers: list[list[Label]] = field(default_factory=list)
    groups: dict[Label, list[Label]] = field(default_factory=dict)
    #: Whether groups must, or must not, have boxes. With None they have where they can.
    boxes: bool | None = None

    @property
    def wants_boxes(self) -> bool:
        return bool(self.groups) and self.boxes is not False

    def do_without_boxes(self, reason: str) -> None:
        if self.groups and self.boxes:
            raise ArgumentError(f"groups can have no boxes {reason}; use boxes=False for colours")


def annotations_of(g: nx.Graph, look: Look) -> Annotations:
    check_choice("boxes", look.get("boxes"), (None, False, True))
    return Annotations(
        captions_of(g, look.get("captions")),
        _tiers(g, look.get("tiers")),
        _groups(g, look.get("groups")),
        look.get("boxes"),
    )


def styling_of(look: Look) -> Styling:
    """An unknown option stays in, for the canvas to refuse."""
    others = Look.__optional_keys__ - Styling.__optional_keys__
    return cast("Styling", {name: own for name, own in look.items() if name not in others})


def engine_of(look: Styling) -> str | None:
    """The layout engine, if one was asked for."""
    own = look.get("graph_attr")
    return str(own["layout"]).strip('"') if isinstance(own, Mapping) and "layout" in own else None


def _tiers(g: nx.Graph, wanted: Any) -> list[list[Label]]:
    known = wanted if isinstance(wanted, Constraints) else Constraints(tiers=wanted)
    return [tier for tier in _apart(g, known.tiers, "tier") if tier]


def _groups(g: nx.Graph, wanted: Any) -> dict[Label, list[Label]]:
    if wanted is None:
        return {}
    if not isinstance(wanted, Mapping | pd.Series):
        raise ArgumentError(f"groups must be a dict of label: nodes; got {wanted!r}")
    given = dict(wanted.items())
    if given and all(
        label in g and isinstance(own, str) and own not in g for label, own in given.items()
    ):
        raise ArgumentError("groups must be a dict of label: nodes, and this is one of node: label")
    members = _apart(g, given.values(), "group")
    return {label: nodes for label, nodes in zip(given, members, strict=True) if nodes}


def _apart(g: nx.Graph, parts: Iterable[Any], kind: str) -> list[list[Label]]:
    meant, found = nodes_and_names(g), []
    for part in map(as_nodes, parts):
        check_known(part, meant)
        found.append(canonical({node for label in part for node in meant[label]}))
    if twice := repeated([node for part in found for node in part]):
        raise ArgumentError(f"{listing(twice)} is in more than one {kind}")
    return found
