"""Rows so short that a loop over one takes longer to set up than to run."""

from typing import Any, TypeAlias

import numba
from numba.extending import intrinsic, overload

from beliefnet._arrays import Floats

#: A kernel's argument whose length is a width, and so a constant to the compiler; or it is empty.
Width: TypeAlias = tuple[int, ...]
MOST_CONSTANT = 8


def constant(width: int) -> Width:
    """Loops over `len(constant(n)) or n` are unrolled. Each length is compiled apart."""
    return (0,) * width if width <= MOST_CONSTANT else ()


def scratch(width: Width, spare: Floats) -> Floats:
    """Working space, only to be indexed. If the width is a constant it can live in registers."""
    return spare


@intrinsic  # type: ignore[untyped-decorator]
def _on_the_stack(_: Any, width: Any) -> Any:
    def build(context: Any, builder: Any, *_: Any) -> Any:
        with builder.goto_entry_block():
            return builder.alloca(context.get_value_type(numba.float64), len(width))

    return numba.types.CPointer(numba.float64)(width), build


@overload(scratch, inline="always", strict=False)  # type: ignore[untyped-decorator]
def _scratch(width: Any, spare: Any) -> Any:
    if len(width):
        return lambda width, spare: _on_the_stack(width)
    return lambda width, spare: spare
