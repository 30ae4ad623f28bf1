"""One small instance of a claim, worked out in full."""

from __future__ import annotations

from dataclasses import dataclass

import sympy
from sympy import Add, Basic, Eq, Expr, Mul, Pow, S, preorder_traversal

from symtd.errors import InputError, UndecidedError
from symtd.expansion.arithmetic import Point
from symtd.explain.derivation.arguing import is_proved
from symtd.explain.derivation.replacements import written_sides
from symtd.explain.derivation.rewriting import equation
from symtd.explain.derivation.situations import Situation
from symtd.explain.expanded_values import expanded, first_horizons, in_written_order, key_of
from symtd.explain.gathering import gathered
from symtd.outcome import Outcome
from symtd.statement.from_sympy.names import as_entry, as_symbol, uses
from symtd.statement.from_sympy.reader import SympyStatement
from symtd.statement.linear import Linear
from symtd.statement.proposition import Proposition
from symtd.statement.terms import Entry, Term

_MOST_SYMBOLS = (100, 32)  # in one value: the third horizon is shown only if it is short
_MOST_ENTRIES = 8
_MOST_EXTREMA = 4
_LONGEST_RANGE = 8


@dataclass(frozen=True)
class Worked:
    at: list[Eq]
    entries: list[tuple[Expr, Expr]]  # the defined entries that the sides read, with their values
    sides: list[Expr]  # with numbers for the indices
    left: Expr  # with its sums written out
    value: Expr
    right: Expr


def worked(result: Outcome) -> Worked | None:
    """None if the second horizon is too long to show. The first is only the base case again."""
    theorem, reading = result.theorem, result.source
    if not (theorem and reading):
        return None
    horizons = zip(first_horizons(reading.statement, 3)[1:], _MOST_SYMBOLS, strict=False)
    for points, most_symbols in reversed(list(horizons)):
        try:
            point = max(points, key=lambda point: _size(written_out(theorem.claim, point)))
            return _worked(theorem, reading, point, most_symbols)
        except (InputError, UndecidedError):
            continue
    return None


def _worked(
    theorem: Proposition, reading: SympyStatement, point: Point, most_symbols: int
) -> Worked:
    def value(term: Term) -> Expr:
        (found,) = expanded(reading, term, [point])
        extrema = sum(isinstance(p, sympy.Min | sympy.Max) for p in preorder_traversal(found))
        if sum(1 for _ in uses(found)) > most_symbols or extrema > _MOST_EXTREMA:
            raise UndecidedError("the expansion is too long to show")
        return found

    total = value(reading.statement.draft.left)
    left, right = (written_out(side, point) for side in theorem.claim.args)
    at = [Eq(reading.names.named(name), n, evaluate=False) for name, n in point.items()]
    if not all(is_proved(theorem, reading, equation(line, total), at) for line in (left, right)):
        raise UndecidedError("the lines of the example do not agree")
    nodes = {n for side in (left, right) if not as_entry(side) for n in preorder_traversal(side)}
    defined = [node for node in nodes if key_of(node)[0] in reading.statement.definitions]
    defined.sort(key=lambda entry: in_written_order(theorem, key_of(entry)))
    entries = [(entry, value(_as_term(entry))) for entry in defined[:_MOST_ENTRIES]]
    shown = [(entry, gathered(found)) for entry, found in entries if found != entry]
    fixed = {each.lhs: each.rhs for each in at}
    sides = [_fixed(side, fixed) for side in theorem.claim.args]
    return Worked(at, shown, sides, left, gathered(total), right)


def _as_term(entry: Basic) -> Term:
    name, indices = key_of(entry)
    return Entry(name, tuple(Linear((), n) for n in indices))


def _fixed(side: Expr, values: dict[Basic, Basic]) -> Expr:
    situation = Situation({}, free=frozenset(values), pins=values)
    return situation.settled(situation.renamed(written_sides(equation(side, side))[0]))


def written_out(expr: Basic, point: Point) -> Expr:
    """At these indices, with each sum and product written term by term, in the same order."""
    if (symbol := as_symbol(expr)) is not None:
        return sympy.Integer(point[str(symbol)]) if str(symbol) in point else symbol
    if entry := as_entry(expr):
        indices = [_number(index, point) for index in entry[1]]
        return expr.base[tuple(indices)] if expr.is_Indexed else expr.func(*indices)
    if expr.is_Pow:
        base, exponent = written_out(expr.base, point), _number(expr.exp, point)
        return base**exponent if exponent in (0, 1) else Pow(base, exponent, evaluate=False)
    if isinstance(expr, sympy.Sum | sympy.Product):
        return _unrolled(expr, expr.limits, point)
    if isinstance(expr, sympy.Piecewise):
        return written_out(next(value for value, case in expr.args if _number(case, point)), point)
    parts = [written_out(part, point) for part in expr.args]
    if all(part.is_Number for part in parts) and not expr.is_Relational:
        return expr.func(*parts) if parts else expr
    return _combined(expr.func, parts)


def _unrolled(fold: Basic, limits: tuple[Basic, ...], point: Point) -> Expr:
    if not limits:
        return written_out(fold.function, point)
    variable, lower, upper = limits[-1]
    first, last = _number(lower, point), _number(upper, point)
    if last - first >= _LONGEST_RANGE:
        raise UndecidedError("the range is too long to write out")
    parts = [
        _unrolled(fold, limits[:-1], {**point, str(variable): n}) for n in range(first, last + 1)
    ]
    return _combined(Add if isinstance(fold, sympy.Sum) else Mul, parts)


def _combined(kind: type[Basic], parts: list[Expr]) -> Expr:
    if kind is Mul and S.Zero in parts:
        return S.Zero
    if kind in (Add, Mul):
        parts = [p for part in parts for p in kind.make_args(part) if p is not kind.identity]
    return kind(*parts, evaluate=False)


def _number(expr: Basic, point: Point) -> Basic:
    """An index, or a condition on indices."""
    if (symbol := as_symbol(expr)) is not None:
        if str(symbol) not in point:
            raise UndecidedError("a case depends on a flag, and not on the indices alone")
        return sympy.Integer(point[str(symbol)])
    if expr.is_Float:
        return sympy.Rational(str(expr))
    return expr.func(*(_number(part, point) for part in expr.args)) if expr.args else expr


def _size(expr: Basic) -> int:
    return sum(1 for _ in preorder_traversal(expr))
