"""The public function: check the network, plan its tree, lay it out, and write the page."""

from collections.abc import Iterable, Mapping
from typing import Any

import networkx as nx

from beliefnet._arguments import check_integer
from beliefnet._labels import Label
from beliefnet._progress import long_call
from beliefnet.diagrams.diagram import Diagram
from beliefnet.diagrams.options import Look
from beliefnet.diagrams.page.address import address_of
from beliefnet.diagrams.page.cards import MEASURES, card_of, keys_of, printable
from beliefnet.diagrams.page.document import Page
from beliefnet.diagrams.page.models import explorable, model_of
from beliefnet.diagrams.page.scene import Scene
from beliefnet.diagrams.wording import Captions
from beliefnet.errors import quietly
from beliefnet.inference.numbering import Evidence
from beliefnet.inference.queries import query
from beliefnet.inference.unseen import MATERIAL_SHARE

#: The default limit on the entries of a page's tree. Each takes 8 bytes in the browser, or more.
MAX_PAGE_SIZE = 5_000_000


@long_call
def explore(
    net: nx.DiGraph,
    *,
    evidence: Evidence = None,
    do: Evidence = None,
    title: str | None = None,
    captions: Captions = None,
    direction: str | None = None,
    positions: Diagram | Mapping[Label, Any] | bool | None = None,
    tiers: Iterable[Any] | None = None,
    groups: Mapping[Label, Any] | None = None,
    max_size: int = MAX_PAGE_SIZE,
    progress: bool = True,
) -> Page:
    """A page on which to click on states and watch the bars move. It is one file, for use offline.

    The nodes must all be tables and noisy gates, or all linear Gaussian. Answers are exact, and
    are computed in the browser, on a junction tree of at most `max_size` entries.

    The page opens with `evidence` observed and the nodes in `do` set, each to one value. `title`
    defaults to the graph's name. The other options are those of `draw`.

    >>> import beliefnet as bn
    >>> bn.explore(bn.datasets.load_asia(), evidence={"xray": "yes"})
    <Page of 8 nodes>
    """
    conditionals = explorable(net)
    model = model_of(conditionals, check_integer("max_size", max_size, 1))
    keys = dict(zip(conditionals, keys_of(conditionals), strict=True))
    start = address_of(conditionals, keys, evidence, do)
    if start:  # for its refusal of evidence that is impossible, or at odds with `do`
        quietly(query)(net, next(iter(conditionals)), evidence, do=do)

    look = Look(captions=captions, positions=positions, tiers=tiers, groups=groups)
    scene = Scene(net, look if direction is None else look | {"direction": direction})
    names = {node: printable(scene.name(node, key)) for node, key in keys.items()}
    numbers = {node: number for number, node in enumerate(conditionals)}
    cards = {node: card_of(own, names[node], numbers) for node, own in conditionals.items()}
    places, scenery = scene.arranged(cards)
    network = {
        "nodes": [{"key": keys[node], **card, **places[node]} for node, card in cards.items()],
        "model": model,
        "start": start,
        "measures": MEASURES._asdict(),
        "materialShare": MATERIAL_SHARE,
    }
    return Page(printable(title or own_title(net) or "Bayesian network"), network | scenery)


def own_title(net: nx.DiGraph) -> str | None:
    """Many BIF files call their network "unknown"."""
    return None if net.name == "unknown" else net.name
