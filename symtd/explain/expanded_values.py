"""The value of an expression at concrete indices, as the expansion finds it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice

from sympy import Basic, Expr, S, expand_mul

from symtd.errors import UndecidedError
from symtd.expansion.arithmetic import Key, Point
from symtd.expansion.budget import STEP, Budget
from symtd.expansion.comparison import SideComparer
from symtd.expansion.instances import Instances
from symtd.statement.builder import build
from symtd.statement.claims import Clause, Statement
from symtd.statement.from_sympy.names import as_entry
from symtd.statement.from_sympy.reader import SympyStatement
from symtd.statement.from_sympy.where import WhereEquation
from symtd.statement.proposition import Proposition
from symtd.statement.terms import ZERO, Term
from symtd.statement.to_sympy import to_sympy
from symtd.statement.traversal import subterms

_WORK = 50_000 * STEP  # far more than anything that fits on a page
_POINTS, _MOST_PARTS = 40, 400


def expanded(
    source: SympyStatement,
    term: Term,
    points: Sequence[Point],
    unfolds: Callable[[Clause], bool] = lambda _: True,
) -> list[Expr]:
    """Raises UndecidedError if a value is too large to show."""
    draft = source.statement.draft
    clauses = tuple(filter(unfolds, draft.clauses))
    alone = replace(draft, left=term, right=ZERO, clauses=clauses, indices=source.statement.indices)
    comparison = SideComparer(build(alone), Budget(_WORK))
    values = []
    for point in points:
        difference = comparison.first_difference(0, [point])
        found = difference and difference.residual.term(factored=False)
        if difference and (not found or len([*subterms(found)]) > _MOST_PARTS):
            raise UndecidedError("the expansion is too long to show")
        values.append(expand_mul(to_sympy(found, source.names, evaluate=True)) if found else S.Zero)
    return values


def in_written_order(theorem: Proposition, key: Key) -> tuple[int, Key]:
    """Sorts entries as their definitions are listed, and then by index."""
    names = [WhereEquation.of(equation).name for equation in theorem.where]
    return names.index(key[0]) if key[0] in names else -1, key


def key_of(entry: Basic) -> Key:
    name, indices = as_entry(entry) or ("", ())
    return name, tuple(map(int, indices))


def first_horizons(statement: Statement, count: int) -> list[list[Point]]:
    """The instances of each of the first horizons from 1 up."""
    instances = Instances(statement, count)
    horizons = islice(instances.horizons(after=0), count)
    found = (list(islice(instances.at(horizon, Budget(_WORK)), _POINTS)) for horizon in horizons)
    return list(filter(None, found))
