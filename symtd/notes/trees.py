"""Walking and rebuilding the terms that a note's formulas are read into."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction

from symtd.statement import terms
from symtd.statement.linear import Linear
from symtd.statement.terms import Term
from symtd.statement.traversal import children, own_forms, rebuilt, subterms


def add(parts: Sequence[Term]) -> Term:
    return parts[0] if len(parts) == 1 else terms.Add(tuple(parts))


def multiply(parts: Sequence[Term]) -> Term:
    if not parts:
        return terms.Number(Fraction(1))
    return parts[0] if len(parts) == 1 else terms.Mul(tuple(parts))


def rebuild(term: Term, index: Callable[[Linear], Linear]) -> Term:
    """The same term, with `index` applied to each linear form in reading order."""

    if isinstance(term, terms.Power):  # the base is read before the exponent
        return rebuilt(term, [rebuild(term.base, index)], [index(term.exponent)])
    forms = list(map(index, own_forms(term)))
    return rebuilt(term, [rebuild(part, index) for part in children(term)], forms)


def forms(term: Term) -> list[Linear]:
    found: list[Linear] = []

    def note(form: Linear) -> Linear:
        found.append(form)
        return form

    rebuild(term, note)
    return found


def variables(*roots: Term) -> set[str]:
    """With the bound ones, whose names have a `#`."""
    return {name for term in subterms(*roots) for form in own_forms(term) for name, _ in form.terms}


def free_variables(*roots: Term) -> set[str]:
    return {name for name in variables(*roots) if "#" not in name}


def symbols(*roots: Term) -> Iterator[terms.Named]:
    return (term for term in subterms(*roots) if isinstance(term, terms.Named))


def occurrences(term: Term) -> Iterator[terms.Named]:
    """Like `symbols`, but with a shared one each time that it occurs."""
    if isinstance(term, terms.Named):
        yield term
    for child in children(term):
        yield from occurrences(child)


def size(term: Term, known: dict[int, int] | None = None) -> int:
    """The number of its parts, with a shared one counted each time that it occurs."""
    known = {} if known is None else known
    if id(term) not in known:
        known[id(term)] = 1 + sum(size(child, known) for child in children(term))
    return known[id(term)]


def has_fold(*roots: Term) -> bool:
    return any(isinstance(term, terms.Sum | terms.Product) for term in subterms(*roots))


def has_cases(*roots: Term) -> bool:
    return any(isinstance(term, terms.If) for term in subterms(*roots))


def is_infinite(*roots: Term) -> bool:
    return any(isinstance(t, terms.Sum) and t.upper is None for t in subterms(*roots))
