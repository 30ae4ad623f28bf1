"""What each term about an MDP means in one `World`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from math import isqrt
from typing import Any, assert_never
from zlib import crc32

from flint import fmpq

from symtd.counterexample.mdps.elimination import PastError, Walk
from symtd.counterexample.mdps.random_variables import (
    ONE,
    ZERO,
    Endless,
    Factors,
    RandomVariable,
    UnsuitableError,
)
from symtd.counterexample.mdps.tables import Table, TableAxis, charge, contract, variables_of
from symtd.counterexample.mdps.world import World
from symtd.errors import InputError, Phrase
from symtd.expansion.arithmetic import Arithmetic, Point
from symtd.expansion.budget import Budget
from symtd.expansion.duals import Dual, Real, plain, slope
from symtd.expansion.packed_polynomials import rational
from symtd.expansion.undefined import require_visited
from symtd.statement import terms


class OnWorld(Arithmetic[RandomVariable]):
    def __init__(self, budget: Budget, settled: Callable[[Point], int]) -> None:
        """From the index `settled(point)` on, an infinite sum meets no entry and no boundary."""
        self._budget, self._settled = budget, settled

    def enter(self, world: World) -> None:
        self._world = world
        self._walks: dict[tuple[str, int, int], Walk] = {}
        self.is_exact = True  # False once a made-up number has stood in for an irrational one

    def number(self, value: Fraction) -> RandomVariable:
        return RandomVariable({(): rational(value)}, self._budget)

    def scalar(self, name: str) -> RandomVariable:
        return self.entry(name, ())

    def entry(self, name: str, indices: tuple[int, ...]) -> RandomVariable:
        return RandomVariable({(): self._world.number(name, *indices)}, self._budget)

    def reciprocal(self, value: RandomVariable) -> RandomVariable:
        return value.raised(-1)

    def extremum(self, kind: str, arguments: Sequence[RandomVariable]) -> RandomVariable:
        tables = [argument.table() for argument in arguments]
        variables = variables_of(tables)
        charge(variables, tables, self._budget)
        rows = zip(*(table.spread(variables) for table in tables), strict=True)
        return self._of(Table(variables, [self._extreme(kind, row) for row in rows]))

    def elementary(self, kind: str, argument: RandomVariable) -> RandomVariable:
        return self._of(argument.table().mapped(partial(self._elementary, kind)))

    def series(self, term: terms.Sum, point: Point, summand: Callable[[int], Any]) -> Any:
        tail = Endless(term.lower.at(point), self._settled(point), summand)
        return RandomVariable({}, self._budget, (tail.mapped(lambda each: each),))

    def on_mdp(
        self, term: terms.MdpTerm, times: tuple[int, ...], parts: Sequence[RandomVariable]
    ) -> RandomVariable:
        size = self._world.size
        require_visited(term, times)
        match term:
            case terms.Point(sort, name):
                return self._itself(size.variable(sort, name=name))
            case terms.Visit(sort):
                return self._itself(size.variable(sort, times[0]))
            case terms.Apply(name):
                return self._applied(name, parts)
            case terms.Quantity():
                return self._quantity(term, parts)
            case terms.SumOver(terms.Point(sort, name)):
                return parts[0].linear(partial(self._summed, size.variable(sort, name=name)))
            case terms.Expectation():
                return self._mean(term, times[0], *parts)
            case terms.Gradient(policy):
                return parts[0].linear(partial(self._derived, self._world.moving.index(policy)))
        assert_never(term)

    def _of(self, table: Table) -> RandomVariable:
        return RandomVariable.of(table, self._budget)

    def _itself(self, variable: TableAxis) -> RandomVariable:
        """A state or an action is never used as a number, so any cells will do."""
        is_number = variable.sort == "reward"
        return self._of(
            Table((variable,), self._world.rewards if is_number else [ONE] * variable.size)
        )

    def _applied(self, name: str, arguments: Sequence[RandomVariable]) -> RandomVariable:
        def value(*at: int) -> fmpq:
            rest = iter(at)
            indices = (next(rest) if x.variables else int(x.at({})) for x in arguments)
            return self._world.number(name, *indices)

        return self._of(Table.of(tuple(v for x in arguments for v in x.variables), value))

    def _quantity(self, term: terms.Quantity, parts: Sequence[RandomVariable]) -> RandomVariable:
        world, policy = self._world, term.policy
        value: Callable[..., Real]
        if term.kind in ("v", "q"):
            *parts, rate = parts
            if (table := rate.table()).variables or isinstance(discount := table.cells[0], Dual):
                raise InputError("the discount of a true value must be a plain number")
            values = world.v(policy, discount)
            value = values.__getitem__ if term.kind == "v" else partial(world.q, values, discount)
        else:
            meanings: dict[str, Callable[..., Real]] = {
                "equal": lambda x, y: ONE if x == y else ZERO,
                "joint": world.joint,
                "p": world.p,
                "r": world.r,
                "policy": lambda action, state: world.policy(policy, state)[action],
                "score": lambda action, state: world.scores(policy, state)[action],
            }
            value = meanings[term.kind]
        return self._of(Table.of(tuple(part.variables[0] for part in parts), value))

    def _summed(self, variable: TableAxis, factors: Factors, coefficient: Real) -> RandomVariable:
        inside = [table for table in factors if variable in table.variables]
        if not inside:
            return RandomVariable({factors: coefficient * variable.size}, self._budget)
        outside = tuple(table for table in factors if table not in inside)
        total = self._of(contract(inside, {variable}, self._budget))
        return RandomVariable({outside: coefficient}, self._budget) * total

    def _derived(self, parameter: int, factors: Factors, coefficient: Real) -> RandomVariable:
        """The product rule."""
        still = tuple(table.mapped(plain) for table in factors)
        products = {still: slope(coefficient, parameter)}
        for n, table in enumerate(factors):
            moved = table.mapped(lambda number: slope(number, parameter))
            products[(*still[:n], moved, *still[n + 1 :])] = plain(coefficient)
        return RandomVariable(products, self._budget)

    def _mean(
        self, term: terms.Expectation, time: int, body: RandomVariable, *known: RandomVariable
    ) -> RandomVariable:
        if (key := (term.policy, time, len(known))) not in self._walks:
            self._walks[key] = Walk(self._world, *key, self._budget)
        try:
            return self._walks[key].mean(body, [part.variables[0] for part in known])
        except PastError as error:
            raise InputError(
                Phrase("an expectation given S[", term.time, "] reads the past: "),
                f"given S[{time}], it reads {error.visit}, which comes before that state. ",
                "Move it out of the expectation, or condition on an earlier state",
            ) from None

    def _extreme(self, kind: str, numbers: Sequence[Real]) -> Real:
        best = (min if kind == "min" else max)(numbers, key=plain)
        if any(plain(number) == plain(best) and number + -1 * best for number in numbers):
            raise UnsuitableError("a Min or a Max has no derivative at a tie")
        return best

    def _elementary(self, kind: str, number: Real) -> Real:
        x = plain(number)
        root = fmpq(isqrt(abs(int(x.p))), isqrt(int(x.q)))
        at, value = {"log": (ONE, ZERO), "exp": (ZERO, ONE), "sqrt": (root**2, root)}[kind]
        if x != at:
            self.is_exact, value = False, fmpq(1 + crc32(f"{kind}{x.p % 9973}".encode()) % 96, 97)
        if not isinstance(number, Dual):
            return value
        if kind != "exp" and not x:
            raise UnsuitableError(f"{kind} has no derivative at 0")
        rate = value if kind == "exp" else 1 / x if kind == "log" else 1 / (2 * value)
        return Dual(value, number.slopes * rate)
