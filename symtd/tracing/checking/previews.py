"""A few quick calls on floats, to find out how a function must be called. They decide nothing."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from itertools import islice

from symtd.errors import UndecidedError
from symtd.expansion.arithmetic import Point
from symtd.statement.terms import HORIZON
from symtd.tracing.arrays import backend
from symtd.tracing.arrays.nests import leaves
from symtd.tracing.binding.contract import Contract
from symtd.tracing.floats.replay import SHORT, Replay
from symtd.tracing.floats.trials import Trials
from symtd.tracing.monitoring import deadline
from symtd.tracing.request import Request
from symtd.tracing.specs.spec_values import Values
from symtd.tracing.specs.whitening import Sample, Whitening, fitted
from symtd.tracing.symbols.outputs import place

_CALLS = 8
_SCALES = tuple(Fraction(1, 2**power) for power in (0, 7, 14, 21, 28, 50))


class HungError(UndecidedError):
    """A call did not return."""


@contextmanager
def _calling() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"), deadline.enforced():
            yield
    except deadline.Overdue:
        raise HungError(f"a call did not return in {deadline.SECONDS} seconds") from None


def has_changed_since_first_call(request: Request) -> bool:
    """The first call only explores, so nothing else would notice that it was wrong."""
    with _calling():
        return any(has_changed() for has_changed in request.first_call)


class Preview:
    def __init__(self, contract: Contract, up_to: int) -> None:
        self.contract = contract
        arrays = backend.load(contract.request.arrays)
        # JAX has compiled for the length of its first replay. Two steps would look like two rows.
        best = SHORT if arrays.compiles else 4
        horizons = [*range(min(up_to, best), 0, -1), *range(best + 1, up_to + 1)]
        points = next(filter(None, map(contract.instances, horizons)), [])
        self._at: Point | None = points[len(points) // 3] if points else None
        self._trials = Trials(contract.function, contract, arrays)
        self._played: dict[int, tuple[Iterator[Replay], list[Replay]]] = {}

    def replays(self, at: Point | None = None) -> Iterator[Replay]:
        """Those of the first few in which something is compared, or the function fails."""
        if at := at or self._at:
            typical, known = self._played.setdefault(at[HORIZON], (self._trials.typical(at), []))
            for count in range(_CALLS):
                if count == len(known):
                    with _calling():
                        known.append(next(typical))
                if (played := known[count]).expected or played.raised:
                    yield played

    def first(self) -> Replay | None:
        """The first call that returns, or else the first that fails."""
        failed = None
        for played in islice(self.replays(), 2):
            if not played.raised:
                return played
            failed = failed or played
        return failed

    def agrees(self, also_at: int | None = None) -> bool:
        points = [self._at, *(self.contract.instances(also_at)[:1] if also_at else ())]
        count = 0
        for played in (played for at in points for played in self.replays(at)):
            if played.fails or played.raised:
                return False
            count += 1
        return count > 0

    def play(self, at: Point, values: Values) -> Replay:
        with _calling():
            return self._trials.play(at, values)

    def whitening(self) -> Whitening:
        """For a contract whose whitening is not chosen yet."""
        usable = (p for p in self.replays() if p.has_numbers and len({*p.expected.values()}) > 1)
        if (start := next(usable, None)) is None:
            return Whitening()
        # Where nothing is masked out, a slip with the mask cannot pass for another convention.
        flags = self.contract.formulas.reach(self.contract.formulas.mask)
        for value in map(Fraction, (0, 1)):
            values = {s: value if s[0] in flags else x for s, x in start.values.items()}
            other = self.play(start.at, values) if flags else start
            start = (
                other if other.has_numbers and len(other.expected) > len(start.expected) else start
            )
        scaled = (self.play(start.at, self._changed(start, scale)) for scale in _SCALES)
        samples = [sample for played in scaled if (sample := self._sample(played))]
        return fitted(samples) if samples else Whitening()

    def truncates_for_integer_rewards(self) -> bool:
        """As `zeros_like(rewards)` does."""
        request, passed = self.contract.request, self.contract.passed
        rewards = next((a for a in passed if a.meaning == "rewards" and a.role == "array"), None)
        if request.arrays == "python" or not rewards or not (start := self.first()):
            return False
        values = self._changed(start, None)
        on_floats = self.play(start.at, values)
        if on_floats.fails or any(x % 1 for x in leaves(on_floats.arguments[rewards])):
            return False
        on_integers = Contract(request)
        on_integers.passed = [replace(a, kind="i") if a == rewards else a for a in passed]
        played = Preview(on_integers, 1).play(start.at, values)
        wrong = (
            played.has_numbers and on_floats.has_numbers and played.returned != on_floats.returned
        )
        return wrong and all(x.is_integer() for x in played.returned)

    def _changed(self, start: Replay, scale: Fraction | None) -> Values:
        """With the rewards and values scaled, or else rounded."""
        inputs = self.contract.rollout(start.at, {}).inputs
        free = (s for s, source in inputs.items() if s[1] and not source.binary)
        bounded = self.contract.formulas.statement.bounds
        numbers = {slot: start.values[slot] for slot in free if slot[0] not in bounded}
        changed = {slot: x * scale if scale else Fraction(round(x)) for slot, x in numbers.items()}
        return {**start.values, **changed}

    def _sample(self, played: Replay) -> Sample | None:
        counted, axis = list(played.expected), self.contract.layout.axes.find("B")
        if self.contract.is_whitened_by_row and axis >= 0:
            counted = [at for at in counted if place(played.wanted_shape, at)[axis] == 0]
        if not played.has_numbers or len(counted) < 2:
            return None
        return [Fraction(played.expected[at]) for at in counted], [
            played.returned[at] for at in counted
        ]
