"""Numbers that carry their derivatives by the parameters of policies."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

from flint import fmpq

from symtd.expansion.packed_polynomials import fraction

Real = Any  # an `fmpq`, or a `Dual`


class Dual:
    """`slopes` is one derivative, or a polynomial used as a vector with one for each parameter."""

    __slots__ = ("slopes", "value")

    def __init__(self, value: Any, slopes: Any) -> None:
        self.value, self.slopes = value, slopes

    def __add__(self, other: Real) -> Dual:
        if isinstance(other, Dual):
            return Dual(self.value + other.value, self.slopes + other.slopes)
        return Dual(self.value + other, self.slopes)

    def __mul__(self, other: Real) -> Dual:
        if isinstance(other, Dual):
            slopes = self.slopes * other.value + other.slopes * self.value
            return Dual(self.value * other.value, slopes)
        return Dual(self.value * other, self.slopes * other)

    def __pow__(self, exponent: int) -> Dual:
        return Dual(self.value**exponent, self.slopes * exponent * self.value ** (exponent - 1))

    def __bool__(self) -> bool:
        return bool(self.value or self.slopes)

    def __int__(self) -> int:
        return int(self.value)

    __radd__, __rmul__ = __add__, __mul__


def plain(number: Real) -> fmpq:
    return number.value if isinstance(number, Dual) else number


def slope(number: Real, parameter: int) -> fmpq:
    return number.slopes[parameter] if isinstance(number, Dual) else fmpq(0)


def to_fraction(number: Real) -> Fraction:
    return fraction(plain(number))
