"""The z-score of a spec's entries, in each of the ways that training code computes it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from symtd.expansion.arithmetic import in_pairs
from symtd.tracing.symbols import scalar
from symtd.tracing.symbols.elementary import maximum, named
from symtd.tracing.symbols.scalar import ONE, Op, Traced, add, divide, exact, multiply, subtract

_SPREADS = ("std + {}", "sqrt(var + {})", "max(std, {})", "sqrt(max(var, {}))")
_PRECISIONS = (2.0**-23, 2.0**-52)  # of float32 and float64

Sample = tuple[Sequence[Fraction], Sequence[float]]  # entries, and the function's z-scores of them


@dataclass(frozen=True)
class Whitening:
    spread: str = _SPREADS[0]
    epsilon: float = 1e-8
    ddof: int = 1
    count_epsilon: float = 0.0  # added to the number of entries wherever a mean divides by it

    def __str__(self) -> str:
        spread = self.spread.format(f"{self.epsilon:.3g}") if self.epsilon else "std"
        spread = f"({spread})" if spread.startswith("std +") else spread
        padded = f", and means divide by n + {self.count_epsilon:g}" if self.count_epsilon else ""
        return f"(x - mean) / {spread}, where the variance divides by n{' - 1' * self.ddof}{padded}"

    @property
    def twins(self) -> list[Whitening]:
        """Itself, and the conventions that only symbols can tell from it."""
        twins = [self, replace(self, count_epsilon=1e-8)]
        if self.spread == _SPREADS[2]:
            squared = float(f"{self.epsilon**2:.1e}")
            twins.insert(0, replace(self, spread=_SPREADS[3], epsilon=squared))
        return twins

    def apply(self, entries: Sequence[Traced], mask: Sequence[Traced]) -> list[Traced]:
        count = in_pairs(add, list(mask))

        def mean(values: Sequence[Traced]) -> Traced:
            total = in_pairs(add, list(map(multiply, values, mask)))
            return divide(total, add(count, scalar.lift(self.count_epsilon)))

        centre = mean(entries)
        centred = [subtract(entry, centre) for entry in entries]
        variance = mean([multiply(entry, entry) for entry in centred])
        if self.ddof:
            variance = multiply(variance, divide(count, subtract(count, ONE)))
        guard, root = maximum if "max" in self.spread else add, named("sqrt")
        epsilon = scalar.lift(self.epsilon)
        inside = "var" in self.spread
        spread = root(guard(variance, epsilon)) if inside else guard(root(variance), epsilon)
        return [divide(entry, spread) for entry in centred]


def has_two_entries(mask: Sequence[Traced]) -> Traced:
    """Libraries disagree on a single entry: they skip it, raise an error, or give NaN."""
    return scalar.greater(in_pairs(add, list(mask)), ONE)


def fitted(samples: Sequence[Sample]) -> Whitening:
    """The convention nearest to the samples. In the last, the entries are far below any epsilon."""

    def error(whitening: Whitening) -> float:
        gaps = [0.0]
        for entries, returned in samples:
            expected = whitening.apply(list(map(exact, entries)), [ONE] * len(entries))
            numbers = (float(x.value) if x.op is Op.CONSTANT else math.nan for x in expected)
            gaps += [
                abs(a - b) / (abs(a) + abs(b) or 1) for a, b in zip(numbers, returned, strict=True)
            ]
        return sum(gap if gap == gap else 1 for gap in gaps)

    solved = [_solved(samples[-1], spread, ddof) for ddof in (1, 0) for spread in _SPREADS]
    # Rounding must not decide between conventions that are as good as each other.
    return min([*filter(None, solved), Whitening()], key=lambda found: round(error(found), 4))


def _solved(sample: Sample, spread: str, ddof: int) -> Whitening | None:
    entries, returned = sample
    centre = sum(entries) / len(entries)
    centred = [float(entry - centre) for entry in entries]
    variance = sum(x * x for x in centred) / (len(entries) - ddof)
    largest, result = max(zip(centred, returned, strict=True), key=lambda pair: abs(pair[0]))
    if not (result and 0 < largest / result < 1):
        return None
    power = 2 if "var" in spread else 1
    total, own = (largest / result) ** power, math.sqrt(variance) ** power
    if abs(total - own) < own / 50:
        return Whitening(epsilon=0.0, ddof=ddof)
    epsilon = total if "max" in spread else total - own
    if epsilon <= 0:
        return None
    usual = (float(f"{epsilon:.0e}"), *_PRECISIONS)
    near = (x for x in usual if math.isclose(x, epsilon, rel_tol=0.02))
    return Whitening(spread, next(near, float(f"{epsilon:.1e}")), ddof)
