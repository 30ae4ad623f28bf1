"""What follows from linear conditions on integers, by Fourier–Motzkin elimination.

Every condition derived here is a consequence of those given, so "infeasible" and "implied" are
certain. The opposite answers mean only that no argument was found.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from math import gcd

from symtd.errors import UndecidedError
from symtd.statement.linear import Linear

Conditions = frozenset[Linear]

FALSE = Linear((), -1)
MAX_CONDITIONS = 2_000
_OBJECTIVE = "#objective"


def tightened(conditions: Iterable[Linear]) -> Conditions:
    """Divide by common factors, rounding as integers allow, and keep the strongest of a kind."""
    strongest: dict[tuple[tuple[str, int], ...], int] = {}
    for terms, constant in conditions:
        if not terms:
            if constant < 0:
                return frozenset([FALSE])
            continue
        factor = gcd(*[c for _, c in terms])
        if factor > 1:
            terms, constant = tuple((name, c // factor) for name, c in terms), constant // factor
        strongest[terms] = min(constant, strongest.get(terms, constant))
    return frozenset(map(Linear._make, strongest.items()))


@lru_cache(maxsize=1 << 14)
def project(conditions: Conditions, keep: frozenset[str] = frozenset()) -> Conditions:
    """Consequences of the conditions that mention only the variables in `keep`."""
    conditions = tightened(conditions)
    signs: dict[str, list[int]] = {}
    for condition in conditions:
        for name, c in condition.terms:
            if name not in keep:
                signs.setdefault(name, [0, 0])[c > 0] += 1
    if not signs:
        return conditions
    variable = min(signs, key=lambda name: (signs[name][0] * signs[name][1], name))
    if signs[variable][0] * signs[variable][1] > MAX_CONDITIONS:
        raise UndecidedError("the ranges of the indices are too intricate")
    weighted = [(condition.coefficient(variable), condition) for condition in conditions]
    remaining = [condition for c, condition in weighted if c == 0]
    for a, lower in weighted:
        if a > 0:
            remaining += [lower * -b + upper * a for b, upper in weighted if b < 0]
    return project(frozenset(remaining), keep)


def feasible(conditions: Conditions) -> bool:
    return FALSE not in project(conditions)


@lru_cache(maxsize=1 << 14)
def implies(conditions: Conditions, goal: Linear) -> bool:
    """Whether `goal >= 0` follows.

    >>> t, T = Linear.variable("t"), Linear.variable("T")
    >>> implies(frozenset([t, T - t - 1]), T - 1)
    True
    """
    if not goal.terms and goal.constant >= 0:
        return True
    return goal in conditions or not feasible(conditions | {goal.negated()})


def minimum(conditions: Conditions, value: Linear) -> int | None:
    """A lower bound of `value` under feasible conditions, if they give one."""
    above = Linear.variable(_OBJECTIVE) - value
    bounds = project(conditions | {above}, frozenset([_OBJECTIVE]))
    return next((-bound.constant for bound in bounds if bound.terms), None)
