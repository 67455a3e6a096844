"""The junction tree algorithm (Lauritzen and Spiegelhalter 1988; Jensen's Hugin form of it).

Messages are collected from the leaves to the root, which leaves the probability of the evidence
there. Distributing from the root back to the leaves then gives each clique its posterior.
"""

import math

from beliefnet._compile import kernel
from beliefnet.inference.exact.potentials import (
    Beliefs,
    Piece,
    Potentials,
    add_logs,
    blocks,
    clear_operands,
    constant_part,
    marginalise,
    multiply,
    separator,
)


@kernel
def collect(tree: Potentials, piece: Piece) -> None:
    """Each clique multiplies its factors and messages, sums its variable out, and sends that up."""
    for clique in tree.cliques[piece.first : piece.stop]:
        for block in blocks(clique, piece):
            message = separator(tree, clique, block)
            for i in range(len(message)):
                message[i] = 0.0
            for state in range(clique.n_states):
                constant = constant_part(tree, clique, block, state)
                if constant != 0:
                    for i in range(len(message)):
                        tree.product[i] = constant
                    multiply(tree, clique, block, state)
                    for i in range(len(message)):
                        message[i] += tree.product[i]


@kernel
def distribute(tree: Potentials, piece: Piece, beliefs: Beliefs) -> None:
    """Each clique's posterior is its product, times its separator's belief over its message."""
    for number in range(piece.stop - 1, piece.first - 1, -1):
        clique = tree.cliques[number]
        clear_operands(tree, beliefs, clique, piece)
        if not beliefs.wanted[clique.message]:
            continue
        for block in blocks(clique, piece):
            sent = separator(tree, clique, block)
            ratio, possible = separator(beliefs, clique, block), False
            for i in range(len(sent)):
                possible |= ratio[i] > 0
                ratio[i] = ratio[i] / sent[i] if sent[i] > 0 else 0.0
            for state in range(clique.n_states if possible else 0):
                constant = constant_part(tree, clique, block, state)
                if constant != 0:
                    for i in range(len(sent)):
                        tree.product[i] = constant * ratio[i]
                    multiply(tree, clique, block, state)
                    marginalise(tree, beliefs, clique, block, state)


@kernel
def collect_logs(tree: Potentials, piece: Piece, first_maximised: int) -> None:
    """`collect` on logs. Messages from `first_maximised` on take the maximum for the sum."""
    for clique in tree.cliques[piece.first : piece.stop]:
        for block in blocks(clique, piece):
            message = separator(tree, clique, block)
            for i in range(len(message)):
                message[i] = -math.inf
            for state in range(clique.n_states):
                add_logs(tree, clique, block, state)
                for i in range(len(message)):
                    low, high = tree.product[i], message[i]
                    if low > high:
                        low, high = high, low
                    if clique.message < first_maximised and low > high - 40:
                        high += math.log1p(math.exp(low - high))
                    message[i] = high


@kernel
def distribute_logs(tree: Potentials, piece: Piece, beliefs: Beliefs) -> None:
    """`distribute` after `collect_logs`. The beliefs are still plain probabilities."""
    for number in range(piece.stop - 1, piece.first - 1, -1):
        clique = tree.cliques[number]
        clear_operands(tree, beliefs, clique, piece)
        if not beliefs.wanted[clique.message]:
            continue
        for block in blocks(clique, piece):
            sent = separator(tree, clique, block)
            belief, product = separator(beliefs, clique, block), tree.product
            for state in range(clique.n_states):
                add_logs(tree, clique, block, state)
                for i in range(len(sent)):
                    share = math.exp(product[i] - sent[i]) if product[i] > -math.inf else 0
                    product[i] = share * belief[i]
                marginalise(tree, beliefs, clique, block, state)
