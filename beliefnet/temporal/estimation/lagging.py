"""Between steps and coded tables, in which a row stands beside its predecessors."""

from collections.abc import Mapping, Sequence

import numpy as np

from beliefnet._arrays import BLANK, Floats, Integers
from beliefnet._labels import Label, Labels
from beliefnet._parallel import counted
from beliefnet.data.encoding import CodedTable
from beliefnet.graph.slices import Lagged
from beliefnet.tables.columns import is_measured
from beliefnet.temporal.steps import Steps


def values_of(table: CodedTable) -> Floats:
    """As `Steps` has them."""
    values = np.empty((table.n_rows, len(table.columns)))
    for i, codes in enumerate(table.codes):
        values[:, i] = (
            table.numbers[i] if i in table.numbers else np.where(codes == BLANK, np.nan, codes)
        )
    return values


def lagged_table(
    steps: Steps, states: Sequence[Labels], variables: Mapping[Label, Lagged], rows: Integers | None
) -> CodedTable:
    """A column for each of `variables`, at some steps or at all. `states` are by name."""
    own = tuple(states[name] for name, _ in variables.values())
    columns = np.array([steps.lagged(variable, rows) for variable in counted(variables.values())])
    numbers = {i: column for i, column in enumerate(columns) if is_measured(own[i])}
    codes = [
        np.where(np.isnan(column), BLANK, 0 if i in numbers else column)
        for i, column in enumerate(counted(columns))
    ]
    return CodedTable(tuple(variables), own, np.array(codes, np.int16), numbers)
