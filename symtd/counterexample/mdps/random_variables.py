"""Functions of a whole trajectory, as sums of products of small tables.

No value depends on the path that led to it, so each is computed once for all trajectories.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cache, reduce
from itertools import count
from math import prod
from operator import add, mul
from typing import NamedTuple

from flint import fmpq, fmpq_poly

from symtd.counterexample.mdps.tables import (
    Assignment,
    Table,
    Variables,
    charge,
    distinct,
    variables_of,
)
from symtd.counterexample.tails import geometric_sum
from symtd.errors import UndecidedError
from symtd.expansion.budget import STEP, Budget, limit_bits
from symtd.expansion.duals import Dual, Real, plain, slope, to_fraction
from symtd.expansion.packed_polynomials import rational
from symtd.expansion.undefined import NoValueError

Factors = tuple[Table, ...]
ONE, ZERO = fmpq(1), fmpq(0)
MAX_MERGED = 4  # variables of one step that a sum of tables may have, and still become one table


class UnsuitableError(NoValueError):
    """There is no value at these numbers, but there may be one at others."""


class Endless(NamedTuple):
    """An infinite sum that has not been added up. From `settled` on, its terms follow a pattern."""

    start: int
    settled: int
    summand: Callable[[int], RandomVariable]

    def mapped(self, linear: Callable[[RandomVariable], RandomVariable]) -> Endless:
        return self._replace(summand=cache(lambda index: linear(self.summand(index))))

    def total(self, number: Callable[[RandomVariable], Real], budget: Budget) -> Real:
        """Of a number that is taken from each term."""
        at = cache(lambda index: number(self.summand(index)))
        stop = max(self.start, self.settled)

        def tail(part: Callable[[Real], fmpq]) -> fmpq:
            try:
                terms = (to_fraction(part(at(index))) for index in count(stop))
                return rational(geometric_sum(terms, budget))
            except NoValueError as error:
                raise UnsuitableError(error.reason) from None

        head, rest = sum(map(at, range(self.start, stop)), ZERO), tail(plain)
        seen = [at(index) for index in range(stop, stop + 8)]
        moved = max((x.slopes.length() for x in seen if isinstance(x, Dual)), default=0)
        slopes = [tail(lambda x, n=n: slope(x, n)) for n in range(moved)]  # type: ignore[misc]
        return head + (Dual(rest, fmpq_poly(slopes)) if slopes else rest)


class RandomVariable:
    """The sum of `coefficient * product of factors` over `products`, and of the `tails`."""

    __slots__ = ("budget", "products", "tails")

    def __init__(
        self, products: Mapping[Factors, Real], budget: Budget, tails: tuple[Endless, ...] = ()
    ) -> None:
        self.products, self.budget, self.tails = products, budget, tails

    @staticmethod
    def of(table: Table, budget: Budget) -> RandomVariable:
        return RandomVariable({(table,): ONE} if table.variables else {(): table.cells[0]}, budget)

    @property
    def variables(self) -> Variables:
        """Outside the tails."""
        return variables_of(table for factors in self.products for table in factors)

    def __add__(self, other: RandomVariable) -> RandomVariable:
        self.budget.spend((2 + len(other.products)) * STEP + len(self.products))
        pairs = other.products.items()
        total = RandomVariable(_collected(pairs, self.products), self.budget)
        if 1 < len(total.products) <= 3 and _is_one_step(total.variables):
            total = RandomVariable.of(total.table(), self.budget)
        return RandomVariable(total.products, self.budget, self.tails + other.tails)

    def __mul__(self, other: RandomVariable) -> RandomVariable:
        ours, theirs = self.products.items(), other.products.items()
        self.budget.spend((2 + len(ours) * len(theirs)) * STEP)
        products = _collected((f + g, a * b) for f, a in ours for g, b in theirs)
        for factors, coefficient in products.items():
            limit_bits(plain(coefficient).height_bits() + len(factors))
        finite = RandomVariable(self.products, self.budget)
        tails = [other._times(tail) for tail in self.tails]
        tails += [finite._times(tail) for tail in other.tails if self.products]
        return RandomVariable(products, self.budget, tuple(tails))

    def __pow__(self, exponent: int) -> RandomVariable:
        if not self.tails and (len(self.products) == 1 or _is_one_step(self.variables)):
            return self.raised(exponent)
        self.budget.spend(exponent * STEP)
        return reduce(mul, [self] * exponent)

    def raised(self, exponent: int) -> RandomVariable:
        """Factor by factor if it is a product. Raises ZeroDivisionError if it divides by 0."""

        def power(number: Real) -> Real:
            limit_bits((plain(number).height_bits() - 1) * abs(exponent))
            return number**exponent

        if self.tails or len(self.products) != 1:
            return RandomVariable.of(self.table().mapped(power), self.budget)
        ((factors, coefficient),) = self.products.items()
        self.budget.spend(sum(len(table.cells) for table in factors) * STEP)
        raised = tuple(table.mapped(power) for table in factors)
        return RandomVariable({raised: power(coefficient)}, self.budget)

    def linear(self, image: Callable[[Factors, Real], RandomVariable]) -> RandomVariable:
        """Under the linear map that takes each product to its `image`."""
        tails = tuple(tail.mapped(lambda term: term.linear(image)) for tail in self.tails)
        images = (image(*product) for product in self.products.items())
        return reduce(add, images, RandomVariable({}, self.budget, tails))

    def table(self) -> Table:
        """As one table. An infinite sum has one only if its terms keep to the same variables."""
        if self.tails:
            return self._summed()
        variables = self.variables
        charge(variables, [table for factors in self.products for table in factors], self.budget)
        total = [ZERO] * prod([variable.size for variable in variables])
        for factors, coefficient in self.products.items():
            cells = [coefficient] * len(total)
            for table in factors:
                cells = list(map(mul, cells, table.spread(variables)))
            total = list(map(add, total, cells))
        return Table(variables, total)

    def at(self, assignment: Assignment) -> Real:
        self.budget.spend(sum(map(len, self.products)) * STEP + STEP)
        finite = (prod([t.at(assignment) for t in fs], start=c) for fs, c in self.products.items())
        tails = (tail.total(lambda term: term.at(assignment), self.budget) for tail in self.tails)
        return sum(finite, ZERO) + sum(tails, ZERO)

    def reached(self) -> Variables:
        """Its variables, and those of its infinite sums until they have settled."""
        terms = (
            tail.summand(index)
            for tail in self.tails
            for index in range(tail.start, max(tail.start, tail.settled) + 1)
        )
        return distinct([*self.variables, *(v for term in terms for v in term.reached())])

    def _summed(self) -> Table:
        variables = self.reached()
        charge(variables, [], self.budget)
        try:
            return Table.of(variables, lambda *at: self.at(dict(zip(variables, at, strict=True))))
        except KeyError:
            raise UndecidedError("a random infinite sum is divided by or compared") from None

    def _times(self, tail: Endless) -> Endless:
        """The terms of the sum meet this factor's steps, so they settle only after those."""
        times = (variable.time + 2 for variable in self.variables)
        settled = max([tail.settled, *times, *(other.settled for other in self.tails)])
        return tail.mapped(self.__mul__)._replace(settled=settled)


def _collected(
    pairs: Iterable[tuple[Factors, Real]], start: Mapping[Factors, Real] | None = None
) -> dict[Factors, Real]:
    found = dict(start or {})
    for factors, coefficient in pairs:
        found[factors] = found[factors] + coefficient if factors in found else coefficient
    return found


def _is_one_step(variables: Variables) -> bool:
    times = [variable.time for variable in variables if not variable.name] or [0]
    return len(variables) <= MAX_MERGED and max(times) - min(times) <= 1
