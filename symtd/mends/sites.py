"""The places where a draft can be edited, and the symbols that an edit may bring in."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from symtd.mends.changes import Change, Path, Side
from symtd.statement import terms
from symtd.statement.claims import Statement
from symtd.statement.linear import Linear, written
from symtd.statement.terms import HORIZON, Term
from symtd.statement.traversal import (
    children,
    free_variables,
    names_in,
    own_forms,
    substitute,
    subterms,
)

MAX_SITES = 600
MAX_DEPTH = 60

Fold = terms.Sum | terms.Product
Function = terms.Apply | terms.Quantity
Scope = tuple[str, ...]  # index variables, the innermost first


class Site(NamedTuple):
    clause: int | None
    side: Side
    path: Path
    term: Term
    parent: Term | None
    scope: Scope
    points: tuple[terms.Point, ...] = ()  # the states and actions that are bound here

    def becomes(self, new: Term) -> Change:
        return Change(self.clause, self.side, self.path, self.term, new)

    def holds(self, inner: Site) -> bool:
        above = inner.path[:-1][: len(self.path)] if inner.path else None
        return (self.clause, self.side, self.path) == (inner.clause, inner.side, above)

    @property
    def is_pattern(self) -> bool:
        return self.clause is not None and self.side == "left"

    @property
    def is_summand(self) -> bool:
        """Whether it is a whole product: a side, a term of a sum, the body of a fold."""
        return self.is_value and not isinstance(self.parent, terms.Mul)

    @property
    def is_value(self) -> bool:
        """Not what a clause defines, nor the argument of a function or of a condition."""
        known = isinstance(self.parent, terms.Expectation) and self.path[-1] > 0
        return not (self.is_pattern or known or isinstance(self.parent, Function))


class Inventory:
    """Sites come in the order in which to suspect them: the claim, then the nearest definitions."""

    def __init__(self, statement: Statement, new_entries: bool = True) -> None:
        self.draft = draft = statement.draft
        self.timed = HORIZON in statement.indices
        self.sites = list(islice(_sites(statement), MAX_SITES))
        found = [site.term for site in self.sites if not site.is_pattern]
        self.named = list(dict.fromkeys(t for t in found if isinstance(t, terms.Named)))
        self.functions = list(dict.fromkeys(t for t in found if isinstance(t, Function)))
        self.visits = list(dict.fromkeys(t for t in found if isinstance(t, terms.Visit)))
        self.policies = sorted({getattr(term, "policy", "") for term in found} - {""})
        free = (s.term for s in self.sites if s.clause is None and s.term not in s.points)
        self.points = list(dict.fromkeys(t for t in free if isinstance(t, terms.Point)))
        self.scalars = [
            term
            for term in self.named
            if isinstance(term, terms.Scalar) and term.name not in draft.vectors
        ]
        self.zeros = [clause.left for clause in draft.clauses if clause.right == terms.ZERO]
        self.arities = {term.name: len(own_forms(term)) for term in self.named}
        self.indices_at = cache(self._indices_at)
        self.entries_at = cache(self._entries_at if new_entries else lambda *_: [])

    def _indices_at(self, clause: int | None, scope: Scope) -> list[Linear]:
        """What the equation has as an index or exponent, also at the end of each range."""
        found = [site.term for site in self.sites if site.clause == clause]
        forms = [f for term in found if not isinstance(term, terms.If) for f in own_forms(term)]
        for fold in found:
            if isinstance(fold, Fold) and fold.upper is not None:
                inside = [form for part in subterms(fold.body) for form in own_forms(part)]
                ends = [{fold.variable: fold.upper + step} for step in (0, 1)]
                forms += [form.substitute(end) for form in inside for end in ends]
        forms += map(Linear.variable, scope)
        return [form for form in dict.fromkeys(forms) if form.terms and form.variables <= {*scope}]

    def _entries_at(
        self, clause: int | None, scope: Scope, points: tuple[terms.Point, ...]
    ) -> list[Term]:
        forms = [form for form in self.indices_at(clause, scope) if _is_time(form)]
        forms += [Linear.variable(name) + 1 for name in scope[:1]]
        forms += [Linear.of({scope[0]: 1, name: 1}) for name in scope[1:] if name != HORIZON]
        entries: list[Term] = [
            e for e in self.named if all(f.variables <= {*scope} for f in own_forms(e))
        ]
        sequences = [name for name, arity in self.arities.items() if arity == 1]
        entries += [terms.Entry(name, (form,)) for form in forms for name in sequences]
        rewards = [visit for visit in self.visits if visit.sort == "reward"]
        for value in (*self.functions, *rewards):
            if {p for p in subterms(value) if isinstance(p, terms.Point)} <= {
                *points,
                *self.points,
            }:
                letters = free_variables(value)
                moved = [substitute(value, dict.fromkeys(letters, form)) for form in forms]
                entries += [value, *moved] if letters <= {*scope} else moved
        return [entry for entry in dict.fromkeys(entries) if entry not in self.scalars + self.zeros]


def _is_time(form: Linear) -> bool:
    """A difference such as T - t counts steps."""
    return all(coefficient > 0 for _, coefficient in form.terms)


def _sites(statement: Statement) -> Iterator[Site]:
    draft = statement.draft
    free = tuple(reversed(statement.indices))
    yield from _below(Site(None, "right", (), draft.right, None, free))
    yield from _below(Site(None, "left", (), draft.left, None, free))
    names = [
        *dict.fromkeys(n for side in (draft.right, draft.left) for n in sorted(names_in(side)))
    ]
    for name in names:
        for position, clause in enumerate(draft.clauses):
            if clause.left.name == name:
                names += sorted(clause.mentions - {*names})
                outer = clause.hidden | ({HORIZON} & {*free})
                scope = (*sorted(clause.parameters), *sorted(outer))
                points = tuple(p for p in clause.arguments if isinstance(p, terms.Point))
                yield from _below(Site(position, "right", (), clause.right, None, scope, points))
                yield Site(position, "left", (), clause.left, None, scope)


def _below(site: Site) -> Iterator[Site]:
    yield site
    term = site.term
    scope = site.scope
    if isinstance(term, Fold):  # an outer index with the same letter cannot be written inside
        scope = (
            term.variable,
            *(name for name in scope if written(name) != written(term.variable)),
        )
    points = (term.variable, *site.points) if isinstance(term, terms.SumOver) else site.points
    for position, part in enumerate(children(term) if len(site.path) < MAX_DEPTH else ()):
        path = (*site.path, position)
        yield from _below(Site(site.clause, site.side, path, part, term, scope, points))
