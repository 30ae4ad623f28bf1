"""One MDP with its policies, built from numbers that are read only when they are needed."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache, cached_property
from itertools import product
from typing import NamedTuple

from flint import fmpq, fmpq_mat, fmpq_poly

from symtd.counterexample.mdps.random_variables import ONE, ZERO, UnsuitableError
from symtd.counterexample.mdps.tables import TableAxis
from symtd.counterexample.numbers import Slot
from symtd.expansion.duals import Dual, Real, plain, slope
from symtd.expansion.packed_polynomials import rational
from symtd.statement.terms import PointSort

# The names of the MDP's own numbers. No symbol has one, since `#` marks what is bound.
START, OUTCOME, REWARD, POLICY, SCORE = "#start", "#outcome", "#reward", "#policy ", "#score "


class DiscountError(UnsuitableError):
    def __init__(self) -> None:
        super().__init__("a true value needs 0 <= gamma < 1")


class Size(NamedTuple):
    state: int
    action: int
    reward: int

    def variable(self, sort: PointSort, time: int = 0, name: str = "") -> TableAxis:
        return TableAxis(sort, getattr(self, sort), time, name)


class World:
    """Probabilities are read as weights, so that any numbers give an MDP."""

    def __init__(self, size: Size, read: Callable[[Slot], Fraction], moving: Sequence[str]) -> None:
        """`moving` lists the policies by whose parameters something is differentiated."""
        self.size, self.moving, self._read = size, moving, read
        self.policy, self.scores = cache(self._policy), cache(self._scores)
        self.outcomes = cache(self._outcomes)
        self.solved: dict[tuple[str, str], tuple[fmpq, list[Real]]] = {}

    def number(self, name: str, *indices: int) -> fmpq:
        return rational(self._read((name, indices, None)))

    @cached_property
    def rewards(self) -> list[fmpq]:
        rewards = [self.number(REWARD, n) for n in range(self.size.reward)]
        if any(reward in rewards[:n] for n, reward in enumerate(rewards)):
            raise UnsuitableError("two rewards are the same")
        return rewards

    @cached_property
    def start(self) -> list[fmpq]:
        return self._law(START, (), self.size.state)

    def joint(self, next_state: int, reward: int, state: int, action: int) -> fmpq:
        return self.outcomes(state, action)[next_state * self.size.reward + reward]

    def p(self, next_state: int, state: int, action: int) -> fmpq:
        return sum((self.joint(next_state, n, state, action) for n in self._every("reward")), ZERO)

    def r(self, state: int, action: int) -> fmpq:
        pairs = product(self._every("state"), enumerate(self.rewards))
        return sum((self.joint(s2, n, state, action) * reward for s2, (n, reward) in pairs), ZERO)

    def v(self, policy: str, discount: fmpq) -> list[Real]:
        if (key := (policy, str(discount))) not in self.solved:
            self.solved[key] = discount, self._solve(policy, discount)
        return self.solved[key][1]

    def q(self, values: Sequence[Real], discount: fmpq, state: int, action: int) -> Real:
        onward = sum((self.p(s2, state, action) * value for s2, value in enumerate(values)), ZERO)
        return self.r(state, action) + discount * onward

    def _every(self, sort: PointSort) -> range:
        return range(getattr(self.size, sort))

    def _law(self, name: str, given: tuple[int, ...], count: int) -> list[fmpq]:
        """If no case has any weight, the first is certain."""
        weights = [self.number(name, *given, n) for n in range(count)] if count > 1 else [ONE]
        total = sum(weights, ZERO)
        return [weight / total for weight in weights] if total else [ONE, *weights[1:]]

    def _outcomes(self, state: int, action: int) -> list[fmpq]:
        return self._law(OUTCOME, (state, action), self.size.state * self.size.reward)

    def _policy(self, name: str, state: int) -> list[Real]:
        chances = self._law(POLICY + name, (state,), self.size.action)
        if name not in self.moving:
            return chances
        parameter = fmpq_poly([0] * self.moving.index(name) + [1])
        pairs = zip(chances, self.scores(name, state), strict=True)
        return [Dual(chance, parameter * chance * score) for chance, score in pairs]

    def _scores(self, name: str, state: int) -> list[fmpq]:
        """Those of a softmax, whose preferences move at these rates."""
        chances = self._law(POLICY + name, (state,), self.size.action)
        rates = [self.number(SCORE + name, state, action) for action in self._every("action")]
        mean = sum((chance * rate for chance, rate in zip(chances, rates, strict=True)), ZERO)
        return [rate - mean for rate in rates]

    def _solve(self, policy: str, discount: fmpq) -> list[Real]:
        """v = backup(v) is affine in v, and so is the equation for each derivative of v."""
        if not 0 <= discount < 1:
            raise DiscountError
        states = self._every("state")

        def backup(values: Sequence[fmpq]) -> list[Real]:
            return [
                sum(
                    x * self.q(values, discount, s, a) for a, x in enumerate(self.policy(policy, s))
                )
                for s in states
            ]

        def moves(state: int, to: int) -> fmpq:
            chances = enumerate(self.policy(policy, state))
            return sum((plain(x) * self.p(to, state, action) for action, x in chances), ZERO)

        matrix = fmpq_mat(
            [[int(s == to) - discount * moves(s, to) for to in states] for s in states]
        )

        def solution(right: Sequence[fmpq]) -> list[fmpq]:
            return matrix.solve(fmpq_mat([[number] for number in right])).entries()

        values = solution([plain(x) for x in backup([ZERO] * len(states))])
        if policy not in self.moving:
            return values
        n = self.moving.index(policy)
        slopes = solution([slope(x, n) for x in backup(values)])
        return [Dual(v, fmpq_poly([0] * n + [d])) for v, d in zip(values, slopes, strict=True)]
