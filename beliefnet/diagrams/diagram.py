"""A finished figure, and its ways out: DOT, SVG, PNG, PDF, pydot and the notebook."""

import copy
import json
import os
import re
import subprocess
import sys
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from types import MappingProxyType
from typing import Any

import pydot

from beliefnet._arguments import check_choice, check_number
from beliefnet._arrays import check_size
from beliefnet._files import FilePath, write_whole
from beliefnet._labels import Label
from beliefnet._parallel import checkpoint
from beliefnet._progress import long_call
from beliefnet.diagrams import renderer
from beliefnet.diagrams.positions import Positions, positions_in
from beliefnet.errors import ArgumentError, BeliefNetError, quietly, warn

FORMATS = ("dot", "svg", "png", "pdf")
#: The default limit on the nodes and edges, together, of a figure that is laid out.
MAX_FIGURE_SIZE = 10_000
MAX_PIXELS = 8_000  # on each side of a PNG


class Diagram:
    """A figure that can be saved, and that shows itself in a notebook.

    For changes that the options of `draw` do not reach, edit the pydot graph and wrap it again:

    >>> import networkx as nx, beliefnet as bn
    >>> graph = bn.draw(nx.DiGraph([("rain", "wet")])).to_pydot()
    >>> graph.get_node("rain")[0].set("shape", "diamond")
    >>> print(bn.Diagram(graph).to_dot())
    digraph network {
    ...
    rain [label="rain", shape=diamond];
    wet [label="wet"];
    rain -> wet;
    }
    """

    #: The node that each name in the DOT stands for, if it is not that name.
    _nodes: Mapping[str, Label] = MappingProxyType({})

    def __init__(self, graph: pydot.Dot) -> None:
        if not isinstance(graph, pydot.Dot):
            raise ArgumentError(
                f"Diagram wraps a pydot.Dot; got {type(graph).__name__} (draw takes a network)"
            )
        self._graph = graph

    def to_pydot(self) -> pydot.Dot:
        """A copy of the figure as a pydot graph."""
        return copy.deepcopy(self._graph)

    def to_dot(self) -> str:
        """The figure in Graphviz's DOT language."""
        return self._graph.to_string()

    def positions(self, *, max_size: int = MAX_FIGURE_SIZE) -> Positions:
        """A dict of each node's centre, in points from the top left, to give as `positions`.

        >>> import networkx as nx, beliefnet as bn
        >>> places = bn.draw(nx.DiGraph([("rain", "wet")])).positions()
        >>> places["rain"][1] < places["wet"][1]
        True
        """
        self._check_size(max_size)
        bare = self.to_pydot()
        bare.set_graph_defaults(label='""')  # each figure makes its own room for title and legend
        return positions_in(laid_out(bare), self._nodes)

    @long_call
    def render(
        self,
        format: str = "svg",
        *,
        dpi: float = 200,
        max_size: int = MAX_FIGURE_SIZE,
        progress: bool = True,
    ) -> bytes:
        """The content of a "dot", "svg", "png" or "pdf" file. `dpi` is the resolution of a PNG."""
        check_choice("format", format, FORMATS)
        dpi = check_number("dpi", dpi, 1)
        if format == "dot":
            return self.to_dot().encode()
        self._check_size(max_size)
        defaults = [f"dpi={dpi}", f"size={MAX_PIXELS / dpi}"] if format == "png" else []
        return _run_graphviz(self.to_dot(), format, defaults)

    @long_call
    def save(
        self,
        path: FilePath,
        *,
        dpi: float = 200,
        max_size: int = MAX_FIGURE_SIZE,
        progress: bool = True,
    ) -> None:
        """Write the format that the suffix names. A failure leaves an old file whole."""
        write_whole(path, self.render(format_of(path), dpi=dpi, max_size=max_size))

    def __repr__(self) -> str:
        return "<Diagram of {:,} nodes and {:,} edges>".format(*self._counts())

    def _repr_svg_(self) -> str:
        return self.render("svg").decode()

    def _check_size(self, max_size: int) -> None:
        remedy = "draw a subgraph, save it as .dot"
        what = "the figure has {:,} nodes and {:,} edges, or".format(*self._counts())
        check_size(what, sum(self._counts()), max_size, remedy, "together")

    def _counts(self) -> tuple[int, int]:
        # pydot keeps the default attributes as nodes with these names.
        names = {node.get_name() for node in self._graph.get_nodes()} - {"graph", "node", "edge"}
        return len(names), len(self._graph.get_edges())


def format_of(path: FilePath) -> str:
    """The picture format that a file name asks for."""
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in FORMATS:
        raise ArgumentError(
            f"the name of a picture must end in .svg, .png, .pdf or .dot; got {os.fspath(path)!r}"
        )
    return suffix


def laid_out(graph: pydot.Dot) -> dict[str, Any]:
    """Graphviz's JSON of the layout. Any complaints will come again with the picture."""
    return dict(json.loads(quietly(_run_graphviz)(graph.to_string(), "json0", [])))


def _run_graphviz(dot: str, file_format: str, defaults: list[str]) -> bytes:
    content, complaints = _attempt(dot, file_format, defaults)
    if any(re.fullmatch("lost .* edge", own) for own in complaints):
        # dot can fail to route an arc within a rank. neato keeps the layout and adds that arc.
        content, complaints = _attempt(dot, file_format, [*defaults, renderer.REROUTE])
    for complaint in complaints:
        if "may take a long time" not in complaint:  # pygraphviz's advice, of no use afterwards
            warn(f"Graphviz: {complaint}")
    return content


def _run_renderer(dot: str, arguments: list[str]) -> "subprocess.CompletedProcess[bytes]":
    """Another thread talks to the process, so that this one can redraw the bar."""
    command, pipe = [sys.executable, "-P", renderer.__file__, *arguments], subprocess.PIPE
    env = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    with (
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=env) as process,
        ThreadPoolExecutor(1) as thread,
    ):
        try:
            output = thread.submit(process.communicate, dot.encode())
            while not wait([output], timeout=0.1).done:
                checkpoint()
        finally:
            process.kill()
    return subprocess.CompletedProcess(command, process.returncode, *output.result())


def _attempt(dot: str, file_format: str, defaults: list[str]) -> tuple[bytes, list[str]]:
    finished = _run_renderer(dot, [file_format, *defaults])
    said = finished.stderr.decode(errors="replace").rpartition(renderer.REROUTE)[2]
    complaints = dict.fromkeys(re.findall(r"^(?:Error|Warning): (.*\S)", said, re.MULTILINE))
    if finished.returncode or not finished.stdout:
        reason = (
            "; ".join(complaints or said.splitlines()[-1:]) or f"exit status {finished.returncode}"
        )
        raise BeliefNetError(f"Graphviz could not draw the figure: {reason}")
    return finished.stdout, list(complaints)
