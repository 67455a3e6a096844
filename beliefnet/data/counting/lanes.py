"""Instructions that numba lacks: on the bits of a word, and on four words at once.

numba makes vector code only of long loops, and the rows that we add up are a few words wide. Each
function here has its meaning in Python, and below that the code that kernels get for it.
"""

import operator
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

LANES = 4


def popcount(word: np.uint64) -> int:
    return int(word).bit_count()


def matches(codes: NDArray[np.int16], start: int, state: int) -> np.uint64:
    """A bit for each of 64 codes, which is set where the code is `state`."""
    bits = np.packbits(codes[start : start + 64] == state, bitorder="little")
    return np.uint64(bits.view(np.uint64)[0])


def aligned_zeros(n_rows: int, width: int) -> NDArray[np.uint64]:
    """Words that start on a line of the processor's cache, so that no `load` straddles two."""
    room = np.zeros(n_rows * width + 8, np.uint64)
    start = -room.ctypes.data % 64 // 8
    return room[start : start + n_rows * width].reshape(n_rows, width)


def load(words: NDArray[np.uint64], start: Any) -> Any:
    """Four words of a flat array as one value. It takes &, |, ^, +, << and >> with another."""
    return words[int(start) : int(start) + LANES].copy()


def store(words: NDArray[np.uint64], start: Any, value: Any) -> None:
    words[int(start) : int(start) + LANES] = value


def spread(word: int) -> Any:
    """The same word in each lane."""
    return np.full(LANES, word, np.uint64)


class _Lanes(types.Type):  # type: ignore[misc]
    pass


_LANES, _VECTOR = _Lanes("Lanes"), ir.VectorType(ir.IntType(64), LANES)
_CODES = ir.VectorType(ir.IntType(16), 64)
register_model(_Lanes)(partial(models.PrimitiveModel, be_type=_VECTOR))


def _address(context: Any, builder: Any, signature: Any, arguments: Any, kind: Any) -> Any:
    assert signature.args[0].layout == "C"
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), kind.as_pointer())


def _repeated(builder: Any, kind: Any, element: Any) -> Any:
    first = builder.insert_element(kind(None), element, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), kind.count)(None))


def _matches(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    address = _address(context, builder, signature, arguments, _CODES)
    state = _repeated(builder, _CODES, builder.trunc(arguments[2], _CODES.element))
    equal = builder.icmp_signed("==", builder.load(address, align=2, typ=_CODES), state)
    return builder.bitcast(equal, ir.IntType(64))


def _load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    address = _address(context, builder, signature, arguments, _VECTOR)
    return builder.load(address, align=8, typ=_VECTOR)


def _store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    builder.store(arguments[2], _address(context, builder, signature, arguments, _VECTOR), align=8)
    return context.get_dummy_value()


def _spread(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
    return _repeated(builder, _VECTOR, arguments[0])


def _instruction(name: str, _: Any, builder: Any, __: Any, arguments: Any) -> Any:
    return getattr(builder, name)(*arguments)


def _on_lanes(one: Any, other: Any) -> Any:
    return _LANES if one == other == _LANES else None


type_callable(popcount)(lambda _: lambda word: types.int64)
type_callable(matches)(lambda _: lambda codes, start, state: types.uint64)
type_callable(load)(lambda _: lambda words, start: _LANES)
type_callable(store)(lambda _: lambda words, start, value: types.none)
type_callable(spread)(lambda _: lambda word: _LANES)
lower_builtin(popcount, types.uint64)(partial(_instruction, "ctpop"))
lower_builtin(matches, types.Array, types.int64, types.int64)(_matches)
lower_builtin(load, types.Array, types.Integer)(_load)
lower_builtin(store, types.Array, types.Integer, _LANES)(_store)
lower_builtin(spread, types.int64)(_spread)
for _operator, _name in [
    (operator.and_, "and_"),
    (operator.or_, "or_"),
    (operator.xor, "xor"),
    (operator.add, "add"),
    (operator.lshift, "shl"),
    (operator.rshift, "lshr"),
]:
    type_callable(_operator)(lambda _: _on_lanes)
    lower_builtin(_operator, _LANES, _LANES)(partial(_instruction, _name))
