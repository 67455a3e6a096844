"""From a user's table to the coded rows that a search learns from."""

from typing import Any

from beliefnet._labels import as_nodes, check_known
from beliefnet.data.counting.memory import state_totals
from beliefnet.data.encoding import CodedTable
from beliefnet.data.sources import check_none_empty, coded_table
from beliefnet.data.sparsity import warn_of_states
from beliefnet.errors import ConstraintError
from beliefnet.learning.preparation import Prepared, prepare
from beliefnet.search.constraints import Constraints, warn_of_barred_pairs
from beliefnet.search.specs import ChosenSearch
from beliefnet.tables.columns import check_not_empty, columns_of
from beliefnet.tables.dataset import Dataset


def learnable(
    data: Dataset, search: ChosenSearch, keep: Any, **preparation: Any
) -> tuple[Prepared, CodedTable]:
    """`prepare` it, keeping the columns that the search names, and warn of its states."""
    named = search.constraints.nodes if isinstance(search.constraints, Constraints) else []
    check_known(named, columns_of(data.frame), "column", ConstraintError)
    check_not_empty(*data.frame.shape)
    kept = [*as_nodes(keep), *named]
    prepared = prepare(data._weighed(), target=search.target, keep=kept, **preparation)
    table = coded_table(prepared.data)
    check_none_empty(table, "drop it")
    warn_of_states(table.columns, table.states, state_totals(table), kept)
    warn_of_barred_pairs(search.constraints, table.columns, table.numbers)
    return prepared, table
