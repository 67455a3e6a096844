"""The evidence that a page starts with, written as the page writes it in its address."""

from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import urlencode

import pandas as pd

from beliefnet._labels import Label, check_known
from beliefnet.diagrams.page.cards import keys_of
from beliefnet.errors import ArgumentError
from beliefnet.inference.numbering import Evidence
from beliefnet.network.conditional import Conditional, checked_value
from beliefnet.network.evidence import allowed_states, is_several
from beliefnet.network.interventions import is_soft


def address_of(
    conditionals: Mapping[Label, Conditional],
    keys: Mapping[Label, str],
    evidence: Evidence,
    do: Evidence,
) -> str:
    seen, forced = _checked("evidence", evidence, keys), _checked("do", do, keys)
    for node, value in forced.items():
        own = conditionals[node]
        if is_soft(own, value) or is_several(own.states or (), value):
            raise ArgumentError(
                f"a page can set {node!r} only to one value; got {value!r}",
                remedy="explore the network that intervene gives",
            )
    findings = {n: ("see", v) for n, v in seen.items()} | {n: ("do", v) for n, v in forced.items()}
    return urlencode(
        [
            (f"{verb}.{keys[node]}", text)
            for node, (verb, value) in findings.items()
            for text in _texts(conditionals[node], value)
        ]
    )


def _checked(name: str, given: Evidence, nodes: Mapping[Label, str]) -> dict[Label, Any]:
    if given is None:
        return {}
    if not isinstance(given, Mapping | pd.Series):
        raise ArgumentError(f"{name} must be a dict of node: state; got {given!r}")
    check_known(given.keys(), nodes)
    return dict(given.items())


def _texts(own: Conditional, value: Any) -> Iterator[str]:
    if own.states is None:
        yield repr(float(checked_value(own.node, value)))
    else:
        keys = keys_of(own.states)
        yield from (keys[i] for i in allowed_states(own.node, own.states, value))
