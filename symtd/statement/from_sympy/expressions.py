"""SymPy expressions to terms, by structure alone: SymPy is never asked to simplify."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Literal, NamedTuple

import sympy
from sympy import Basic, Expr, Symbol

from symtd.errors import InputError, UndecidedError
from symtd.statement import terms
from symtd.statement.from_sympy.declarations import SIGN_NAMES, declaration
from symtd.statement.from_sympy.indices import Bindings, exact, pieces, when, when_all, with_indices
from symtd.statement.from_sympy.mdp_expressions import is_about_mdp, read_mdp
from symtd.statement.from_sympy.names import (
    Names,
    as_application,
    as_entry,
    as_symbol,
    name_of,
    uses,
)
from symtd.statement.linear import Linear
from symtd.statement.mdp_vocabulary import point_sort
from symtd.statement.terms import MINUS_ONE, ONE, ZERO, Term, if_zero
from symtd.statement.vocabulary import dot

MAX_EXPONENT = 10_000


class Domain(NamedTuple):
    """The only entries of a sequence that may be read."""

    indices: Sequence[Symbol]
    conditions: Sequence[Basic]
    why: str


@dataclass
class ExpressionReader:
    free: Bindings  # the claim's own indices
    hidden_indices: Mapping[str, tuple[str, ...]]  # for each defined name
    binary: Container[str]
    names: Names
    sum_ranges: Mapping[str, Sequence[Basic]]  # what `given` says of the letters that sums bind
    domains: Mapping[str, Sequence[Domain]]
    bases: dict[Term, Expr] = field(default_factory=dict)  # of powers, as they were written
    unmet: dict[str, None] = field(default_factory=dict)  # ranges in `given` that a sum leaves
    _serial: count[int] = field(default_factory=count)

    def read(self, expr: Basic, bindings: Bindings) -> Term:
        if expr.is_Rational or expr.is_Float:
            return terms.Number(exact(expr))
        if is_about_mdp(expr):
            if application := as_application(expr):
                self._require_unshadowed(application[0], bindings)
            return read_mdp(expr, bindings, self.read, self.fresh)
        if (symbol := as_symbol(expr)) is not None:
            return self._symbol(symbol, bindings)
        if entry := as_entry(expr):
            name, indices = entry
            self._require_unshadowed(name, bindings)
            return with_indices(indices, bindings, lambda *at: self._entry(name, at))
        if isinstance(expr, sympy.Pow) and expr.exp.is_Rational and expr.exp.q == 2:
            root = terms.Elementary("sqrt", self.read(expr.base, bindings))
            self.bases[root] = sympy.sqrt(expr.base)
            return root if expr.exp.p == 1 else terms.Power(root, Linear((), expr.exp.p))
        if isinstance(expr, sympy.log | sympy.exp) and len(expr.args) == 1:
            kind: Literal["log", "exp"] = "log" if isinstance(expr, sympy.log) else "exp"
            return terms.Elementary(kind, self.read(expr.args[0], bindings))
        if isinstance(expr, sympy.Pow):
            return with_indices([expr.exp], bindings, lambda e: self._power(expr, e, bindings))
        if isinstance(expr, sympy.Sum | sympy.Product):
            return self._fold(expr, expr.limits, bindings)
        if isinstance(expr, sympy.Piecewise):
            return self._piecewise(expr, bindings)
        if isinstance(expr, sympy.KroneckerDelta) and len(expr.args) == 2:
            return with_indices(expr.args, bindings, lambda i, j: if_zero(i - j, ONE, ZERO))
        if isinstance(expr, sympy.Min | sympy.Max) and self._is_integer(expr, bindings):
            return with_indices([expr], bindings, terms.Index)
        if not expr.args:
            raise InputError(f"{expr} is not a rational number")
        return self._operation(expr, bindings)

    def fresh(self, symbol: Symbol) -> str:
        return f"{symbol.name}#{next(self._serial)}"

    def _operation(self, expr: Basic, bindings: Bindings) -> Term:
        if not isinstance(expr, sympy.Add | sympy.Mul | sympy.Min | sympy.Max | sympy.Abs | dot):
            raise UndecidedError(
                f"{type(expr).__name__} in {expr} is outside the algebra of sums and products"
            )
        parts = tuple(self.read(part, bindings) for part in expr.args)
        if expr.is_Add or expr.is_Mul:
            return terms.Add(parts) if expr.is_Add else terms.Mul(parts)
        if isinstance(expr, dot):
            return terms.Dot(*parts)
        if isinstance(expr, sympy.Abs):
            parts += (terms.Mul((MINUS_ONE, *parts)),)
        return terms.Extremum("min" if isinstance(expr, sympy.Min) else "max", parts)

    def _entry(self, name: str, at: tuple[Linear, ...]) -> Term:
        term: Term = terms.Entry(name, at)
        for indices, conditions, why in self.domains.get(name, ()):
            bindings = {**self.free, **dict(zip(indices, at, strict=True))}
            term = when_all(conditions, bindings, term, terms.Missing(why))
        return term

    def _symbol(self, symbol: Symbol, bindings: Bindings) -> Term:
        name = name_of(symbol)
        if symbol in bindings:
            return terms.Index(bindings[symbol])
        self._require_unshadowed(name, bindings)
        return terms.Scalar(name)

    def _require_unshadowed(self, name: str, bindings: Bindings) -> None:
        for symbol, meaning in bindings.items() if self.hidden_indices.get(name) else ():
            if name_of(symbol) in self.hidden_indices[name] and meaning != self.free.get(symbol):
                raise InputError(
                    f"{name} depends on the claim's {symbol}, but is used where {symbol} means "
                    f"another index. Make {symbol} an index of {name}, or use another letter"
                )

    def _power(self, expr: Basic, exponent: Linear, bindings: Bindings) -> Term:
        parts = [exponent.constant, *(c for _, c in exponent.terms)]
        if max(map(abs, parts)) > MAX_EXPONENT:
            raise InputError(f"the exponent in {expr} is past the limit of {MAX_EXPONENT}")
        base = self.read(expr.base, bindings)
        self.bases[base] = expr.base
        return terms.Power(base, exponent)

    def _is_integer(self, expr: Basic, bindings: Bindings) -> bool:
        if expr.is_Add or expr.is_Mul or isinstance(expr, sympy.Min | sympy.Max):
            return all(self._is_integer(part, bindings) for part in expr.args)
        return expr.is_Integer or (as_symbol(expr) in bindings and not point_sort(expr))

    def _piecewise(self, expr: Basic, bindings: Bindings) -> Term:
        term: Term = terms.Missing()
        for position, (value, condition) in reversed(list(enumerate(expr.args))):
            then = self.read(value, bindings)
            if all(use.expr in bindings and not point_sort(use.expr) for use in uses(condition)):
                term = when(condition, bindings, then, term)
                continue
            flag, is_set = self._flag_test(condition)
            if any(_as_test(case.cond) == (flag, not is_set) for case in expr.args[:position]):
                term = then  # an earlier case took the flag's other value
            else:
                holds = self.read(flag, bindings)
                holds = holds if is_set else _complement(holds)
                term = terms.Add((terms.Mul((holds, then)), terms.Mul((_complement(holds), term))))
        return term

    def _flag_test(self, condition: Basic) -> tuple[Basic, bool]:
        if test := _as_test(condition):
            name, _ = as_entry(test[0]) or (str(test[0]), ())
            if name in self.binary:
                return test
        raise UndecidedError(f"cases may depend on indices and flags only, not on {condition}")

    def _fold(self, expr: Basic, limits: Sequence[Sequence[Basic]], bindings: Bindings) -> Term:
        if not limits:
            return self.read(expr.function, bindings)
        *inner, (variable, *ends) = limits
        symbol = as_symbol(variable)
        if symbol is None or len(ends) != 2:
            raise InputError(f"{expr} needs an index with a lower and an upper limit")
        name = self.fresh(symbol)
        inside = {**bindings, symbol: Linear.variable(name)}
        body = self._fold(expr, inner, inside)

        def folded(lower: Linear, upper: Linear | None = None) -> Term:
            kept = self._within_range(expr, symbol, inside, body, lower, upper)
            if isinstance(expr, sympy.Product) and upper is not None:
                return terms.Product(name, lower, upper, kept)
            return terms.Sum(name, lower, upper, kept)

        infinite = isinstance(expr, sympy.Sum) and ends[1] is sympy.oo
        return with_indices(ends[:1] if infinite else ends, bindings, folded)

    def _within_range(
        self,
        expr: Basic,
        symbol: Symbol,
        bindings: Bindings,
        body: Term,
        lower: Linear,
        upper: Linear | None,
    ) -> Term:
        """SymPy trusts a declaration and drops terms, so the limits must keep to it."""
        index = bindings[symbol]
        limits = frozenset([index - lower, *([] if upper is None else [upper - index])])

        def leaves(conditions: Sequence[Basic]) -> bool:
            return bool(conditions and pieces(when_all(conditions, bindings, ZERO, ONE), limits))

        for stated in self.sum_ranges.get(name_of(symbol), ()):
            if all(use.expr in bindings for use in uses(stated)) and leaves([stated]):
                self.unmet[f"{stated}, which {expr} does not keep to"] = None
        if not leaves(declared := self.names.declared_range(symbol, expr)):
            return body
        what = SIGN_NAMES.get(declaration(symbol).sign) or " and ".join(map(str, declared))
        why = f"{symbol} is declared {what}, but its sum or product leaves that range"
        if when_all(declared, {**bindings, symbol: lower}, ONE, ZERO) is ZERO:
            raise InputError(f"{why}: {expr}. Let the limits alone say where {symbol} runs")
        return when_all(declared, bindings, body, terms.Missing(why))


def _as_test(condition: Basic) -> tuple[Basic, bool] | None:
    """What is compared with 0 or 1, and whether the comparison holds at 1."""
    if isinstance(condition, sympy.Eq | sympy.Ne) and condition.rhs in (0, 1):
        return condition.lhs, isinstance(condition, sympy.Eq) == (condition.rhs == 1)
    return None


def _complement(flag: Term) -> Term:
    return terms.difference(ONE, flag)
