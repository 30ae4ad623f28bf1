"""Running JAX on ordinary arrays without compiling the same program again and again.

Left alone, JAX compiles each operation for each length, and a `scan` at every call. Here,
elementwise operations and scans run on arrays padded to one size, and equal programs share their
code. XLA still computes every number, and none of the rules for symbols is used.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager
from functools import lru_cache, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.core import Trace, eval_context
from jax.extend.core import ClosedJaxpr, Jaxpr, Literal, jaxprs_in_params, set_current_trace

from symtd.tracing.arrays.jax_rules import interpret, scan_counts
from symtd.tracing.monitoring.work_meter import WorkMeter

_BLOCK = 2304  # holds two rows of the longest rollout
_ELEMENTWISE = frozenset(
    """
    abs add and convert_element_type div eq exp ge gt integer_pow le log lt max min mul ne neg not
    or select_n sqrt sub
    """.split()  # noqa: SIM905
)
_DISPATCH, _COMPILING, _COMPILING_AN_EQUATION = 150, 20_000, 1_500  # units of work


class EagerTrace(Trace):
    """Runs a function with a custom derivative as any other."""

    def process_call(self, primitive: Any, function: Any, operands: Any, params: Any, /) -> Any:
        with set_current_trace(self):
            return function.call_wrapped(*operands)

    def process_custom_jvp_call(self, primitive: Any, function: Any, *rest: Any, **_: Any) -> Any:
        return self.process_call(primitive, function, rest[-1], {})

    process_custom_vjp_call = process_custom_jvp_call


def sharing_programs(meter: WorkMeter) -> AbstractContextManager[Any]:
    return set_current_trace(_Sharing(meter))


class _Sharing(EagerTrace):
    """Has no tracers: the user's code sees JAX's own arrays."""

    def __init__(self, meter: WorkMeter) -> None:
        super().__init__()
        self._meter = meter

    def stage_value(self, value: Any) -> Any:
        return value if isinstance(value, jax.Array) else jax.device_put(value)

    def process_primitive(self, primitive: Any, operands: Any, params: Any, /) -> Any:
        self._meter.work += _DISPATCH
        with eval_context():
            is_padded = any(map(np.ndim, operands)) and _can_pad(primitive, params)
            found = self._on_padded(primitive, operands, params) if is_padded else None
            return self._as_it_is(primitive, operands, params) if found is None else found

    def _as_it_is(self, primitive: Any, operands: Sequence[Any], params: Any) -> Any:
        key: Hashable = primitive
        if size := _size(params):
            key = (primitive, _key(params))
            params = _made_once(key, lambda: params)
        found = primitive.bind(*operands, **primitive.get_bind_params(params))
        arrays = [*operands, *(found if primitive.multiple_results else [found])]
        work = _COMPILING + _COMPILING_AN_EQUATION * size
        self._meter.charge_once((key, *map(np.shape, arrays)), work)
        return found

    def _on_padded(self, primitive: Any, operands: Sequence[Any], params: Any) -> Any:
        """None if padding would show. NumPy cuts it off again, and would lose a weak type."""
        inputs = list(map(jax.typeof, operands))
        outputs, effects = primitive.abstract_eval(*inputs, **params)
        outputs = outputs if primitive.multiple_results else [outputs]
        if effects or any(aval.weak_type and aval.ndim for aval in outputs):
            return None
        if primitive.name == "scan":
            return self._scan(params, operands, *scan_counts(params["jaxpr"], inputs, outputs))
        has_numbers = any(not aval.ndim for aval in outputs)
        return None if has_numbers else jax.device_put(_elementwise(primitive, params, operands))

    def _scan(self, params: Any, operands: Sequence[Any], fixed: int, carried: int) -> list[Any]:
        body, length = params["jaxpr"], params["length"]
        # A body that closes over γ has it as a literal, which would make a new program for each γ.
        atoms = [atom for equation in body.eqns for atom in equation.invars]
        rates = [np.asarray(a.val, a.aval.dtype) for a in atoms if _is_rate(a)]
        key = (_structure(body, with_rates=False), fixed, carried, params["reverse"])
        self._meter.charge_once(key, 2 * _COMPILING + _COMPILING_AN_EQUATION * _size(params))
        loop = _made_once(
            key, lambda: jax.jit(partial(_loop, body, params["reverse"]), static_argnums=0)
        )
        carry, stacks = loop(
            _padded_length(length),
            length,
            rates,
            operands[:fixed],
            list(operands[fixed : fixed + carried]),
            list(map(_padded, operands[fixed + carried :])),
        )
        return [*carry, *jax.device_put([np.asarray(stack)[:length] for stack in stacks])]


def _loop(
    body: Any, reverse: bool, size: int, length: Any, rates: Any, fixed: Any, start: Any, rows: Any
) -> Any:
    """A scan over the first `length` rows."""

    def step(count: Any, state: Any) -> Any:
        (carry, stacks), at = state, length - 1 - count if reverse else count
        in_order = iter(rates)

        def bind(equation: Any, operands: list[Any]) -> Any:
            pairs = zip(equation.invars, operands, strict=True)
            given = [next(in_order) if _is_rate(atom) else value for atom, value in pairs]
            primitive = equation.primitive
            found = primitive.bind(*given, **primitive.get_bind_params(equation.params))
            return found if primitive.multiple_results else [found]

        now = [lax.dynamic_index_in_dim(x, at, keepdims=False) for x in rows]
        found = interpret(body, [*fixed, *carry, *now], bind)
        update = partial(lax.dynamic_update_index_in_dim, index=at, axis=0)
        return found[: len(carry)], list(map(update, stacks, found[len(carry) :]))

    empty = [jnp.zeros((size, *aval.shape), aval.dtype) for aval in body.out_avals[len(start) :]]
    return lax.fori_loop(0, length, step, (start, empty))


def _elementwise(primitive: Any, params: Any, operands: Sequence[Any]) -> Any:
    if primitive.name == "jit":

        def bind(equation: Any, values: list[Any]) -> Any:
            pairs = zip(values, equation.invars, strict=True)
            typed = [np.asarray(value, atom.aval.dtype) for value, atom in pairs]
            found = _elementwise(equation.primitive, equation.params, typed)
            return found if equation.primitive.multiple_results else [found]

        return interpret(params["jaxpr"], operands, bind)
    arrays = np.broadcast_arrays(*(np.asarray(x, jax.typeof(x).dtype) for x in operands))
    if params.get("new_dtype") is arrays[0].dtype:
        return arrays[0]
    found = primitive.bind(*(_padded(array.ravel()) for array in arrays), **params)
    return np.asarray(found)[: arrays[0].size].reshape(arrays[0].shape)


def _can_pad(primitive: Any, params: Any) -> bool:
    return params["length"] > 0 if primitive.name == "scan" else _is_elementwise(primitive, params)


def _is_elementwise(primitive: Any, params: Any) -> bool:
    if primitive.name == "jit":
        return all(_is_elementwise(e.primitive, e.params) for e in params["jaxpr"].eqns)
    return primitive.name in _ELEMENTWISE


def _padded_length(length: int) -> int:
    return _BLOCK * math.ceil(length / _BLOCK)


def _padded(array: Any) -> Any:
    padded = np.ones((_padded_length(len(array)), *array.shape[1:]), array.dtype)
    padded[: len(array)] = array
    return padded


def _is_rate(atom: Any) -> bool:
    return isinstance(atom, Literal) and atom.aval.dtype.kind == "f"


def _made_once(key: Hashable, make: Callable[[], Any]) -> Any:
    """What was made the first time under that key."""
    if not (kept := _place_for(key)):
        kept.append(make())
    return kept[0]


@lru_cache(maxsize=1024)
def _place_for(key: Hashable) -> list[Any]:
    return []


def _key(value: Any) -> Any:
    """Of a primitive's parameters. JAX itself tells programs apart by their identity."""
    if isinstance(value, ClosedJaxpr | Jaxpr):
        return _structure(value)
    if type(value) in (dict, tuple):
        return tuple(map(_key, value.items() if type(value) is dict else value))
    return type(value), value


@lru_cache(maxsize=256)
def _structure(program: Any, with_rates: bool = True) -> Hashable:
    """Equal only for programs that compute the same. One that holds arrays equals only itself."""
    if getattr(program, "consts", ()):
        return program
    jaxpr = getattr(program, "jaxpr", program)
    made = (variable for equation in jaxpr.eqns for variable in equation.outvars)
    numbers = {v: at for at, v in enumerate([*jaxpr.constvars, *jaxpr.invars, *made])}

    def name(atom: Any, with_rates: bool = True) -> Hashable:
        if not isinstance(atom, Literal):
            return numbers[atom]
        return atom.aval, (with_rates or not _is_rate(atom)) and np.asarray(atom.val).tobytes()

    equations = (
        (e.primitive, _key(e.params), *(name(atom, with_rates) for atom in e.invars))
        for e in jaxpr.eqns
    )
    return tuple(v.aval for v in numbers), *equations, tuple(map(name, jaxpr.outvars))


def _size(params: Any) -> int:
    """The number of equations in a primitive's programs."""
    return sum(1 + _size(e.params) for inner in jaxprs_in_params(params) for e in inner.eqns)
