"""Finds counterexamples and shrinks them. Each is replayed exactly before anyone sees it.

Only their type is here, so that a true claim never waits for the search in `refutation` to load.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING

from symtd.statement import terms

if TYPE_CHECKING:
    from symtd.statement.finite_mdp import FiniteMdp

Value = Fraction | int | tuple[Fraction | int, ...]  # a tuple is a vector


@dataclass(frozen=True)
class Counterexample:
    """Numbers at which the sides differ, replayed from the definitions."""

    values: Mapping[str, Value]  # indices first; whatever is left out is 0, or in `elsewhere`
    left: Value
    right: Value
    residual: terms.Term | None  # left - right at these indices, unless too large to show
    mdp: FiniteMdp | None = None  # in which they differ, for a claim about MDPs
    # For a sequence that the conditions keep from 0, the value of each entry that is left out.
    elsewhere: Mapping[str, Value] = field(default_factory=dict)


def plain_value(numbers: Sequence[Fraction], vector: bool = False) -> Value:
    plain = tuple(int(number) if number.denominator == 1 else number for number in numbers)
    return plain if vector else plain[0]
