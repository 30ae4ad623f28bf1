"""The range of indices in which a step is meant: where all that it mentions has a value.

A slip can make a formula meaningless almost everywhere, as γ^(t-k) for γ^(k-t) does. So a need is
honoured only if it leaves room, and never shrinks a step to the few cases in which it is true.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from symtd.notes.definitions.clauses import NoteClause, movement, slots
from symtd.statement import terms
from symtd.statement.builder import match
from symtd.statement.integers import FALSE, Conditions, feasible, implies, project, tightened
from symtd.statement.linear import Linear
from symtd.statement.regions import essential
from symtd.statement.terms import HORIZON, ONE, ZERO, Term
from symtd.statement.traversal import (
    bottom_up,
    children,
    names_in,
    own_forms,
    rebuilt,
)

Definitions = Mapping[str, Sequence[NoteClause]]
ESSENTIAL, EXPONENT, INTENDED = range(3)


class Need(NamedTuple):
    urgency: int
    form: Linear
    bases: frozenset[str] = frozenset()  # which cannot be 0 if an exponent may be negative


@dataclass
class IndexRange:
    conditions: Conditions = frozenset()
    unmet: list[Need] = field(default_factory=list)

    def add(self, *forms: Linear) -> None:
        self.conditions = tightened(self.conditions | set(forms))

    def keep(self, variables: Iterable[str]) -> None:
        self.conditions = project(self.conditions, frozenset(variables))

    def implies(self, form: Linear) -> bool:
        return implies(self.conditions, form)

    def allows(self, *forms: Linear) -> bool:
        return feasible(self.conditions | set(forms))

    def is_edge(self, form: Linear) -> bool:
        """Whether the condition removes no more than a margin of fixed width."""
        return implies(self._directions(), Linear(form.terms)) and self.allows(form)

    def leaves_room(self, form: Linear) -> bool:
        directions, direction = self._directions(), Linear(form.terms)
        is_wide = implies(directions, direction) or feasible(directions | {direction - 1})
        return is_wide and self.allows(form)

    def honour(self, needs: Iterable[Need]) -> None:
        for need in sorted(set(needs), key=lambda n: (n.urgency, len(n.form.terms), n.form)):
            if self.implies(need.form):
                continue
            if self.leaves_room(need.form):
                self.add(need.form)
            elif need.urgency < INTENDED:
                self.unmet.append(need)

    def essential(self) -> list[Linear]:
        return list(essential(self.conditions))

    def _directions(self) -> Conditions:
        return frozenset(Linear(form.terms) for form in self.conditions)


class Needs:
    """What terms ask of their free indices, under one set of definitions."""

    def __init__(self, definitions: Definitions) -> None:
        self._definitions = definitions
        self._known: dict[str, list[Need]] = {}

    def of(self, term: Term) -> list[Need]:
        return [
            need for need in dict.fromkeys(self._of(term)) if not implies(frozenset(), need.form)
        ]

    def _of(self, term: Term) -> Iterator[Need]:
        match term:
            case terms.Entry(name) | terms.Scalar(name) if name in self._definitions:
                yield from self._of_symbol(term)
            case terms.Sum(variable, lower, upper, body) | terms.Product(
                variable, lower, upper, body
            ):
                if upper is not None:
                    yield Need(ESSENTIAL, upper - lower + 1)
                for need in self.of(body):
                    end = lower if need.form.coefficient(variable) >= 0 else upper
                    yield need._replace(
                        form=need.form.substitute({variable: end}) if end else FALSE
                    )
            case terms.If(condition, then, otherwise):
                for case, holds in ((then, condition), (otherwise, condition.negated())):
                    for need in self.of(case):
                        # What one case needs must not rule out the other.
                        other = frozenset([holds.negated(), need.form])
                        if not implies(frozenset([holds]), need.form) and _is_wide(other):
                            yield need
            case terms.Power(terms.Index(divisor), _, True):
                yield Need(ESSENTIAL, divisor - 1)
            case terms.Power(base, exponent):
                if exponent.terms:
                    yield Need(EXPONENT, exponent, frozenset(names_in(base)))
                yield from self._of(base)
            case _:
                for child in children(term):
                    yield from self._of(child)

    def _of_symbol(self, symbol: terms.Named) -> Iterator[Need]:
        *special, general = self._definitions[symbol.name]
        indices = own_forms(symbol)
        for clause in special:
            if (found := match(clause.pattern, indices)) and not found[1]:
                return
        if (found := match(general.pattern, indices)) and not found[1]:
            for need in self.of_definition(symbol.name):
                yield need._replace(form=need.form.substitute(found[0]))

    def of_definition(self, name: str) -> list[Need]:
        """In the variables of its last clause."""
        if name not in self._known:
            *special, general = self._definitions[name]
            edges = [gaps[0] for c in special if (gaps := _gaps(c, general)) and len(gaps) == 1]
            self._known[name] = bounds = list(_towards_base(general, edges))
            needs = [*self.of(general.right), *(Need(INTENDED, form) for form in general.domain)]
            needs += [Need(ESSENTIAL, form) for form in _where_a_case_applies(general.right)]
            on_edge = {form for edge in edges for form in (edge - 1, -edge - 1)}
            relaxed = [n._replace(form=n.form + 1) if n.form in on_edge else n for n in needs]
            self._known[name] = bounds + relaxed
        return self._known[name]


def _where_a_case_applies(body: Term) -> list[Linear]:
    """Bounds that all of a definition's cases share, when none of them is "otherwise"."""
    start = frozenset([Linear.variable(HORIZON) - 1])
    paths, pending = [], [(body, start)]
    while pending:
        term, path = pending.pop()
        if isinstance(term, terms.If):
            pending += [
                (term.then, path | {term.condition}),
                (term.otherwise, path | {term.condition.negated()}),
            ]
        elif term != terms.Missing() and feasible(path):
            paths.append(path)
    tested = {form for path in paths for form in path - start}
    return [form for form in tested if all(implies(path, form) for path in paths)]


def _is_wide(conditions: Conditions) -> bool:
    return feasible(frozenset(Linear(form.terms, -1) for form in conditions if form.terms))


def _gaps(special: NoteClause, general: NoteClause) -> list[Linear]:
    """What must be 0 for the general clause's entry to be the special one."""
    fresh = slots(len(general.pattern))
    found = match(special.pattern, fresh)
    values = {next(iter(s.variables)): form for s, form in zip(fresh, general.pattern, strict=True)}
    return list(dict.fromkeys(gap.substitute(values) for gap in found[1])) if found else []


def _towards_base(general: NoteClause, edges: Sequence[Linear]) -> Iterator[Need]:
    """A recurrence has a value on the side of its base from which it gets there."""
    if movement(general) is None:
        return
    reached: dict[tuple[tuple[str, int], ...], Linear] = {}
    for indices in general.self_references():
        if found := match(general.pattern, indices):
            for edge in edges:
                if not (step := edge.substitute(found[0]) - edge).terms and step.constant:
                    form = edge if step.constant < 0 else -edge
                    reached[form.terms] = max(form, reached.get(form.terms, form))
    yield from (Need(ESSENTIAL, form) for form in reached.values())


def with_empty_sums(term: Term, known: Conditions) -> Term:
    """To a lecturer, a sum whose limits are reversed is empty. Say so wherever that can happen."""
    match term:
        case terms.Sum(variable, lower, upper, body) | terms.Product(variable, lower, upper, body):
            index = Linear.variable(variable)
            inside = known | {index - lower, *([upper - index] if upper else [])}
            body = with_empty_sums(body, inside)
            if upper is None:
                return terms.Sum(variable, lower, None, body)
            fold = type(term)(variable, lower, upper, body)
            if implies(known, upper - lower + 1):
                return fold
            return terms.If(upper - lower + 1, fold, ZERO if isinstance(term, terms.Sum) else ONE)
        case terms.If(condition, then, otherwise):
            then = with_empty_sums(then, known | {condition})
            otherwise = with_empty_sums(otherwise, known | {condition.negated()})
            return terms.If(condition, then, otherwise)
    return rebuilt(term, [with_empty_sums(part, known) for part in children(term)])


def without_empty_sums(root: Term) -> Term:
    """As the author wrote it."""

    def plain(term: Term, parts: list[Term]) -> Term:
        is_guard = isinstance(term, terms.If) and parts[1] in (ZERO, ONE)
        is_guard = is_guard and isinstance(parts[0], terms.Sum | terms.Product)
        return parts[0] if is_guard else rebuilt(term, parts)

    return bottom_up(root, plain)


def customary(variables: Iterable[str], first_step: int) -> Iterator[Linear]:
    """Where an index starts when the note does not say."""
    for name in sorted(variables):
        yield Linear.variable(name) - {HORIZON: 1, "n": 1, "t": first_step}.get(name, 0)
