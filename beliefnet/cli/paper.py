"""The options that prepare a figure for a paper, and the file that lets two figures line up."""

import json
from collections.abc import Container, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import beliefnet as bn
from beliefnet.cli.options import check_place, chosen, flag, option, require

if TYPE_CHECKING:
    from beliefnet._labels import Label
    from beliefnet.cli.matching import Names
    from beliefnet.diagrams.positions import Positions
    from beliefnet.graph.positions import Point

Tiers = Annotated[
    list[str] | None, option("NODES", "Draw these in one rank, after the last --tier.", "--tier")
]


@dataclass(frozen=True)
class Paper:
    caption: Annotated[
        list[str] | None, option("NODE=TEXT", "Draw this in place of its name. Repeatable.")
    ] = None
    titles: Annotated[bool, flag("--titles", "Draw the model's titles in place of names.")] = False
    group: Annotated[
        list[str] | None, option("LABEL=NODES", "Draw a box round these nodes. Repeatable.")
    ] = None
    boxes: Annotated[
        bool | None, flag("--boxes/--no-boxes", "Whether groups get boxes, or else colours.")
    ] = None
    save_positions: Annotated[
        Path | None, option("FILE", "Write where the figure has its nodes, as JSON.")
    ] = None
    positions_from: Annotated[
        Path | None, option("FILE", "Line up with the figure that had --save-positions.")
    ] = None

    def check(self, picture: object, *others: Path | None, tier: list[str] | None = None) -> None:
        """`others` are the command's other files, which the positions must not replace."""
        require("--draw", picture, tier=tier, **vars(self) | {"titles": self.titles or None})
        require("--group", self.group, boxes=self.boxes)
        if path := self.save_positions:
            files = tuple(filter(None, others))
            check_place(path, files)
            if path.resolve() in map(Path.resolve, files):
                raise bn.ArgumentError(f"{path} would be written twice; choose another name")

    def options(
        self, nodes: Iterable["Label"], tiers: list[str] | None = None, titles: Any = ()
    ) -> dict[str, Any]:
        """Those of the `draw` functions. `titles` has a (node, title or None) for each node."""
        from beliefnet.cli.matching import Names
        from beliefnet.graph.slices import name_of

        nodes = list(nodes)
        names = Names(dict.fromkeys([*nodes, *map(name_of, nodes)]))
        captions = {node: title for node, title in titles if title and self.titles}
        if self.titles and not captions:
            raise bn.ArgumentError("no node has a title for --titles; use --caption NODE=TEXT")
        for text in self.caption or ():
            node, caption = names.assignment(text, "NODE=TEXT")
            captions[node] = caption.replace(r"\n", "\n")
        return chosen(
            captions=captions or None,
            tiers=tiers and [names.several([text]) for text in tiers],
            groups=self._groups(names) or None,
            boxes=self.boxes,
            positions=self.positions_from and _read_positions(self.positions_from, names),
        )

    def save(self, diagram: "bn.Diagram", picture: Path | None, **options: Any) -> None:
        """Without a `picture`, print it as DOT."""
        from beliefnet._files import write_whole

        if picture:
            diagram.save(picture, **options)
        else:
            print(diagram.to_dot(), end="")
        if self.save_positions:
            positions = diagram.positions(**chosen(max_size=options.get("max_size")))
            write_whole(self.save_positions, _as_json(positions).encode())

    def _groups(self, names: "Names") -> dict[str, list["Label"]]:
        groups: dict[str, list[Label]] = {}
        for text in self.group or ():
            cuts = [(text[:i], text[i + 1 :]) for i, sign in enumerate(text) if sign == "="]
            if not cuts:
                raise bn.ArgumentError(f"expected LABEL=NODES; got {text!r}")
            known = (cut for cut in cuts if names.has(cut[1]) or names.has(cut[1].split(",")[0]))
            label, members = next(known, cuts[0])
            groups.setdefault(label, []).extend(names.several([members]))
        return groups


def within(nodes: Container["Label"], options: dict[str, Any]) -> dict[str, Any]:
    """`Paper.options` for a table's columns, less those that the model has left out."""
    captions, groups = options.get("captions", {}), options.get("groups", {})
    return options | {
        "captions": {node: text for node, text in captions.items() if node in nodes},
        "groups": {label: [node for node in own if node in nodes] for label, own in groups.items()},
    }


def _as_json(positions: "Positions") -> str:
    size, nodes, arcs, frames = positions.drawing
    parts = {
        "positions": {str(node): point for node, point in positions.items()},
        "size": size,
        "nodes": {str(node): own for node, own in nodes.items()},
        "arcs": [[str(tail), str(head), *track] for (tail, head), track in arcs.items()],
        "frames": frames,
    }
    lines = (f'"{name}": {json.dumps(own, ensure_ascii=False)}' for name, own in parts.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _read_positions(path: Path, names: "Names") -> "Positions":
    from beliefnet.diagrams.positions import Drawing, Frame, Positions, Track

    try:
        saved = json.loads(path.read_bytes())
        nodes = {
            names.find(n): (_point(at), _point(size)) for n, (at, size) in saved["nodes"].items()
        }
        arcs = {
            (names.find(tail), names.find(head)): Track([*map(_point, on)], label and _point(label))
            for tail, head, on, label in saved["arcs"]
            if len(on) > 1 and len(on) % 3 == 1
        }
        points = {names.find(name): own for name, own in saved["positions"].items()}
        frames = [Frame(*map(_point, own)) for own in saved["frames"]]
        return Positions(points, Drawing(_point(saved["size"]), nodes, arcs, frames))
    except (AttributeError, KeyError, TypeError, ValueError):
        raise bn.ArgumentError(f"{path} is not a file that --save-positions wrote") from None


def _point(value: Any) -> "Point":
    from beliefnet.graph.positions import as_point

    if point := as_point(value):
        return point
    raise ValueError(value)
