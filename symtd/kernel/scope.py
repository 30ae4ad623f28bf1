"""What is known about the indices at one place in a proof."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from symtd.errors import UndecidedError
from symtd.kernel.effort import spend
from symtd.statement import integers
from symtd.statement.linear import Linear


class RejectedError(UndecidedError):
    """A rule does not apply."""


class NeedsCaseError(RejectedError):
    """A rule applies only once it is known whether `condition` holds."""

    def __init__(self, condition: Linear) -> None:
        super().__init__(f"it is not known whether {condition} >= 0")
        self.condition = condition


class Scope(NamedTuple):
    variables: frozenset[str]
    conditions: integers.Conditions = frozenset()

    @lru_cache(maxsize=1 << 12)  # noqa: B019
    def assuming(self, *conditions: Linear) -> Scope:
        for condition in conditions:
            self.require_known(condition.variables)
        combined = integers.tightened((*self.conditions, *conditions))
        return Scope(self.variables, combined)

    def restarted(self, region: Iterable[Linear]) -> Scope:
        return Scope(self.variables, frozenset()).assuming(*region)

    @lru_cache(maxsize=1 << 12)  # noqa: B019
    def bind(self, lower: Linear, upper: Linear | None) -> tuple[str, Scope]:
        """A fresh variable, and the scope in which it runs over a range."""
        name = f"#open{len(self.variables):03}"
        index = Linear.variable(name)
        wider = Scope(self.variables | {name}, self.conditions)
        return name, wider.assuming(index - lower, *([upper - index] if upper else []))

    def is_empty(self) -> bool:
        return not integers.feasible(self.conditions)

    def implies(self, *goals: Linear) -> bool:
        spend(2 * len(goals))
        return all(integers.implies(self.conditions, goal) for goal in goals)

    def decide(self, condition: Linear) -> bool:
        """Whether `condition >= 0` holds throughout, or nowhere. Otherwise it asks for a case.

        >>> T = Linear.variable("T")
        >>> Scope(frozenset("T")).assuming(T - 2).decide(-T + 1)
        False
        """
        spend(3)
        if integers.implies(self.conditions, condition):
            return True
        if integers.implies(self.conditions, condition.negated()):
            return False
        (tight,) = integers.tightened([condition])
        raise NeedsCaseError(tight)

    def require_known(self, variables: frozenset[str]) -> None:
        """A stray variable could be captured by a binder."""
        if not variables <= self.variables:
            raise RejectedError(f"{min(variables - self.variables)} is not an index here")
