"""Functions of a few states, actions and rewards, held as the list of all their values."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import product
from math import prod
from operator import mul
from typing import NamedTuple

from symtd.expansion.budget import STEP, Budget, TooLargeError, limit_bits
from symtd.expansion.duals import Real, plain
from symtd.statement.terms import PointSort

MAX_CELLS = 5_000


class TableAxis(NamedTuple):
    """A symbol such as `s` if it has a name, and otherwise what a trajectory visits at `time`."""

    sort: PointSort
    size: int
    time: int = 0
    name: str = ""

    @property
    def stage(self) -> int:
        """Chance and the policy take turns: R[k] and S[k] come at 2k, and A[k] at 2k + 1."""
        return 2 * self.time + (self.sort == "action")


Variables = tuple[TableAxis, ...]
Assignment = Mapping[TableAxis, int]


class Table:
    """The last variable changes fastest along `cells`. Tables are compared by identity."""

    __slots__ = ("cells", "variables", "visits")

    def __init__(self, variables: Variables, cells: Sequence[Real]) -> None:
        self.variables, self.cells = variables, cells
        self.visits = [variable for variable in variables if not variable.name]

    @staticmethod
    def of(arguments: Variables, function: Callable[..., Real]) -> Table:
        """`function` gets a position for each argument. An argument may occur twice."""
        variables = distinct(arguments)
        where = list(map(variables.index, arguments))
        return Table(variables, [function(*[at[i] for i in where]) for at in _rows(variables)])

    def mapped(self, function: Callable[[Real], Real]) -> Table:
        return Table(self.variables, list(map(function, self.cells)))

    def at(self, assignment: Assignment) -> Real:
        position = 0
        for variable in self.variables:
            position = position * variable.size + assignment[variable]
        return self.cells[position]

    def spread(self, variables: Variables) -> Sequence[Real]:
        """The cells that it has as a function of these, which include its own."""
        if variables == self.variables:
            return self.cells
        where = tuple(map(variables.index, self.variables))
        return [self.cells[i] for i in _positions(where, tuple([v.size for v in variables]))]

    def renamed(self, names: Mapping[TableAxis, TableAxis]) -> Table:
        moved = Table(tuple(names.get(v, v) for v in self.variables), self.cells)
        variables = distinct(moved.variables)
        return Table(variables, moved.spread(variables))


def distinct(variables: Iterable[TableAxis]) -> Variables:
    return tuple(dict.fromkeys(variables))


def variables_of(tables: Iterable[Table]) -> Variables:
    return distinct([variable for table in tables for variable in table.variables])


def contract(tables: Sequence[Table], dropped: Container[TableAxis], budget: Budget) -> Table:
    """The product of the tables, summed over those of its variables that are `dropped`."""
    every = variables_of(tables)
    kept = tuple([variable for variable in every if variable not in dropped])
    order = (*kept, *[variable for variable in every if variable in dropped])
    charge(order, tables, budget)
    cells = tables[0].spread(order)
    for table in tables[1:]:
        cells = list(map(mul, cells, table.spread(order)))
    if (run := prod([variable.size for variable in order[len(kept) :]])) > 1:
        cells = [sum(cells[i + 1 : i + run], cells[i]) for i in range(0, len(cells), run)]
    return Table(kept, cells)


def charge(variables: Variables, tables: Sequence[Table], budget: Budget) -> None:
    """For combining the tables as functions of these variables."""
    count = prod([variable.size for variable in variables])
    if count > MAX_CELLS:
        raise TooLargeError("a value depends on too many steps at once")
    bits = sum([plain(table.cells[-1]).height_bits() for table in tables])
    limit_bits(bits)
    budget.spend(len(tables) * (4 * STEP + count * (STEP // 3 + bits // 16)))


def _rows(variables: Variables) -> Iterable[tuple[int, ...]]:
    return product(*[range(variable.size) for variable in variables])


@lru_cache(maxsize=1024)
def _positions(where: tuple[int, ...], sizes: tuple[int, ...]) -> list[int]:
    """For each row of a table with these sizes, the row of one over the variables at `where`."""
    strides, stride = [0] * len(sizes), 1
    for place in reversed(where):
        strides[place] += stride
        stride *= sizes[place]
    positions = [0]
    for size, stride in zip(sizes, strides, strict=True):
        positions = [position + stride * n for position in positions for n in range(size)]
    return positions
