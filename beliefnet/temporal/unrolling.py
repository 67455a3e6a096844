"""A dynamic network written out, step by step, as an ordinary one."""

import networkx as nx

from beliefnet._arguments import check_integer
from beliefnet._arrays import check_size
from beliefnet._labels import Label
from beliefnet._parallel import counted
from beliefnet._progress import long_call
from beliefnet.graph.slices import Slices, shifted, slice_of
from beliefnet.network.validation import has_cpts
from beliefnet.temporal.template import Template

MAX_UNROLLED_NODES = 2**20


@long_call
def unroll(
    dbn: nx.DiGraph, steps: int, *, max_size: int = MAX_UNROLLED_NODES, progress: bool = True
) -> nx.DiGraph:
    """The ordinary network over the static nodes and slices 0 ... `steps` − 1.

    A graph without conditionals gives one without. `max_size` limits the number of nodes.

    >>> import beliefnet as bn
    >>> net = unroll(bn.datasets.load_umbrella(), 3)
    >>> bn.query(net, ("rain", 1), {("umbrella", 0): "yes", ("umbrella", 2): "no"}).idxmax()
    'no'
    """
    slices = Template(dbn).slices if isinstance(dbn, nx.DiGraph) and has_cpts(dbn) else Slices(dbn)
    size = check_integer("steps", steps, 1) * len(slices.names)
    check_size("the network would have", size, max_size, "use filter or smooth", "nodes")
    net = nx.DiGraph()
    for step in counted(range(steps)):
        own = min(step, slices.order)
        for node in dbn:
            if slice_of(node) == own or (slice_of(node) is None and not step):
                _add_shifted(net, dbn, node, step - own)
    return net


def _add_shifted(net: nx.DiGraph, dbn: nx.DiGraph, node: Label, shift: int) -> None:
    names = {own: shifted(own, shift) for own in (node, *dbn.pred[node])}
    net.add_nodes_from([(names[node], dbn.nodes[node])])
    net.add_edges_from((names[own], names[node], arc) for own, arc in dbn.pred[node].items())
    if (cpt := dbn.nodes[node].get("cpt")) is not None:
        net.nodes[names[node]]["cpt"] = cpt._renamed(names)
