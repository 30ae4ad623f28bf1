"""Indices as Lean sees them. To Lean, `t - 1 + 1` and `t` differ until that is proved."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from symtd.statement.linear import Linear


@dataclass(frozen=True)
class IndexText:
    text: str
    value: Linear

    def __str__(self) -> str:
        """As an operand or an argument."""
        return f"({self.text})" if any(sign in self.text for sign in "+-*") else self.text

    @property
    def typed(self) -> str:
        """Without a variable, Lean would read a natural number."""
        return self.text if any(map(str.isalpha, self.text)) else f"({self.text} : Int)"

    def __add__(self, other: IndexText | int) -> IndexText:
        amount = other if isinstance(other, int) else other.value
        return IndexText(f"{self.text} + {other}", self.value + amount)

    def __sub__(self, other: IndexText | int) -> IndexText:
        amount = other if isinstance(other, int) else other.value
        return IndexText(f"{self.text} - {other}", self.value - amount)

    def __neg__(self) -> IndexText:
        return IndexText(f"-{self}", -self.value)


IndexTexts = Mapping[str, IndexText]  # what stands in the place of each variable
NOUGHT, FIRST = IndexText("0", Linear()), IndexText("1", Linear((), 1))


def index_text(form: Linear, variable: Callable[[str], IndexText]) -> IndexText:
    """
    >>> t, T = Linear.variable("t"), Linear.variable("T")
    >>> index_text(T - t - 1, {"T": IndexText("T", T), "t": IndexText("t + 1", t + 1)}.get).text
    'T - (t + 1) - 1'
    """
    total = None
    for name, c in sorted(form.terms, key=_place_in_a_sum):
        part = variable(name)
        if abs(c) != 1:
            part = IndexText(f"{abs(c)} * {part}", part.value * abs(c))
        if total is None:
            total = part if c > 0 else -part
        else:
            total = total + part if c > 0 else total - part
    if total is None:
        return IndexText(str(form.constant), form)
    if not form.constant:
        return total
    return total + form.constant if form.constant > 0 else total - -form.constant


def _place_in_a_sum(term: tuple[str, int]) -> tuple[object, ...]:
    """As people write it: `t + k - n`, with the variable of a sum after the others."""
    letter, mark, suffix = term[0].partition("#")
    is_bound = bool(mark) and (not letter or suffix.isdigit())
    return term[1] < 0, is_bound, letter != "t", suffix, letter


def in_order(region: Iterable[Linear]) -> list[Linear]:
    """As people write them: `0 ≤ t` comes before `t ≤ T`."""
    return sorted(region, key=lambda condition: len(condition.terms))


def condition_text(
    condition: Linear, spell: Callable[[Linear], IndexText], relation: str = "≤"
) -> str:
    """With no minus sign on either side."""
    low = Linear(tuple((v, -c) for v, c in condition.terms if c < 0), max(0, -condition.constant))
    left, right = spell(low), spell(condition + low)
    if relation == "=" and not low.terms:
        left, right = right, left
    return f"{left.text if right.typed == right.text else left.typed} {relation} {right.text}"
