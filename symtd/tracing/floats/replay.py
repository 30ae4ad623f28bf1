"""Calling the function as its users do, on ordinary floats with nothing redirected."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

from symtd.expansion.arithmetic import Point
from symtd.statement.terms import HORIZON
from symtd.tracing.arrays.backend import Backend
from symtd.tracing.arrays.nests import leaves, mapped
from symtd.tracing.binding.contract import Rollout
from symtd.tracing.binding.matching import Argument
from symtd.tracing.monitoring import deadline
from symtd.tracing.monitoring.frames import Untraceable, described
from symtd.tracing.monitoring.watch import Watch
from symtd.tracing.monitoring.work_meter import WorkMeter
from symtd.tracing.specs.spec_values import Values
from symtd.tracing.symbols.outputs import flattened, place
from symtd.tracing.symbols.scalar import Op, Traced

SHORT = 6  # beyond this horizon, a product can overflow or vanish in floats
# Errors as a share of the largest number in the rollout.
ROUNDING = 1e-3
HALF_PRECISION_ROUNDING = 3e-2
_LARGE = 60_000  # near the top of float16


@dataclass(frozen=True)
class Replay:
    at: Point
    values: Values
    arguments: Mapping[Argument, Any]  # fractions, or lists of them
    expected: Mapping[int, Fraction]  # the positions that count
    wanted_shape: tuple[int, ...]
    returned: tuple[float, ...] = ()
    shape: tuple[int, ...] = ()
    raised: str = ""
    stale: bool = False  # the function kept a symbol from an earlier call, so this shows nothing
    modified: tuple[str, ...] = ()  # the arguments that it changed in place
    is_several: bool = False  # a tuple of results, such as advantages and returns
    is_skipped: bool = False  # the spec claims nothing here, so the function was not called
    overflows: bool = False  # it ran out of range, stack or memory, or gave NaN
    tolerance: float = ROUNDING

    @property
    def has_numbers(self) -> bool:
        return not (self.raised or self.stale) and self.shape == self.wanted_shape

    def gap(self, position: int) -> float:
        gap = self.returned[position] - self.expected[position]
        return gap if math.isfinite(gap) else math.inf

    @property
    def worst(self) -> int:
        return max(self.expected, key=lambda position: abs(self.gap(position)), default=0)

    @cached_property
    def error(self) -> float:
        # An overflow on long or large input says nothing about real arithmetic.
        if not self.expected or (self.overflows and (self.at[HORIZON] > SHORT or self.is_large)):
            return 0.0
        if not self.has_numbers:
            return math.inf
        numbers: list[Any] = [1, *self.expected.values(), *self.values.values()]
        return abs(self.gap(self.worst)) / float(max(map(abs, numbers)))

    @cached_property
    def is_large(self) -> bool:
        return max(map(abs, self.values.values()), default=0) > _LARGE

    @property
    def fails(self) -> bool:
        return self.error > self.tolerance and not self.stale

    def symptom(self, position: int) -> str:
        if self.raised:
            return f"it fails with {self.raised}"
        if not self.has_numbers:
            return f"the result has shape {self.shape}, not {self.wanted_shape}"
        output = f"output{[*place(self.shape, position)]}" if self.shape else "the result"
        pair = self.returned[position], float(self.expected[position])
        digits = next((d for d in (6, 12) if f"{pair[0]:.{d}g}" != f"{pair[1]:.{d}g}"), 17)
        return f"{output} is {pair[0]:.{digits}g}, and should be {pair[1]:.{digits}g}"


class RolloutNumbers(NamedTuple):
    """A rollout in fractions or in floats."""

    arguments: Mapping[Argument, Any]
    expected: Mapping[int, Any] | None  # None if the spec claims nothing about these inputs
    shape: tuple[int, ...]

    @classmethod
    def of(cls, rollout: Rollout, value: Callable[[Traced], Any]) -> RolloutNumbers:
        """`value` gives NaN where there is no number."""
        arguments = mapped(value, dict(rollout.arguments))
        entries = [*map(value, rollout.expected.entries)]
        expected = {at: entry for at, entry in enumerate(entries) if value(rollout.mask[at])}
        has_values = all(x == x for x in (*entries, *leaves(arguments.values())))
        is_claimed = has_values and all(value(test) == 1 for test in rollout.conditions)
        return cls(arguments, expected if is_claimed else None, rollout.expected.shape)

    @classmethod
    def exactly(cls, rollout: Rollout) -> RolloutNumbers:
        return cls.of(rollout, lambda x: x.value if x.op is Op.CONSTANT else math.nan)


class FloatCaller:
    def __init__(
        self, function: Callable[..., Any], reference: Callable[..., Any] | None, backend: Backend
    ) -> None:
        self._function, self._reference, self._backend = function, reference, backend
        self.modified: dict[str, None] = {}  # the arguments that any call changed in place
        self.has_half_precision = False
        self.meter = WorkMeter()
        self._watch: Watch | None = None

    @contextmanager
    def watched(self, watch: Watch | None) -> Iterator[None]:
        self._watch = watch
        try:
            yield
        finally:
            self._watch = None

    def play(
        self,
        at: Point,
        values: Values,
        numbers: RolloutNumbers,
        tolerance: float,
        shares: bool = True,
    ) -> Replay:
        """Without `shares`, a framework that compiles is left entirely alone."""
        arguments, expected, wanted = numbers
        if expected is not None and self._reference:
            model = self._call(self._reference, Replay(at, values, arguments, {}, ()), shares)
            finite = [(i, x) for i, x in enumerate(model.returned) if math.isfinite(x)]
            expected, wanted = {i: Fraction(x) for i, x in finite} or None, model.shape
        if expected is None:
            return Replay(at, values, arguments, {}, wanted, is_skipped=True)
        played = self._call(self._function, Replay(at, values, arguments, expected, wanted), shares)
        self.modified |= dict.fromkeys(played.modified)
        if self.has_half_precision:
            tolerance = HALF_PRECISION_ROUNDING * max(1, at[HORIZON] / SHORT)
        return replace(played, tolerance=tolerance)

    def _call(self, function: Callable[..., Any], blank: Replay, shares: bool) -> Replay:
        passed = {a.name: self._plain(a, value) for a, value in blank.arguments.items()}
        arrays = [argument.name for argument in blank.arguments if argument.role == "array"]
        before = {name: _contents(passed[name]) for name in arrays}
        # A loop that runs up to a large value would take seconds under the watch.
        watch = self._watch if self._watch and not blank.is_large else None
        try:
            with self._backend.running(), deadline.limited(blank.at[HORIZON]), self.meter.timing():
                with self._metered(blank, shares), watch.recording() if watch else nullcontext():
                    result = function(**passed)
                shape, entries = flattened(result)
                returned = tuple(map(float, entries))
        except Untraceable:
            return replace(blank, stale=True)
        except (Exception, SystemExit) as error:
            if shares and self._backend.compiles:  # the error may come from the sharing
                return self._call(function, blank, shares=False)
            is_stale = type(error).__name__ == "UnexpectedTracerError"
            is_resource = isinstance(error, OverflowError | RecursionError | MemoryError)
            return replace(blank, raised=described(error), stale=is_stale, overflows=is_resource)
        self.has_half_precision |= "float16" in str(getattr(result, "dtype", ""))
        return replace(
            blank,
            returned=returned,
            shape=shape,
            modified=tuple(name for name in arrays if _has_changed(passed[name], before[name])),
            is_several=type(result) is tuple and shape[1:] == blank.wanted_shape and shape[0] > 1,
            overflows=not all(map(math.isfinite, returned)),
        )

    def _metered(self, blank: Replay, shares: bool) -> AbstractContextManager[Any]:
        if self._backend.sharing:
            return self._backend.sharing(self.meter) if shares else nullcontext()
        if blank.at[HORIZON] > SHORT and not blank.is_large:
            return self.meter.counting_lines(self._backend.work_per_line)
        return nullcontext()

    def _plain(self, argument: Argument, value: Any) -> Any:
        if argument.role in ("array", "entry"):
            return self._backend.plain(mapped(float, value), argument.kind)
        return int(value) if argument.role == "index" else float(value)


def _has_changed(array: Any, before: Any) -> bool:
    """JAX deletes an argument that is donated, and cannot change one."""
    return not hasattr(array, "is_deleted") and _contents(array) != before


def _contents(array: Any) -> Any:
    return array.tolist() if hasattr(array, "tolist") else mapped(lambda x: x, array)
