"""Integer-linear forms: every index, limit and exponent is one."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

_Terms = tuple[tuple[str, int], ...]


def written(variable: str) -> str:
    """The user's letter, without the suffix that names a bound variable apart."""
    return variable.partition("#")[0] or variable


class Linear(NamedTuple):
    """`constant + Σ coefficient·variable`. Used as a condition, it means `self >= 0`.

    >>> t, T = Linear.variable("t"), Linear.variable("T")
    >>> print((T - t - 1).substitute({"t": t + 1}))
    T - t - 2
    """

    terms: _Terms = ()
    constant: int = 0

    @staticmethod
    def of(coefficients: Mapping[str, int], constant: int = 0) -> Linear:
        return Linear(tuple(sorted(item for item in coefficients.items() if item[1])), constant)

    @staticmethod
    @lru_cache(maxsize=1 << 10)
    def variable(name: str) -> Linear:
        return Linear(((name, 1),))

    @property
    def variables(self) -> frozenset[str]:
        return frozenset([name for name, _ in self.terms])

    def coefficient(self, variable: str) -> int:
        for name, coefficient in self.terms:
            if name == variable:
                return coefficient
        return 0

    def __add__(self, other: Linear | int) -> Linear:  # type: ignore[override]
        if isinstance(other, int):
            return Linear(self.terms, self.constant + other)
        return Linear(_added(self.terms, other.terms), self.constant + other.constant)

    def __mul__(self, factor: int) -> Linear:  # type: ignore[override]
        return Linear(_scaled(self.terms, factor), self.constant * factor)

    def __rmul__(self, factor: int) -> Linear:  # type: ignore[override]
        return self * factor

    def __neg__(self) -> Linear:
        return Linear(_scaled(self.terms, -1), -self.constant)

    def __sub__(self, other: Linear | int) -> Linear:
        if isinstance(other, int):
            return Linear(self.terms, self.constant - other)
        return Linear(_added(self.terms, _scaled(other.terms, -1)), self.constant - other.constant)

    def negated(self) -> Linear:
        """The condition that holds at exactly the integers where this one fails."""
        return Linear(_scaled(self.terms, -1), -self.constant - 1)

    def substitute(self, values: Mapping[str, Linear]) -> Linear:
        """Replace variables simultaneously."""
        result = self
        for name, coefficient in self.terms:
            if (value := values.get(name)) is not None:
                result = _moved(result, name, coefficient, value)
        return result

    def at(self, point: Mapping[str, int]) -> int:
        value = self.constant
        for name, coefficient in self.terms:
            value += coefficient * point[name]
        return value

    def __str__(self) -> str:
        parts = [
            f"{'-' if c < 0 else '+'} {'' if abs(c) == 1 else f'{abs(c)}*'}{written(name)}"
            for name, c in sorted(self.terms, key=lambda term: term[1] < 0)
        ]
        if self.constant or not parts:
            parts.append(f"{'-' if self.constant < 0 else '+'} {abs(self.constant)}")
        text = " ".join(parts)
        return text[2:] if text[0] == "+" else f"-{text[2:]}"


@lru_cache(maxsize=1 << 13)
def _moved(form: Linear, name: str, coefficient: int, value: Linear) -> Linear:
    return form + (value - Linear.variable(name)) * coefficient


@lru_cache(maxsize=1 << 12)
def _added(first: _Terms, second: _Terms) -> _Terms:
    total = dict(first)
    for name, coefficient in second:
        total[name] = total.get(name, 0) + coefficient
    return Linear.of(total).terms


@lru_cache(maxsize=1 << 12)
def _scaled(terms: _Terms, factor: int) -> _Terms:
    return tuple((name, c * factor) for name, c in terms) if factor else ()
