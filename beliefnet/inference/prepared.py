"""Exact inference for many questions to one network."""

import networkx as nx

from beliefnet._arguments import check_integer
from beliefnet._progress import long_call
from beliefnet.inference import prediction, queries
from beliefnet.inference.engines.choice import Prepared, engine_for
from beliefnet.inference.exact.planner import MAX_TREE_SIZE


class JunctionTree(Prepared):
    """A network made ready for repeated exact inference.

    It is validated and triangulated once, and keeps the plans of recent questions. The methods are
    the functions of the same names, without their first argument. A tree is a snapshot: it does not
    see later changes to the network, and keeps no trace of any evidence. Threads may share one.

    `size` is the number of entries in the cliques of the whole network. Past `max_size`, building
    the tree raises `TooLargeError`.

    >>> import beliefnet as bn
    >>> tree = bn.JunctionTree(bn.datasets.load_asia())
    >>> [round(float(tree.query("lung", {"smoke": s})["yes"]), 3) for s in ("yes", "no")]
    [0.1, 0.01]
    >>> tree.size
    46
    """

    @long_call
    def __init__(
        self, net: nx.Graph, *, max_size: int = MAX_TREE_SIZE, progress: bool = True
    ) -> None:
        self._max_size = check_integer("max_size", max_size, 1)
        self._engine = engine_for(net, self._max_size)
        self.size, self._n_nodes = self._engine.prepare(), len(self._engine.net)

    def __repr__(self) -> str:
        return f"<JunctionTree of {self._n_nodes:,} nodes, with {self.size:,} entries>"

    query = queries.query
    marginals = queries.marginals
    most_probable = queries.most_probable
    log_evidence = queries.log_evidence
    log_partition = queries.log_partition
    log_likelihood = prediction.log_likelihood
    predict_proba = prediction.predict_proba
    predict = prediction.predict
    impute = prediction.impute
    sample = queries.sample
