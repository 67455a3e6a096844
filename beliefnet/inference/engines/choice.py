"""What answers questions about one network, and the choice of it by the kinds of node."""

from collections.abc import Mapping
from typing import Any, ClassVar, Protocol, Self, TypeAlias

import networkx as nx
import numpy as np
import pandas as pd

from beliefnet._labels import Label
from beliefnet.graph.dag import check_directed
from beliefnet.inference.engines.discrete import DiscreteEngine
from beliefnet.inference.engines.gated import GateEngine
from beliefnet.inference.engines.hybrid import HybridEngine
from beliefnet.inference.engines.markov import MarkovEngine
from beliefnet.inference.engines.nonlinear import NonlinearEngine
from beliefnet.inference.numbering import Evidence, Given
from beliefnet.inference.optimum.best_state import Patience
from beliefnet.network.conditional import Conditional
from beliefnet.network.editing import intervene
from beliefnet.network.markov import is_undirected


class Engine(Protocol):
    """The public functions of the same names, for networks whose nodes are all of `kinds`."""

    kinds: ClassVar[tuple[type[Conditional], ...]]
    net: nx.DiGraph

    def __init__(self, net: nx.DiGraph) -> None: ...
    def varied(self, max_size: int | None, do: Evidence) -> Self:
        """An engine for one call. This one stays as it is, so threads may share it."""

    def prepare(self) -> int:
        """Take a snapshot, do the work that many questions share, and give its size."""

    def query(self, variables: Any, given: Given) -> Any: ...
    def marginals(self, variables: Any, given: Given) -> Mapping[Label, Any]: ...
    def most_probable(
        self, variables: Any, given: Given, patience: Patience | None = None
    ) -> dict[Label, Label]:
        """With `patience`, an engine that can may search in place of a large junction tree."""

    def log_evidence(self, given: Given) -> float: ...
    def sample(self, n: int, given: Given, rng: np.random.Generator) -> pd.DataFrame: ...
    def log_likelihood(self, data: pd.DataFrame, on_unknown: str) -> "pd.Series[float]": ...
    def impute(self, data: pd.DataFrame, on_unknown: str, on_impossible: str) -> pd.DataFrame: ...
    def predict(
        self, data: pd.DataFrame, target: Label, on_unknown: str, on_impossible: str
    ) -> "pd.Series[Any]": ...
    def predict_proba(
        self, data: pd.DataFrame, target: Label, on_unknown: str, on_impossible: str
    ) -> pd.DataFrame: ...


#: The first that takes every kind of node in a network serves it.
ENGINES: tuple[type[Engine], ...] = (DiscreteEngine, HybridEngine, GateEngine, NonlinearEngine)


class Prepared:
    """A network whose engine is kept between calls: the base of `JunctionTree`."""

    _engine: Engine
    _max_size: int


Source: TypeAlias = nx.Graph | Prepared


def engine_for(net: Source, max_size: int | None, do: Evidence = None) -> Engine:
    if is_undirected(net):
        return MarkovEngine(net).varied(max_size, do)
    if isinstance(do, Mapping) and any(isinstance(own, Conditional) for own in do.values()):
        # It may bring new arcs, or a kind of node that needs another engine.
        if isinstance(net, Prepared):
            net, max_size = net._engine.net, net._max_size if max_size is None else max_size
        net = intervene(net, do)
        do = {node: own for node, own in do.items() if not isinstance(own, Conditional)}
    if isinstance(net, Prepared):
        return net._engine.varied(max_size, do)
    check_directed(net)
    kinds = {type(own) for _, own in net.nodes(data="cpt")}
    able = (engine for engine in ENGINES if all(issubclass(kind, engine.kinds) for kind in kinds))
    # Where none is able, the last refuses the network and names the node.
    return next(able, ENGINES[-1])(net).varied(max_size, do)
