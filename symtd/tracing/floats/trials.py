"""Testing the function on floats, to confirm what symbols show or to go on where they cannot."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import islice
from random import Random
from typing import Any

from symtd.counterexample.witness import Choices
from symtd.expansion.arithmetic import Point
from symtd.statement.terms import HORIZON
from symtd.tracing.arrays.backend import Backend
from symtd.tracing.binding.contract import Contract
from symtd.tracing.floats import samples, simplest_rollout
from symtd.tracing.floats.replay import ROUNDING, SHORT, FloatCaller, Replay, RolloutNumbers
from symtd.tracing.floats.simplest_rollout import Witness
from symtd.tracing.specs.spec_values import Values
from symtd.tracing.symbols.paths import Doubt

REPLAYS = samples.ROUND
_FEW, _MANY = 24, 200  # rollouts in a sweep, when they are dear and when they are cheap
_NUDGE = Fraction(1, 10**6)  # a few roundings of float32


class Trials:
    def __init__(self, function: Callable[..., Any], contract: Contract, backend: Backend) -> None:
        self._contract, self._backend = contract, backend
        self.caller = FloatCaller(function, contract.reference, backend)
        self.choices = Choices(contract.statement)
        self._erratic = False

    def play(self, at: Point, values: Values, tolerance: float = ROUNDING) -> Replay:
        numbers = RolloutNumbers.exactly(self._contract.rollout(at, values))
        first_call = self._contract.request.first_call
        played = self.caller.play(at, values, numbers, tolerance, shares=bool(first_call))
        if not (played.is_skipped or first_call):
            first_call.append(partial(self._has_changed, played))
        return played

    def typical(self, at: Point, tolerance: float = ROUNDING) -> Iterator[Replay]:
        """Endless. The first `REPLAYS` have rates at each corner, zeros, ties and large values."""
        return (self._judged(at, values, tolerance) for values in self.samples(at))

    def one_round(self, at: Point, is_brief: bool) -> list[Replay]:
        chosen = enumerate(islice(self.samples(at), REPLAYS))
        return [self._judged(at, v) for i, v in chosen if i in samples.KEY_SAMPLES or not is_brief]

    def sweep(
        self, at: Point, doubt: Doubt | None = None, tolerance: float = ROUNDING
    ) -> Witness | None:
        count = _FEW if self._backend.compiles or at[HORIZON] > SHORT else _MANY
        failing = next((r for r in islice(self.typical(at, tolerance), count) if r.fails), None)
        return self.simplified(failing, doubt) if failing else None

    def simplified(self, failing: Replay, doubt: Doubt | None = None) -> Witness:
        play = partial(self._judged, failing.at, tolerance=failing.tolerance)
        return simplest_rollout.from_replay(failing, play, self.choices, doubt)

    def confirm(self, doubt: Doubt, at: Point) -> Witness | None:
        return simplest_rollout.from_doubt(
            doubt, self.samples(at), partial(self._judged, at), self.choices
        )

    def claims_nothing(self, doubt: Doubt, at: Point) -> bool:
        """Whether the reference fails on ordinary numbers in that case too."""
        inside = simplest_rollout.inside(doubt, self.samples(at))
        return {self.play(at, values).is_skipped for values in inside} == {True}

    def runs_in(self, doubt: Doubt, at: Point) -> bool:
        """Whether numbers were found in that case, and the function raised nothing on them."""
        played = (self.play(at, v) for v in simplest_rollout.inside(doubt, self.samples(at)))
        return any(replay.has_numbers and not replay.is_skipped for replay in played)

    def is_erratic(self, played: Replay) -> bool:
        """Whether this call, or one asked about before, gives another result when repeated."""
        again = self._repeated(played)
        self._erratic |= not again.stale and repr(again.returned) != repr(played.returned)
        return self._erratic

    def unaided(self, found: Witness) -> Witness | None:
        """The witness, if it also fails when a framework that compiles is left entirely alone."""
        if not self._backend.compiles:
            return found
        played, again = found.replay, self._repeated(found.replay, shares=False)
        if played.has_numbers and again.has_numbers:
            before, now = played.gap(found.position), again.gap(found.position)
            fails = again.fails or now == before or abs(now - before) < abs(before) / 4
        else:
            fails = again.fails
        return replace(found, replay=again) if fails else None

    def _repeated(self, played: Replay, shares: bool = True) -> Replay:
        numbers = RolloutNumbers(played.arguments, played.expected, played.wanted_shape)
        return self.caller.play(played.at, played.values, numbers, played.tolerance, shares)

    def _has_changed(self, played: Replay) -> bool:
        again = self._repeated(played)
        if played.stale or again.stale or again.is_skipped:
            return False
        if (played.shape, bool(played.raised)) != (again.shape, bool(again.raised)):
            return True
        pairs = enumerate(zip(played.returned, again.returned, strict=True))
        return not all(
            repr(a) == repr(b) or math.isclose(a, b, rel_tol=1e-5, abs_tol=1e-5)
            for position, (a, b) in pairs
            if position in played.expected or not played.has_numbers
        )

    def samples(self, at: Point) -> Iterator[Values]:
        return samples.typical(self._contract.rollout(at, {}).inputs, at[HORIZON], self.choices)

    def _judged(self, at: Point, values: Values, tolerance: float = ROUNDING) -> Replay:
        """A gap shows nothing if rounding moves the spec as much, as in whitening tied values."""
        played = self.play(at, values, tolerance)
        if not (played.fails and played.has_numbers and self._may_magnify(at)):
            return played
        rng, flags = Random(0), self._contract.statement.binary
        nudged = {
            slot: x if slot[0] in flags or not slot[1] else x * (1 - _NUDGE * rng.randint(0, 9))
            for slot, x in values.items()
        }
        worst = played.worst
        moved = self.play(at, nudged).expected.get(worst, played.expected[worst])
        is_noise = abs(moved - played.expected[worst]) > abs(played.gap(worst)) / 16
        return replace(played, tolerance=2 * played.error) if is_noise else played

    def _may_magnify(self, at: Point) -> bool:
        entries = self._contract.rollout(at, {}).expected.entries
        return bool(self._contract.reference) or any(entry.doubtful for entry in entries)
