"""The SymPy objects behind `symtd.mdp`. They hold their arguments, and evaluate nothing."""

from __future__ import annotations

from typing import Any

from sympy import Basic, Expr, Indexed, IndexedBase, Symbol, sympify
from sympy.core.symbol import Str

from symtd.statement.terms import PointSort

DISCOUNT = Symbol("gamma")


class State(Symbol):
    """Any state."""


class Action(Symbol):
    """Any action."""


class Reward(Symbol):
    """Any reward that the MDP can give."""


class Trajectory(IndexedBase):
    """The states, the actions or the rewards that are met, by time."""


POINTS: dict[PointSort, type[Symbol]] = {"state": State, "action": Action, "reward": Reward}
TRAJECTORY: dict[PointSort, Trajectory] = dict(zip(POINTS, map(Trajectory, "SAR"), strict=True))
_SORT_OF_BASE = {base: sort for sort, base in TRAJECTORY.items()}


def point_sort(expr: Basic) -> PointSort | None:
    """Of a symbol such as `s`, or an entry such as `S[t]`. None for anything else."""
    if isinstance(expr, Indexed):
        return _SORT_OF_BASE.get(base) if isinstance(base := expr.args[0], Trajectory) else None
    if not isinstance(expr, (State, Action, Reward)):
        return None
    return next(sort for sort, kind in POINTS.items() if isinstance(expr, kind))


class MdpExpr(Expr):
    """`args` are the name of a policy, which may be empty, and then the `operands`."""

    is_commutative = True
    is_number = False
    label = ""

    def __new__(cls, policy: str | Str, *operands: Any) -> MdpExpr:
        name = Str(policy) if isinstance(policy, str) else policy
        return Expr.__new__(cls, name, *(sympify(operand, strict=True) for operand in operands))

    @property
    def policy(self) -> str:
        return self.args[0].name

    @property
    def operands(self) -> tuple[Basic, ...]:
        return self.args[1:]

    def _sympystr(self, printer: Any) -> str:
        shown = self.operands[:-1] if self.label in ("v", "q") else self.operands
        name = self.policy if self.label == "policy" else f"{self.policy}.{self.label}".lstrip(".")
        return f"{'p' if name == 'joint' else name}({', '.join(map(printer._print, shown))})"


class JointChance(MdpExpr):
    """Of `(s2, reward, s, a)`."""

    label = "joint"


class TransitionChance(MdpExpr):
    """Of `(s2, s, a)`."""

    label = "p"


class MeanReward(MdpExpr):
    """Of `(s, a)`."""

    label = "r"


class ActionChance(MdpExpr):
    """Of `(a, s)`."""

    label = "policy"


class Score(MdpExpr):
    """Of `(a, s)`."""

    label = "score"


class StateValue(MdpExpr):
    """Of `(s, gamma)`."""

    label = "v"


class ActionValue(MdpExpr):
    """Of `(s, a, gamma)`."""

    label = "q"


class Mean(MdpExpr):
    """Of `(body, *known)`."""

    label = "E"


class Slope(MdpExpr):
    """Of `(body,)`."""

    label = "gradient"


class Total(MdpExpr):
    """Of `(variable, body)`."""

    label = "sum_over"

    @property
    def free_symbols(self) -> set[Basic]:
        variable, body = self.operands
        return body.free_symbols - {variable}


QUANTITIES: dict[str, type[MdpExpr]] = {
    kind.label: kind
    for kind in (
        JointChance,
        TransitionChance,
        MeanReward,
        ActionChance,
        Score,
        StateValue,
        ActionValue,
    )
}
