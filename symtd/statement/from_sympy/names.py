"""Which names a statement uses, and for what."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator, Sequence
from enum import IntEnum, auto
from typing import NamedTuple

from sympy import (
    Basic,
    Dummy,
    Expr,
    Idx,
    Indexed,
    IndexedBase,
    KroneckerDelta,
    Pow,
    Product,
    Rel,
    S,
    Sum,
    Symbol,
    Tuple,
    srepr,
)
from sympy.core.function import AppliedUndef
from sympy.functions.elementary.piecewise import ExprCondPair

from symtd.errors import InputError
from symtd.statement.from_sympy.declarations import declaration
from symtd.statement.linear import written
from symtd.statement.mdp_vocabulary import Total, point_sort
from symtd.statement.terms import HORIZON, PointSort
from symtd.statement.vocabulary import Vector, VectorSequence

MAX_NESTING = 100
MAX_PARTS = 200_000
MAX_DIGITS = 4_000  # Python refuses to print an integer that is much longer
_TOO_LONG = 10**MAX_DIGITS
_MOST_WALKED = 1 << 12
_WALKED: dict[int, tuple[Basic, tuple[Occurrence, ...]]] = {}  # holding a root keeps its id unique


def as_entry(expr: Basic) -> tuple[str, tuple[Expr, ...]] | None:
    """The name and indices of `v[t]` or `v(t)`."""
    found = _name_and_arguments(expr)
    return found if found and (point_sort(expr) or not any(map(point_sort, found[1]))) else None


def as_application(expr: Basic) -> tuple[str, tuple[Expr, ...]] | None:
    """The name and arguments of `V(s)` or `Q[S[t], a]`: an arbitrary function on an MDP."""
    return None if as_entry(expr) else _name_and_arguments(expr)


def _name_and_arguments(expr: Basic) -> tuple[str, tuple[Expr, ...]] | None:
    if isinstance(expr, Indexed):
        return expr.args[0].name, expr.args[1:]
    if isinstance(expr, AppliedUndef):
        return expr.func.__name__, expr.args
    return None


def name_of(symbol: Symbol) -> str:
    return f"_{symbol.name}" if isinstance(symbol, Dummy) else symbol.name


def as_symbol(expr: Basic) -> Symbol | None:
    if isinstance(expr, Idx):
        expr = expr.label
    return expr if isinstance(expr, Symbol) else None


class Placement(IntEnum):
    """Where a symbol stands, from the least to the most evidence that it is an integer."""

    VALUE = auto()
    EXPONENT = auto()  # or a comparison
    ARGUMENT = auto()  # alone between brackets, as in G[t] or G(lam)
    INDEX = auto()  # in an index such as t + 1
    LIMIT = auto()  # of a sum or a product


class Occurrence(NamedTuple):
    """One occurrence of a symbol or an entry."""

    expr: Basic
    name: str
    bound: bool
    place: Placement
    idx: Idx | None = None  # what a symbol was wrapped in

    @property
    def as_index(self) -> bool:
        return self.place >= Placement.ARGUMENT


def uses(root: Basic) -> Iterator[Occurrence]:
    """Each symbol and entry in it. The lines of a proof ask again and again about the same ones."""
    if (known := _WALKED.get(id(root))) is None:
        if len(_WALKED) >= _MOST_WALKED:
            _WALKED.clear()
        known = _WALKED[id(root)] = root, tuple(_walk(root))
    return iter(known[1])


def _walk(root: Basic) -> Iterator[Occurrence]:
    """Without recursion or hashing, so that it can refuse what would exhaust either."""
    bound: frozenset[Symbol | None] = frozenset()
    pending = [(root, bound, Placement.VALUE, 0)]
    for _ in range(MAX_PARTS):
        if not pending:
            return
        expr, bound, place, depth = pending.pop()
        depth += 1
        if depth > MAX_NESTING:
            raise InputError(f"the expression is nested more than {MAX_NESTING} deep")
        if expr.is_Add or expr.is_Mul:
            pending += [(part, bound, place, depth) for part in expr.args]
        elif (symbol := as_symbol(expr)) is not None:
            idx = expr if isinstance(expr, Idx) else None
            yield Occurrence(symbol, name_of(symbol), symbol in bound, place, idx)
        elif entry := as_entry(expr):
            yield Occurrence(expr, entry[0], False, place)
            pending += [
                (i, bound, Placement.ARGUMENT if i.is_Atom else Placement.INDEX, depth)
                for i in entry[1]
            ]
        elif application := as_application(expr):
            yield Occurrence(expr, application[0], False, place)
            pending += [
                (i, bound, Placement.VALUE if point_sort(i) else Placement.INDEX, depth)
                for i in application[1]
            ]
        elif isinstance(expr, Total):
            bound |= {expr.operands[0]}
            pending += [(part, bound, place, depth) for part in expr.operands]
        elif expr.is_Rational and max(abs(expr.p), expr.q) >= _TOO_LONG:
            raise InputError(f"a number is past the limit of {MAX_DIGITS:,} digits")
        elif isinstance(expr, IndexedBase):
            raise InputError(f"{expr} is a sequence and needs an index, as in {expr}[t]")
        elif isinstance(expr, Sum | Product):
            for variable, *limits in reversed(expr.limits):
                pending += [(limit, bound, Placement.LIMIT, depth) for limit in limits]
                bound |= {as_symbol(variable)}
                pending.append((variable, bound, Placement.LIMIT, depth))
                depth += 1
            pending.append((expr.function, bound, place, depth - 1))
        else:
            values = 0 if isinstance(expr, KroneckerDelta) else len(expr.args)
            values = 1 if isinstance(expr, Pow | ExprCondPair) else values
            pending += [
                (part, bound, place if position < values else max(place, Placement.EXPONENT), depth)
                for position, part in enumerate(expr.args)
            ]
    raise InputError(f"the expression has more than {MAX_PARTS} parts")


def free_names(*exprs: Basic) -> set[str]:
    return {use.name for expr in exprs for use in uses(expr) if not use.bound}


class Names:
    """Every name in a statement. One name has one meaning."""

    def __init__(self, equations: Sequence[Basic], conditions: Sequence[Basic]) -> None:
        self.objects: dict[str, Basic] = {}  # a Symbol, IndexedBase or Function
        self.arities: dict[str, int] = {}
        self.sorts: dict[str, tuple[PointSort | None, ...]] = {}
        self._spellings: dict[str, Basic] = {}
        self.summed: set[str] = set()  # the letters that some sum or product binds
        self._wrappers: dict[Symbol, Idx] = {}
        places: dict[Symbol, set[Placement]] = {}
        for position, expr in enumerate([*equations, *conditions]):
            least = Placement.VALUE if position < len(equations) else Placement.EXPONENT
            for use in self._learn(expr):
                places.setdefault(use.expr, set()).add(max(use.place, least))
        for idx in list(self._wrappers.values()):
            for use in self._learn(Tuple(*idx.args)):
                places.setdefault(use.expr, set()).add(Placement.LIMIT)
        self.integers = {symbol for symbol, found in places.items() if _is_index(symbol, found)}
        self.inferred = {  # indices that only the brackets around them make integers
            symbol: places[symbol]
            for symbol in self.integers
            if not (symbol.is_integer or symbol.name == HORIZON)
            and Placement.LIMIT not in places[symbol]
        }

    def declared_range(self, letter: str | Symbol, subject: object = None) -> list[Basic]:
        """What an index's declaration says. In a `subject`, it must say no more than a range."""
        symbol = self.objects[letter] if isinstance(letter, str) else letter
        said = declaration(symbol)
        if said.rest and subject is not None:
            raise InputError(
                f"{symbol} is declared {said.rest}, but in {subject} it can only run over a range "
                "of integers"
            )
        ends = [(said.sign, S.Zero)] if said.sign and not point_sort(symbol) else []
        if idx := self._wrappers.get(symbol):
            ends += [(">=", idx.lower), ("<=", idx.upper)]
        return [Rel(symbol, end, sign, evaluate=False) for sign, end in ends if not end.is_infinite]

    def _learn(self, expr: Basic) -> Iterator[Occurrence]:
        """Yields the occurrences of symbols."""
        for use in uses(expr):
            if not use.expr.is_commutative:
                raise InputError(f"{use.name} does not commute: use Vector and dot instead")
            if use.as_index and (sort := point_sort(use.expr)):
                raise InputError(f"{use.expr} is used as a time, but its sort is {sort}")
            if not isinstance(use.expr, Symbol):
                self._learn_entry(use)
                continue
            if not (use.bound and isinstance(use.expr, Dummy)):
                self._claim(use.name, use.expr)
            if use.bound:
                self.summed.add(use.name)
            ranged = use.idx is not None and use.idx.lower is not None
            if ranged and self._wrappers.setdefault(use.expr, use.idx) != use.idx:
                raise InputError(f"two Idx with different ranges both print as {use.name}")
            yield use

    def _learn_entry(self, use: Occurrence) -> None:
        if use.as_index:
            raise InputError(
                f"{use.expr} is used as an index or a limit. Index by time alone: "
                "write v[t] for the value of the state visited at step t"
            )
        indexed = isinstance(use.expr, Indexed)
        self._claim(use.name, use.expr.base if indexed else use.expr.func)
        sorts = tuple(map(point_sort, use.expr.indices if indexed else use.expr.args))
        arity = len(sorts)
        if self.arities.setdefault(use.name, arity) != arity:
            counts = sorted([arity, self.arities[use.name]])
            raise InputError(f"{use.name} is used with {counts[0]} and {counts[1]} indices")
        if not point_sort(use.expr) and self.sorts.setdefault(use.name, sorts) != sorts:
            wanted = ", ".join(sort or "time" for sort in self.sorts[use.name])
            raise InputError(
                f"{use.expr} mixes up its arguments: elsewhere {use.name} takes ({wanted})"
            )

    def variable(self, name: str) -> Symbol:
        known = self.objects.get(written(name))
        return known if known in self.integers else Symbol(written(name), integer=True)

    def named(self, name: str, indices: Sequence[Expr | int] = ()) -> Expr:
        """The user's own object for a scalar, an index or an entry."""
        known = self.objects[name]
        if isinstance(known, Symbol):
            return known
        indices = indices[: self.arities[name]]  # without the hidden ones
        return known[tuple(indices)] if isinstance(known, IndexedBase) else known(*indices)

    def _claim(self, name: str, meaning: Basic) -> None:
        if self.objects.get(name) is meaning:
            return
        if "#" in name or "[" in name:
            raise InputError(f"the name {name!r} has a '#' or a '[' in it: rename it")
        earlier = self._spellings.setdefault(_spelling(name), meaning)
        if earlier != meaning:
            raise InputError(
                f"two different symbols both print as {name}: {srepr(earlier)} and "
                f"{srepr(meaning)}. Create it once and reuse it, or rename one"
            )
        said = declaration(meaning)
        is_number = not (point_sort(meaning) or isinstance(meaning, Vector | VectorSequence))
        if not is_number and (said.sign or said.whole or said.rest):
            raise InputError(f"{name} is declared with an assumption, but it is not just a number")
        self.objects[name] = meaning


def _is_index(symbol: Symbol, places: set[Placement]) -> bool:
    if point_sort(symbol):
        return False
    if symbol.is_integer is False and max(places) >= Placement.ARGUMENT:
        raise InputError(f"{symbol} is used as an index, but is declared not to be an integer")
    if symbol.is_integer or max(places) >= Placement.INDEX:
        return True
    if symbol.name == HORIZON and Placement.ARGUMENT in places:
        return True
    likely = Placement.ARGUMENT in places or symbol.name == HORIZON
    if likely and Placement.VALUE in places:
        raise index_or_number(symbol)
    return likely


def index_or_number(symbol: Symbol) -> InputError:
    return InputError(
        f"{symbol} could be an index or a real number. If it is a whole number, declare it with "
        "integer=True; if not, keep it out of the brackets of a sequence and do not call it T"
    )


def _spelling(name: str) -> str:
    """One spelling for `lambda`, `lamda` and `λ`."""
    if len(name) == 1 and "α" <= name <= "ω":
        name = unicodedata.name(name).split()[-1].lower()
    return "lambda" if name == "lamda" else name
