"""The questions that an influence diagram answers."""

from typing import Any

import networkx as nx

from beliefnet._arguments import check_choice, check_integer
from beliefnet._labels import Label, as_nodes, check_known
from beliefnet._progress import long_call
from beliefnet.decisions import full_memory, limited_memory
from beliefnet.decisions.elimination import MAX_POTENTIAL_SIZE
from beliefnet.decisions.numbering import NumberedDiagram, allowed_by
from beliefnet.decisions.strategy import Strategy
from beliefnet.decisions.unseen import check_unseen_rows
from beliefnet.errors import (
    ArgumentError,
    ConvergenceWarning,
    InvalidNetworkError,
    warn,
    warns_once,
)
from beliefnet.graph.dag import topological_order
from beliefnet.inference.numbering import Evidence
from beliefnet.network.influence import Decision, Utility
from beliefnet.network.validation import contents_of


@long_call
def decide(
    diagram: nx.DiGraph,
    evidence: Evidence = None,
    *,
    memory: bool = True,
    order: Any = None,
    max_size: int = MAX_POTENTIAL_SIZE,
    progress: bool = True,
) -> Strategy:
    """The strategy of greatest expected utility, the utility being the sum of the utility nodes.

    With `memory`, a decision knows the earlier decisions and all that they saw, and the answer is
    exact. Decisions that no directed path puts in order must then be listed in `order`.

    With `memory=False`, a decision sees only its parents. The answer is exact where that is
    feasible. Otherwise it is a local optimum, with a `ConvergenceWarning` and `exact` False.

    `evidence` is known from the start. It may give decisions that have been taken, and must do so
    for each one on which an observed node depends. No table may have more than `max_size` entries.

    >>> import beliefnet as bn
    >>> rain = bn.CPT("rain", ["no", "yes"], [0.7, 0.3])
    >>> trip = bn.Decision("trip", ["go", "stay"])
    >>> parents = {"rain": rain.states, "trip": trip.states}
    >>> fun = bn.Utility("fun", [[40, -10], [-100, -10]], parents)
    >>> decide(bn.from_cpts([rain, trip, fun]))
    <Strategy for 'trip': expected utility -2>
    >>> decide(bn.from_cpts([rain, trip, fun]), {"rain": "yes"}).choose("trip")
    'stay'
    """
    check_choice("memory", memory, (True, False))
    if order is not None and not memory:
        raise ArgumentError("order has no effect with memory=False, where only the arcs count")
    contents = contents_of(diagram)
    if not any(isinstance(own, Utility) for own in contents.values()):
        raise InvalidNetworkError(
            "there is no Utility node, so no choice is better than another",
            remedy="add one that says what each outcome is worth",
        )
    allowed = allowed_by(contents, evidence, "evidence")
    decisions = [node for node, own in contents.items() if isinstance(own, Decision)]
    if memory:
        nodes = full_memory.in_time(diagram, decisions, allowed.keys() & decisions, order)
    else:
        nodes = topological_order(diagram)
    contents = {node: contents[node] for node in nodes}
    numbered = NumberedDiagram(
        [*contents.values()], allowed, check_integer("max_size", max_size, 1)
    )
    numbered.check_evidence()
    if memory:
        (found, value), exact = full_memory.solve(numbered.with_memory()), True
    else:
        found, value, exact = limited_memory.solve(numbered.problem)
    if not exact:
        warn(
            "there are too many strategies to prove one the best, so this is a local optimum: no "
            "one policy can be improved, but changing several together might gain",
            ConvergenceWarning,
        )
    check_unseen_rows(numbered, found)
    decisions.sort(key=numbered.numbers.__getitem__)
    policies = {decision: numbered.policy_table(decision, found) for decision in decisions}
    return Strategy(diagram, contents, allowed, policies, value, exact, max_size)


@warns_once
@long_call
def value_of_information(
    diagram: nx.DiGraph,
    node: Any,
    decision: Label,
    evidence: Evidence = None,
    *,
    memory: bool = True,
    order: Any = None,
    max_size: int = MAX_POTENTIAL_SIZE,
    progress: bool = True,
) -> float:
    """The expected utility gained by seeing a node, or several, before a decision.

    The gain is over the best strategy of the diagram as it stands, with any tests that it already
    offers. The options are those of `decide`.

    >>> import beliefnet as bn
    >>> rain = bn.CPT("rain", ["no", "yes"], [0.7, 0.3])
    >>> trip = bn.Decision("trip", ["go", "stay"])
    >>> parents = {"rain": rain.states, "trip": trip.states}
    >>> fun = bn.Utility("fun", [[40, -10], [-100, -10]], parents)
    >>> round(value_of_information(bn.from_cpts([rain, trip, fun]), "rain", "trip"), 6)
    27.0
    """
    options: dict[str, Any] = {"memory": memory, "order": order, "max_size": max_size}
    informed = _seeing(diagram, as_nodes(node), decision)
    before = decide(diagram, evidence, **options)
    if memory:
        _check_in_time(diagram, as_nodes(node), decision, list(before.policies))
    after = decide(informed, evidence, **options)
    # The old strategy is still on offer, so a loss is rounding or a poorer local optimum.
    return max(after.expected_utility - before.expected_utility, 0.0)


def _seeing(diagram: nx.DiGraph, nodes: list[Label], decision: Label) -> nx.DiGraph:
    contents = contents_of(diagram)
    decisions = {name: own for name, own in contents.items() if isinstance(own, Decision)}
    check_known(nodes, contents)
    if not decisions:
        raise InvalidNetworkError(
            "there is no Decision node that the information could serve",
            remedy="add one, with a Utility, or use information_gain",
        )
    check_known([decision], decisions, "decision")
    parents, later = dict(decisions[decision].parents), nx.descendants(diagram, decision)
    for node in nodes:
        if (states := contents[node].states) is None:
            raise ArgumentError(
                f"{node!r} is a {type(contents[node]).__name__}, with no state to see"
            )
        if node == decision or node in later:
            raise ArgumentError(f"{node!r} depends on {decision!r}, so it cannot be seen before it")
        parents[node] = states
    informed = diagram.copy()
    informed.add_edges_from((node, decision) for node in nodes)
    informed.nodes[decision]["cpt"] = Decision(decision, decisions[decision].states, parents)
    return informed


def _check_in_time(
    diagram: nx.DiGraph, nodes: list[Label], decision: Label, sequence: list[Label]
) -> None:
    for later in sequence[sequence.index(decision) + 1 :]:
        for node in nodes:
            if nx.has_path(diagram, later, node):
                raise ArgumentError(
                    f"{node!r} is not settled until {later!r} is decided, which is after "
                    f"{decision!r}, so it cannot be seen before it"
                )
