"""Finding the simplest inputs on which the function fails when it is called on floats."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice

from symtd.counterexample.witness import Choices, Trial, simplified
from symtd.tracing.floats.replay import Replay
from symtd.tracing.floats.samples import InputRegion
from symtd.tracing.specs.spec_values import Values
from symtd.tracing.symbols.paths import Doubt

_STARTS = 30
_REPLAYS = 6

Play = Callable[[Values], Replay]


@dataclass(frozen=True)
class Witness:
    replay: Replay
    position: int = 0
    doubt: Doubt | None = None


def from_replay(
    failing: Replay, play: Play, choices: Choices, doubt: Doubt | None = None
) -> Witness:
    found = play(simplest(failing.values, lambda values: play(values).fails, choices))
    shown = found if found.fails else failing
    return Witness(shown, shown.worst if shown.has_numbers else 0, doubt)


def inside(doubt: Doubt, starts: Iterable[Values]) -> Iterator[Values]:
    """A few rollouts in the doubt's case."""
    region = InputRegion(doubt.case)
    moved = (region.near(start, lambda _: True) for start in islice(starts, _STARTS))
    return islice(filter(None, moved), _REPLAYS)


def from_doubt(
    doubt: Doubt, starts: Iterable[Values], play: Play, choices: Choices
) -> Witness | None:
    region, difference = InputRegion(doubt.case), doubt.difference

    def shows(values: Values) -> bool:
        return difference is None or region.value(difference, values) != 0

    if difference is None:
        failing = next((r for r in map(play, inside(doubt, starts)) if r.fails), None)
        return from_replay(failing, play, choices, doubt) if failing else None
    if doubt.is_rounding:
        return None
    near = filter(None, (region.near(start, shows) for start in islice(starts, _STARTS)))

    def differs(values: Values) -> bool:
        values = region.pin(values)
        return shows(values) and not region.broken(values)

    for found in islice(filter(differs, near), _REPLAYS):
        for values in (region.pin(simplest(found, differs, choices)), found):
            replay, predicted = play(values), region.value(difference, values)
            # Rounding cannot pass for this: the floats must differ by what the symbols say.
            counts = replay.has_numbers and doubt.position in replay.expected
            if counts and abs(replay.gap(doubt.position) - predicted) < abs(predicted) / 4:
                return Witness(replay, doubt.position, doubt)
    return None


def simplest(values: Values, fails: Callable[[Values], bool], choices: Choices) -> Values:
    def trial(candidate: Values) -> Trial:
        return Trial(candidate, (Fraction(fails(candidate)),), (Fraction(0),), 0)

    return simplified(trial, choices, Trial(values, (), (), 0)).values
