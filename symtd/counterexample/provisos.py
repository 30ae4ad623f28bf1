"""What a verdict must add to be true: where its sums converge, and how far it reached."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fractions import Fraction
from math import inf

from symtd.errors import Phrase, UndecidedError
from symtd.expansion import Expansion
from symtd.expansion.instances import describe
from symtd.statement import terms
from symtd.statement.claims import Restriction, Statement
from symtd.statement.convergence import Convergence
from symtd.statement.linear import Linear
from symtd.statement.terms import HORIZON, ONE, Term, difference
from symtd.statement.traversal import free_variables, subterms

_NEAR_ZERO = terms.Number(Fraction(1, 8))


def require_content(statement: Statement, series: Convergence | None) -> None:
    """What holds only because nothing is admitted is not worth calling true."""
    relied_on = statement.has_equations or (statement.settles and statement.restrictions)
    denominators = list(_denominators(statement))
    may_vanish = denominators and (statement.restrictions or _is_pinned(statement))
    if not (relied_on or may_vanish or series):
        return
    from symtd.counterexample.enforcement import is_checkable
    from symtd.counterexample.finding import admits_values

    if (relied_on or may_vanish) and not admits_values(statement, denominators):
        if denominators and admits_values(statement):
            raise UndecidedError("`given` seems to make a denominator 0")
        if relied_on:
            raise UndecidedError("no values were found that satisfy all of `given`")
    if series is None:
        return
    # A condition such as x[k] >= 2**k holds on any window, and of no bounded sequence.
    endless = () if statement.is_about_mdp or not series.reads_sequences else statement.restrictions
    may_grow = not all(is_checkable(each, statement) for each in endless)
    if not may_grow and admits_values(statement, list(_restrictions(series))):
        return
    raise UndecidedError(
        "the sides agree assuming ", converges(series), ", but `given` seems to rule that out"
    )


def converges(series: Convergence) -> Phrase:
    """A condition that is enough, or where none is known, what it is likely to take."""
    limits = [
        *(Phrase("0 <= ", _flat(discount), " < 1") for discount in series.discounts),
        *(Phrase("|", _flat(ratio), "| < 1") for ratio in series.ratios),
        *(Phrase("a small enough ", terms.Scalar(name)) for name in series.small),
        *["bounded sequences"] * series.reads_sequences,
    ]
    if limits and series.is_enough:
        return Phrase(joined(limits, " and "), ", so that the sums converge")
    needs = Phrase(", which may take ", joined(limits, " and ")) if limits else ""
    return Phrase("that the sums, multiplied out, converge absolutely", needs)


def reach(statement: Statement, expansion: Expansion) -> Phrase:
    last = describe({HORIZON: expansion.horizons[-1]})
    limits = [Phrase(" up to ", last)] if HORIZON in statement.indices else []
    if windows := [
        Phrase(Linear.variable(name), f" from {low} to {high}")
        for name, (low, high) in expansion.windows.items()
    ]:
        some = "a sample of " * expansion.sampled
        growing = "a window that grows to " * bool(limits)
        limits.append(Phrase(" for ", some, growing, joined(windows, " and ")))
    if expansion.order < inf:
        limits.append(Phrase(f" as power series up to order {int(expansion.order)}"))
    stopped = Phrase(" (", expansion.stopped, ")") if expansion.stopped else ""
    return Phrase("both sides expand alike", joined(limits, ","), stopped)


def joined(parts: Iterable[object], between: str) -> Phrase:
    return Phrase(*[item for part in parts for item in (between, part)][1:])


def _flat(term: Term) -> object:
    if isinstance(term, terms.Mul):
        return joined(map(_flat, term.factors), "*")
    return str(term.value) if isinstance(term, terms.Number) else term


def _is_pinned(statement: Statement) -> bool:
    """Whether the bounds may leave some name a single value."""
    return any(
        len(bounds) > 1 or name in statement.binary or bounds[0][0] == "=="
        for name, bounds in statement.bounds.items()
    )


def _denominators(statement: Statement) -> Iterator[Restriction]:
    """Those that plain fractions can be put into."""
    for power in subterms(*statement.roots):
        if isinstance(power, terms.Power) and power.can_divide:
            inside = subterms(power.base)
            is_plain = not any(isinstance(part, terms.Elementary) for part in inside)
            if is_plain and free_variables(power.base) <= {*statement.indices}:
                yield Restriction(power.base, "!=")


def _restrictions(series: Convergence) -> Iterator[Restriction]:
    for discount in series.discounts:
        yield Restriction(discount, ">=")
    small = [(terms.Scalar(name), _NEAR_ZERO) for name in series.small]
    for term, limit in [*((ratio, ONE) for ratio in (*series.ratios, *series.discounts)), *small]:
        yield Restriction(difference(term, limit), "<")
        yield Restriction(terms.Add((term, limit)), ">")
