"""A network as another tool's format holds it: labels as text, and numbers that read back."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import networkx as nx
import numpy as np

from beliefnet._arrays import Floats
from beliefnet._labels import Label, NamedBin, listing
from beliefnet._parallel import checkpoint
from beliefnet.errors import FormatError, warn
from beliefnet.formats.export.aliases import NAME_PROPERTY, STATES_PROPERTY, choose_aliases, encoded
from beliefnet.formats.export.dialect import Dialect, Peer, Role
from beliefnet.formats.export.kinds import CHANCE, conditionals_for, kind_of
from beliefnet.formats.export.notes import node_notes, places_of
from beliefnet.formats.notes import AS_LOADED, COMMENT, TITLE
from beliefnet.graph.slices import Slices, name_of
from beliefnet.network.cpt import CPT
from beliefnet.network.gate import Gate
from beliefnet.network.influence import Decision, Utility
from beliefnet.network.linear_gaussian import LinearGaussian
from beliefnet.network.validation import has_cpts


@dataclass(frozen=True)
class Variable:
    """A node as it will be written. `real_labels` are the properties that only `load` heeds.

    A continuous one has no states. Its table has an axis for each discrete parent, which come
    first, and each row is the intercept, the slopes and the variance. A row of a utility is one
    number, and a decision's table is empty.
    """

    name: str
    states: list[str]
    parents: list[str]
    table: Floats
    caption: str | None
    position: tuple[int, int] | None
    real_labels: dict[str, str]
    kind: str = CHANCE
    comment: str | None = None

    @property
    def rows(self) -> Floats:
        return self.table.reshape(-1, self.table.shape[-1])

    @property
    def continuous_parents(self) -> list[str]:
        return self.parents[self.table.ndim - 1 :]


def tables_to_write(net: nx.DiGraph, title: str) -> dict[Label, CPT]:
    """The tables, for a format that holds nothing else."""
    cpts = _conditionals(net, title)
    _warn_once(_lost_attributes(net, title, holds_notes=False))
    return cpts


def variables_of(
    net: nx.DiGraph, dialect: Dialect, portable: bool | None, slices: Slices | None = None
) -> list[Variable]:
    """Every node, under labels that the format holds. `portable` is that of `save`.

    With `slices`, a node goes by its name alone, which it shares with those of the other slices.
    """
    cpts = _conditionals(net, dialect.title)
    labels = {node: name_of(node) if slices else node for node in cpts}
    names = _names(cpts, labels, dialect, portable)
    variables, places = [], places_of(net)
    spelt: dict[tuple[str, ...], list[str]] = {}  # most nodes share their states with others
    for node, cpt in cpts.items():
        text, states = str(labels[node]), tuple(map(str, cpt.states or ()))
        if states not in spelt:
            _texts(cpt.states or (), dialect, "state", f"the state {{}} of {node!r}", portable)
            spelt[states] = _written(states, ["state"] * len(states), dialect, portable)
        notes = node_notes(net.nodes[node], text, names[node], dialect, portable)
        real_labels = {
            NAME_PROPERTY: encoded([names[node]], [text]),
            STATES_PROPERTY: encoded(spelt[states], states),
            **notes.exact,
            **places[node].exact,
        }
        variables.append(
            Variable(
                names[node],
                spelt[states],
                [names[parent] for parent in cpt.parents],
                _numbers(cpt),
                notes.caption,
                places[node].pixel,
                {key: pairs for key, pairs in real_labels.items() if pairs},
                kind_of(cpt),
                notes.comment,
            )
        )
    # None of the peers reads a dynamic network.
    failures = (
        [] if slices else _failures(dict(zip(cpts, variables, strict=True)), dialect, portable)
    )
    _warn_once([*failures, *_lost_attributes(net, dialect.title), *_lost_edges(cpts, dialect)])
    return variables


def network_name(net: nx.DiGraph) -> str:
    """The graph's name as an identifier, which is all that some readers take."""
    name = re.sub(r"\W+", "_", str(net.name), flags=re.ASCII).strip("_")
    return name if name[:1].isalpha() else "unknown"


def digits(values: Floats, separator: str = " ") -> str:
    """The shortest decimals that read back as the same floats."""
    checkpoint()
    return separator.join(map(repr, values.tolist()))


def nested(rows: list[str], sizes: Sequence[int], separator: str) -> str:
    """The rows of a table within parentheses, a pair for each parent."""
    for size in reversed(sizes):
        rows = [f"({separator.join(rows[i : i + size])})" for i in range(0, len(rows), size)]
    return rows[0]


def _conditionals(net: nx.DiGraph, title: str) -> dict[Label, Any]:
    if not has_cpts(net):
        raise FormatError(f"{title} cannot hold a graph without tables; fit them, or save as .json")
    return conditionals_for(net, title)


def _names(
    cpts: dict[Label, Any], labels: dict[Label, Label], dialect: Dialect, portable: bool | None
) -> dict[Label, str]:
    roles: dict[Label, Role] = {labels[n]: "node" if cpts[n].parents else "root" for n in cpts}
    texts = _texts(roles, dialect, "node", "the node {}", portable)
    names = dict(zip(roles, _written(texts, [*roles.values()], dialect, portable), strict=True))
    return {node: names[label] for node, label in labels.items()}


def _numbers(own: CPT | Gate | LinearGaussian | Decision | Utility) -> Floats:
    """A format that keeps a gate writes its links itself."""
    if isinstance(own, CPT):
        return own.table
    if isinstance(own, Gate):
        return own._leak
    if isinstance(own, Decision):
        return np.empty((0, len(own.states)))
    if isinstance(own, Utility):
        return own.table[..., np.newaxis]
    return own._rows.reshape(*map(len, own._discrete.values()), -1)


def _texts(
    labels: Iterable[Label], dialect: Dialect, role: Role, what: str, portable: bool | None
) -> list[str]:
    by_text: dict[str, Label] = {}
    for label in labels:
        text, remedy = str(label), "rename it"
        if text in by_text:
            reason = f"as text it is the same as {by_text[text]!r}"
        elif not text:
            reason = "it is empty"
        elif portable is False and not dialect.holds(role, text):
            reason, remedy = dialect.spelling(role).rule, "rename it, leave portable unset"
        else:
            by_text[text] = label
            continue
        raise FormatError(
            f"{dialect.title} cannot hold {what.replace('{}', listing([label]), 1)}: {reason}; "
            f"{remedy}, or save as .json"
        )
    return list(by_text)


def _written(
    texts: Sequence[str], roles: Sequence[Role], dialect: Dialect, portable: bool | None
) -> list[str]:
    """The names of all the nodes, or of one node's states, as they go into the file."""
    if portable is False:
        return list(texts)
    passes = dialect.is_portable if portable else dialect.is_valid
    kept = list(map(passes, roles, texts))
    strictest: Role = "state" if "state" in roles else "root"
    if portable and strictest != "state" and any(peer.folds_case for peer in dialect.peers):
        first = {text.lower(): text for text in sorted(texts, reverse=True)}
        kept = [keep and first[t.lower()] == t for keep, t in zip(kept, texts, strict=True)]
    return choose_aliases(
        texts, kept, lambda alias: dialect.is_portable(strictest, alias), dialect.longest
    )


def _failures(
    variables: dict[Label, Variable], dialect: Dialect, portable: bool | None
) -> list[str]:
    # None of the peers reads such a file as a network, so other names would not help them.
    is_plain = all(own.states and own.kind == CHANCE for own in variables.values())
    if portable is not None or not is_plain:
        return []
    peers: dict[str, list[str]] = {}
    for peer in dialect.peers:
        if obstacle := next(_obstacles(variables, peer), None):
            peers.setdefault(obstacle, []).append(peer.name)
    if not peers:
        return []
    verdicts = [f"{_joined(who)} will fail on or misread {it}" for it, who in peers.items()]
    return [
        f"in this {dialect.title} file, {', and '.join(verdicts)}; save with portable=True "
        "(or run beliefnet convert --portable) to write plain identifiers, which beliefnet turns "
        "back into the real names"
    ]


def _joined(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _obstacles(variables: dict[Label, Variable], peer: Peer) -> Iterator[str]:
    spellings = Counter(variable.name.lower() for variable in variables.values())
    seen: set[str] = set()
    for node, variable in variables.items():
        if peer.trips_on("node" if variable.parents else "root", variable.name):
            yield f"the node {node!r}"
        for parent in variable.parents[:-1]:
            if peer.trips_on("parent", parent):
                yield f"the parent {parent!r} of {node!r}"
        if peer.folds_case and spellings[variable.name.lower()] > 1:
            yield f"the node {node!r}, which differs from another only in case"
        if variable.caption and peer.trips_on("caption", variable.caption):
            yield f"the label property of {node!r}"
        for state in variable.states:
            if state not in seen and peer.trips_on("state", state):
                yield f"the state {state!r} of {node!r}"
        seen.update(variable.states)


def _lost_attributes(net: nx.DiGraph, title: str, holds_notes: bool = True) -> list[str]:
    """The user's own. Notes that came from a file go as quietly as its properties."""
    keys = [
        key
        for held in net.nodes.values()
        for key in held
        if key not in (TITLE, COMMENT) or not (holds_notes or AS_LOADED in held)
    ]
    keys += [key for held in net.edges.values() for key in held]
    own = dict.fromkeys(key for key in keys if key not in ("cpt", "properties", AS_LOADED))
    if not own:
        return []
    return [f"{title} has no place for the attributes {listing(own)}; a .json file keeps them"]


def _lost_edges(cpts: dict[Label, Any], dialect: Dialect) -> list[str]:
    named = [node for node, cpt in cpts.items() if NamedBin in map(type, cpt.states or ())]
    named = [node for node in named if not dialect.keeps_edges(cpts[node].states)]
    doubt = (
        f"the bins of {listing(named)} keep their names but lose their edges, so that a number "
        "will not select one; a .json file keeps both"
    )
    return [doubt] if named else []


def _warn_once(doubts: list[str]) -> None:
    if doubts:
        warn("; also, ".join(doubts))
