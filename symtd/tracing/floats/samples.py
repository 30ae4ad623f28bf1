"""Drawing numbers for a rollout: typical ones, and ones that take a given path."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from random import Random

from symtd.counterexample.numbers import Slot
from symtd.counterexample.witness import Choices
from symtd.expansion.packed_polynomials import fraction, rational
from symtd.statement.claims import admits
from symtd.tracing.specs.spec_values import Values
from symtd.tracing.symbols import scalar
from symtd.tracing.symbols.forms import Form, Polynomial, Sealed, SignQuestion
from symtd.tracing.symbols.input_cases import Case
from symtd.tracing.symbols.scalar import Input
from symtd.tracing.symbols.signs import sign

_CORNERS = 4  # of the range of the rates
_REPAIRS = 60
_MOST_TERMS = 1_000_000  # evaluated in the search for numbers in one case
_FLAG_RATES = (0.3, 0.0, 0.5, 0.2, 0.8, 0.0, 0.15)
# Each makes an entry from a typical one, which is an eighth from -3 to 3 and not 0.
_STYLES: tuple[Callable[[Fraction], Fraction], ...] = (
    *[lambda x: x] * (1 + _CORNERS),
    lambda x: 0 * x,
    lambda x: x * 2**20,
    lambda x: x / x,  # ties
    lambda x: -abs(x) * 64,
    lambda x: x / 2**16,
    lambda x: Fraction(round(x / 2)),  # zeros and ties among other values
)
ROUND = len(_STYLES)  # that many samples have each style once
KEY_SAMPLES = (0, 5, 6)  # typical, zero and large


def typical(inputs: Mapping[Slot, Input], horizon: int, choices: Choices) -> Iterator[Values]:
    """Endless. The numbers are exact in float32, and powers of the rates stay well above 0."""
    rng = Random(horizon)
    rates = [slot for slot in sorted(inputs) if not slot[1]]
    unit = Fraction(1, max(8, 1 << horizon.bit_length()))
    for count in itertools.count():
        values, flagged = {}, _FLAG_RATES[count % len(_FLAG_RATES)]
        for slot, source in sorted(inputs.items()):
            if source.binary:
                value = Fraction(rng.random() < flagged)
            elif slot not in rates:
                usual = Fraction(rng.choice((-1, 1)) * rng.randint(1, 24), 8)
                value = _STYLES[count % ROUND](usual)
                value = value if admits(source.bounds, value) else abs(value) or abs(usual)
            elif 1 <= count <= _CORNERS:
                value = Fraction(count >> (len(rates) - 1 - rates.index(slot)) % 2 & 1)
            elif count > ROUND and rng.random() < 0.15:
                value = Fraction(rng.randint(0, 1))
            else:
                value = 1 - unit * rng.randint(1, 4)
            values[slot] = (
                value if admits(source.bounds, value) else choices.draw(source.name, rng, False)
            )
        yield values


class InputRegion:
    """The inputs of one case, as numbers."""

    def __init__(self, case: Case) -> None:
        self._case = case
        self._pinned = {source: case.expand(scalar.symbol(source)) for source in case.pins}
        self._rng, self._terms = Random(0), 0

    def value(self, form: Form, values: Values) -> Fraction:
        """0 where the denominator is, which is outside the case."""
        below = 1 if form.denominator is None else self._at(form.denominator, values)
        return self._at(form.numerator, values) / below if below else Fraction(0)

    def pin(self, values: Values) -> Values:
        """With the inputs that the case determines put right."""
        pinned = dict(values)
        pinned.update((flag.slot, Fraction(x)) for flag, x in self._case.flags.items())
        for source, form in self._pinned.items():
            if isinstance(form, Form):
                pinned[source.slot] = self.value(form, values)
        return pinned

    def broken(self, values: Values) -> list[SignQuestion | Input]:
        """The branches and bounds that the values do not satisfy."""
        branches = self._case.knowledge.factors.values()
        return [
            *(q for q in branches if sign(self._at(q.polynomial, values)) not in q.signs),
            *(s for s in self._pinned if not admits(s.bounds, values.get(s.slot, Fraction(0)))),
        ]

    def near(self, start: Values, is_wanted: Callable[[Values], bool]) -> Values | None:
        """Moves one input at a time until the values lie in the case, to wanted ones if it can."""
        values = self.pin(start)
        for _ in range(_REPAIRS):
            broken = self.broken(values)
            if not broken:
                return values
            if isinstance(target := self._rng.choice(broken), Input) or self._terms > _MOST_TERMS:
                return None
            moves = [self.pin(moved) for moved in self._moves(target.polynomial, values)]
            scored = [(moved, self.broken(moved)) for moved in moves]
            if mended := [(moved, left) for moved, left in scored if target not in left]:
                values, _ = min(mended, key=lambda pair: (not is_wanted(pair[0]), len(pair[1])))
            elif moves:
                values = self._rng.choice(moves)
        return None

    def _moves(self, polynomial: Polynomial, values: Values) -> Iterator[Values]:
        """Changes to one input: to either side of Newton's step, or to another scale."""
        ring = self._case.ring
        index = self._rng.choice(ring.support(polynomial))
        source = ring.variables[index].meaning
        if not isinstance(source, Input):
            return
        now = values.get(source.slot, Fraction(0))
        options = []
        if slope := self._at(polynomial.derivative(index), values):
            root = (now - self._at(polynomial, values) / slope).limit_denominator(10**40)
            options += [root + 1, root - 1, root * 2, root / 2, (root + 1) / 2, root]
            options += [root * (1 + side * Fraction(1, 2**k)) for k in (4, 10) for side in (1, -1)]
        options += [(now or 1) * Fraction(2) ** k for k in (-2, 2, -8, 8, -20, 20)]
        for option in (*options, -now, Fraction(0), Fraction(1)):
            if admits(source.bounds, option):
                yield {**values, source.slot: option}

    def _at(self, polynomial: Polynomial, values: Values) -> Fraction:
        ring = self._case.ring
        self._terms += len(polynomial) + ring.size
        point = [rational(Fraction(0))] * ring.size
        for index in ring.support(polynomial):
            source = ring.variables[index].meaning
            if isinstance(source, Input):
                value = values.get(source.slot, Fraction(0))
                point[index] = rational(1 - value if source.binary else value)
            elif isinstance(source, Sealed) and source.radicand:
                square = max(self.value(source.radicand, values), Fraction(0))
                point[index] = rational(Fraction(math.isqrt(int(square * 4**64)), 2**64))
        return fraction(polynomial(*point))
