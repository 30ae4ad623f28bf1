"""Running JAX code on symbols, eagerly, so that Python's `if` works on values as usual."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.core import ShapedArray, Tracer, eval_context
from jax.extend.core import set_current_trace

from symtd.tracing.arrays import jax_rules, numpy_array, operations
from symtd.tracing.arrays.backend import Backend
from symtd.tracing.arrays.jax_programs import EagerTrace, sharing_programs
from symtd.tracing.arrays.jax_rules import JaxStep, kind
from symtd.tracing.arrays.nests import mapped
from symtd.tracing.arrays.numpy_array import Array
from symtd.tracing.arrays.operations import Data
from symtd.tracing.arrays.python_backend import python_number
from symtd.tracing.monitoring.frames import is_users
from symtd.tracing.symbols import elementary, operators, scalar
from symtd.tracing.symbols.scalar import Op, Traced, lift


class _Symbols(EagerTrace):
    def process_primitive(self, primitive: Any, operands: Any, params: Any, /) -> Any:
        inputs = [jax.typeof(operand) for operand in operands]
        outputs, _ = primitive.abstract_eval(*inputs, **params)
        outputs = outputs if primitive.multiple_results else [outputs]
        data = [jax_rules.entries(operand) for operand in operands]
        with eval_context():  # some rules run JAX on plain numbers
            found = jax_rules.evaluate(JaxStep(primitive, params, inputs, outputs), data)
        results = list(map(_Array, found, outputs))
        return results if primitive.multiple_results else results[0]

    def stage_value(self, value: Any) -> Any:
        return _Array(jax_rules.entries(value), jax.typeof(value))


# JAX caches jaxprs along with the tracers that they close over, so the trace must outlive a run.
_TRACE = _Symbols()


@lru_cache
def _entry_of(aval: Any) -> Any:
    return ShapedArray((), aval.dtype, weak_type=aval.weak_type)


class _Array(Tracer):
    __slots__ = ("entries",)

    def __init__(self, entries: Data, aval: Any) -> None:
        super().__init__(_TRACE, aval)
        self.entries = entries

    def as_scalar(self) -> Traced:
        return lift(self.entries.item())

    @staticmethod
    def from_scalar(value: Any) -> Any:
        if type(value) is not Traced:
            return value
        dtype = bool if value.op is Op.TRUTH else jnp.result_type(float)
        return _Number(operations.data(value), ShapedArray((), dtype, weak_type=dtype is not bool))

    def numpy(self) -> Array:
        return Array(self.entries.copy(), self.dtype)

    def item(self) -> Any:
        return self.from_scalar(python_number(self.as_scalar(), kind(self.aval)))

    def tolist(self) -> Any:
        numbers = numpy_array.python_numbers(self.entries, kind(self.aval))
        return mapped(self.from_scalar, numbers)

    def block_until_ready(self) -> _Array:
        return self

    def to_concrete_value(self) -> Any:
        if kind(self.aval) == "f" and not operations.is_constant(self.entries):
            return None
        return operations.plain(self.entries, self.dtype)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return self.numpy().__array__(dtype)

    def __getitem__(self, key: Any) -> Any:
        if type(key) is int and self.ndim == 1 and 0 <= key < len(self.entries):
            return _Array(self.entries[key, ...], _entry_of(self.aval))  # much quicker than JAX
        return self.aval._getitem(self, key)

    def __bool__(self) -> bool:
        return bool(self.as_scalar())

    def __int__(self) -> int:
        return int(self.numpy())

    def __float__(self) -> float:
        return scalar.as_float(self.as_scalar())

    def __format__(self, _: str) -> str:
        return scalar.as_text("<symbolic array>")


class _Number(_Array):
    """Passes for a Python float, even inside `jit`, and can be a static argument."""

    __slots__ = ()

    def __hash__(self) -> int:
        return self.as_scalar().serial

    @property  # type: ignore[misc]
    def __class__(self) -> type:  # JAX's own code must not take it for a float
        is_float = kind(self.aval) == "f" and is_users(sys._getframe(1).f_globals)
        return float if is_float else _Number


def _quick_operator(name: str) -> Callable[..., Any]:
    """Arithmetic on single floats, without the cost of JAX's dispatch, for loops in Python."""

    def method(self: _Array, other: Any) -> Any:
        is_alike = isinstance(other, _Number | int | float) or (
            type(other) is _Array and other.aval == self.aval
        )
        if self.ndim or kind(self.aval) != "f" or not is_alike:
            return getattr(super(_Array, self), name)(other)
        return _Array(operations.data(getattr(self.as_scalar(), name)(lift(other))), self.aval)

    return method


def _python_operator(name: str) -> Callable[..., Any]:
    def method(self: _Number, *others: Any) -> Any:
        if not all(isinstance(other, _Number | int | float) for other in others):
            if type(others[0]) is _Array and name in ("__add__", "__sub__", "__mul__"):
                return NotImplemented  # the array's own operator is the quick one
            return getattr(super(_Number, self), name)(*others)
        return self.from_scalar(getattr(self.as_scalar(), name)(*map(lift, others)))

    return method


for _name in ("add", "radd", "sub", "rsub", "mul", "rmul"):
    setattr(_Array, f"__{_name}__", _quick_operator(f"__{_name}__"))
for _name in (
    *operators.ARITHMETIC,
    *(f"r{n}" for n in operators.ARITHMETIC),
    *elementary.COMPARISONS,
    "neg",
):
    setattr(_Number, f"__{_name}__", _python_operator(f"__{_name}__"))


def _from_numpy(value: Any) -> Any:
    if type(value) is Array:
        return _Array(value.data.copy(), ShapedArray(value.shape, jnp.result_type(value.dtype)))
    return _Array.from_scalar(value)


# JAX takes NumPy's arrays and Python's floats anywhere, so it must take their stand-ins too.
for _type in (Array, Traced):
    _type.__jax_array__ = _from_numpy  # type: ignore[union-attr]
    jax.tree_util.register_pytree_node(
        _type, lambda value: ([_from_numpy(value)], None), lambda _, leaves: leaves[0]
    )


def _plain(values: Any, kind: str) -> Any:
    return jax.device_put(np.array(values, jnp.result_type(numpy_array.DTYPES[kind])))


BACKEND = Backend(
    plain=_plain,
    symbolic=lambda values, kind: _from_numpy(numpy_array.typed(values, kind)),
    parameter=_Array.from_scalar,
    tracing=partial(set_current_trace, _TRACE),
    cases=10_000,
    sharing=sharing_programs,
    redirects={
        "jax.numpy": dict.fromkeys(
            ["array", "asarray"],
            lambda original, value, *args, **kwargs: original(
                mapped(_from_numpy, value), *args, **kwargs
            ),
        )
    },
)
