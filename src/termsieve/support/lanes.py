"""Eight float32 numbers that a kernel computes with at once (SIMD), on any processor.

The compiler vectorises only long loops, and a loop over a few classes is short. With these, a
kernel steps through the classes eight at a time. Lanes take + - * / with each other and with
numbers. No operations are fused or reordered, so every processor gives the same result.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from termsieve.support.arrays import Array

Lanes: TypeAlias = Any

WIDTH = 8
_FLOATS, _INTEGERS = ir.VectorType(ir.FloatType(), WIDTH), ir.VectorType(ir.IntType(32), WIDTH)
_LARGEST_EXPONENT = 30.0  # products of such small numbers still avoid the slow subnormal range


def padded(rows: int, columns: int) -> Array:
    """Return float32 zeros with whole lanes in each row, starting on a cache line."""
    width = -(-columns // WIDTH) * WIDTH
    buffer = np.zeros(rows * width + 2 * WIDTH, np.float32)
    start = -buffer.__array_interface__["data"][0] // 4 % (2 * WIDTH)
    return buffer[start : start + rows * width].reshape(rows, width)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("termsieve.lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


_LANES = _LanesType()


def _builtin(result: Any, name: Any = None) -> Callable[[Callable[..., Any]], Any]:
    """Let kernels call a function that emits LLVM code. Numbers reach it spread over all lanes."""

    def register(emit: Callable[..., Any]) -> Any:
        count = emit.__code__.co_argcount - 1

        def typed(*given: Any) -> Any:
            return result if name is None or _LANES in given else None

        typers = {1: lambda a: typed(a), 2: lambda a, b: typed(a, b)}

        def lowered(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            lanes = [
                value
                if kind == _LANES
                else _spread(builder, context.cast(builder, value, kind, types.float32))
                for value, kind in zip(values, signature.args, strict=True)
            ]
            return emit(builder, *lanes)

        type_callable(name or emit)(lambda context: typers[count])
        forms: list[tuple[Any, ...]] = [(_LANES,), (types.Number,)]
        if count == 2:
            forms = [(_LANES, _LANES), (_LANES, types.Number), (types.Number, _LANES)]
        for form in forms:
            lower_builtin(name or emit, *form)(lowered)
        return emit

    return register


def _spread(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_FLOATS(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _all(number: float) -> Any:
    return _FLOATS([float(np.float32(number))] * WIDTH)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, values[0])
    row, column = (context.cast(builder, values[i], signature.args[i], types.intp) for i in (1, 2))
    last = builder.add(column, column.type(WIDTH - 1))
    cgutils.get_item_pointer(
        context, builder, kind, array, [row, last], boundscheck=context.enable_boundscheck
    )
    first = cgutils.get_item_pointer(context, builder, kind, array, [row, column])
    return builder.bitcast(first, _FLOATS.as_pointer())


def load(table: Array, row: int, column: int) -> Lanes:
    """In a kernel, read `table[row, column : column + WIDTH]` of a `padded` table."""


def store(table: Array, row: int, column: int, lanes: Lanes) -> None:
    """In a kernel, write `table[row, column : column + WIDTH]` of a `padded` table."""


def prefetch(array: Array, place: int) -> None:
    """In a kernel, ask for `array[place]` to be brought near. Any place is harmless."""


type_callable(prefetch)(lambda _: lambda array, place: types.none)


@lower_builtin(prefetch, types.Array, types.Integer)  # type: ignore[untyped-decorator]
def _prefetch(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    place = context.cast(builder, values[1], signature.args[1], types.intp)
    step = builder.mul(place, builder.extract_value(array.strides, 0))
    address = builder.gep(builder.bitcast(array.data, cgutils.voidptr_t), [step])
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    hint = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
    builder.call(hint, [address, *map(cgutils.int32_t, (0, 3, 1))])  # read, keep, data
    return context.get_dummy_value()


def _is_table(kind: Any) -> bool:
    return (kind.dtype, kind.ndim, kind.layout) == (types.float32, 2, "C")


type_callable(load)(lambda _: lambda table, row, column: _LANES if _is_table(table) else None)
type_callable(store)(
    lambda _: lambda table, row, column, lanes: types.none if _is_table(table) else None
)


@lower_builtin(load, types.Array, types.Integer, types.Integer)  # type: ignore[untyped-decorator]
def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_address(context, builder, signature, values), align=4)


@lower_builtin(store, types.Array, types.Integer, types.Integer, _LANES)  # type: ignore[untyped-decorator]
def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    builder.store(values[3], _address(context, builder, signature, values), align=4)
    return context.get_dummy_value()


def _arithmetic(instruction: str) -> Callable[..., Any]:
    return lambda builder, left, right: getattr(builder, instruction)(left, right)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _operator in (getattr(operator, _name), getattr(operator, f"i{_name}")):
        _builtin(_LANES, _operator)(_arithmetic(_instruction))


@_builtin(_LANES)
def spread(builder: Any, number: Any) -> Any:
    """Return one number in every lane."""
    return number


@_builtin(_LANES)
def larger(builder: Any, left: Any, right: Any) -> Any:
    """Return the larger of two values, lane by lane."""
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


@_builtin(_LANES)
def smaller(builder: Any, left: Any, right: Any) -> Any:
    """Return the smaller of two values, lane by lane."""
    return builder.select(builder.fcmp_ordered("<", left, right), left, right)


@_builtin(_LANES)
def magnitude(builder: Any, lanes: Any) -> Any:
    """Return the absolute values."""
    return larger(builder, lanes, builder.fneg(lanes))


@_builtin(_LANES)
def exp(builder: Any, lanes: Any) -> Any:
    """Return e to the power of each lane, as 2ⁿ times a series. Lanes are clipped to ±30."""
    x = smaller(builder, larger(builder, lanes, _all(-_LARGEST_EXPONENT)), _all(_LARGEST_EXPONENT))
    biased = builder.fptosi(
        builder.fadd(builder.fmul(x, _all(1 / math.log(2))), _all(127.5)), _INTEGERS
    )
    whole = builder.fsub(builder.sitofp(biased, _FLOATS), _all(127))
    rest, series = builder.fsub(x, builder.fmul(whole, _all(math.log(2)))), _all(1 / 120)
    for divisor in (24, 6, 2, 1, 1):
        series = builder.fadd(builder.fmul(series, rest), _all(1 / divisor))
    return builder.fmul(
        series, builder.bitcast(builder.shl(biased, _INTEGERS([23] * WIDTH)), _FLOATS)
    )


@_builtin(types.float32)
def total(builder: Any, lanes: Any) -> Any:
    """Return the sum of the lanes."""
    return _reduced(builder, lanes, _arithmetic("fadd"))


@_builtin(types.float32)
def highest(builder: Any, lanes: Any) -> Any:
    """Return the largest of the lanes."""
    return _reduced(builder, lanes, larger)


def _reduced(builder: Any, lanes: Any, combine: Callable[..., Any]) -> Any:
    for distance in (4, 2, 1):
        partners = _INTEGERS([lane ^ distance for lane in range(WIDTH)])
        lanes = combine(builder, lanes, builder.shuffle_vector(lanes, lanes, partners))
    return builder.extract_element(lanes, ir.IntType(32)(0))
