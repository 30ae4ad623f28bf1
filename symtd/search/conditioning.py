"""Separates a gap into what is known before a state is reached, and what follows from it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from symtd.kernel.points import (
    arguments,
    free_points,
    fresh_points,
    function,
    opened,
    point,
    points_in,
    total,
    with_points,
)
from symtd.kernel.polynomial import ZERO, Atom, Kind, Monomial, Polynomial, within
from symtd.search.alignment import prospects, state_of
from symtd.search.moves import holds

ANY_STATE = point("?state", "state")  # what hypotheses are about


@dataclass
class Branch:
    """`context` times `future` at `state`, added up over the points in `summed`."""

    state: Atom
    summed: tuple[Atom, ...]
    context: Polynomial
    future: Polynomial  # of `ANY_STATE`


def branches(gap: Polynomial) -> list[Branch]:
    """One for each context of an expectation, with all the terms that have that context."""
    starts = {state_of(each.atom) for each in prospects(gap) if each.atom.kind is Kind.MEAN}
    found: dict[str, Branch] = {}
    for monomial, coefficient in sorted(gap.terms.items()):
        for branch in _branches(monomial, starts):
            marked = branch.context * function("arbitrary", "#future", branch.state)
            key = total(branch.summed, marked).spelling
            future = branch.future.scaled(coefficient)
            branch.future = ZERO
            found.setdefault(key, branch).future += future
    return [branch for branch in found.values() if holds(Kind.MEAN, branch.future)]


def _branches(monomial: Monomial, starts: set[Atom]) -> Iterator[Branch]:
    """A term with no expectation may belong with those at any of its states."""
    whole = Polynomial.of(monomial)
    means = [each for each in prospects(whole) if each.atom.kind is Kind.MEAN]
    for atom, _ in monomial:
        if atom.kind is not Kind.OVER or (means and means[0].under != atom):
            continue
        variables, body = opened(atom, (a for b in whole.atoms for a in within(b)))
        rest = Polynomial.of(
            tuple((a, n - (a == atom)) for a, n in monomial if (a, n) != (atom, 1))
        )
        states = [state_of(each.atom) for each in prospects(body) if each.atom.kind is Kind.MEAN]
        for state in states[:1] or (v for v in variables if v.shape == "state"):
            if state in variables:
                yield from _split(rest * body, state, variables)
        yield from () if means else _indicated(rest * body, variables)
    yield from () if means else _indicated(whole, [])
    if not means or state_of(means[0].atom) in points_in(whole):
        for state in [state_of(means[0].atom)] if means else sorted(starts):
            yield from _split(whole, state, [])


def _indicated(term: Polynomial, variables: list[Atom]) -> Iterator[Branch]:
    """The chance of reaching one given state is a sum over all of them, with an indicator."""
    for given in {state for atom in term.atoms for state in _drawn(atom)} - set(variables):
        (state,) = fresh_points(["state"], [*variables, *points_in(term)])
        spread = _moved(term, given, state) * function("equal", "", state, given)
        yield from _split(spread, state, [*variables, state])


def _drawn(atom: Atom) -> list[Atom]:
    return [*arguments(atom, "joint")[:1], *arguments(atom, "start")]


def _split(term: Polynomial, state: Atom, variables: list[Atom]) -> Iterator[Branch]:
    (monomial,) = term.terms
    links = [atom for atom in term.atoms if state in variables and state in _drawn(atom)]
    context = set(links[:1])
    context |= {
        a for a in term.atoms if free_points(a) and free_points(a).isdisjoint([state, *variables])
    }
    past = {ANY_STATE}.union(*map(free_points, links[:1])) - {state}
    past = {known for known in past if known in variables or known == ANY_STATE}
    while more := {atom for atom in term.atoms if not past.isdisjoint(free_points(atom))} - context:
        context |= more
        past |= {p for atom in more for p in free_points(atom) if p in variables and p != state}
    later = [variable for variable in variables if variable not in past and variable != state]
    before = Polynomial.of(tuple(item for item in monomial if item[0] in context))
    future = total(later, Polynomial.of(tuple(item for item in monomial if item[0] not in context)))
    summed = tuple(variable for variable in variables if variable not in later)
    yield Branch(state, summed, before, _moved(future, state, ANY_STATE))


def _moved(term: Polynomial, state: Atom, other: Atom) -> Polynomial:
    """Inside an expectation the same state is a constant, as in an indicator, and stays."""

    def change(atom: Atom) -> Polynomial:
        if atom.kind is Kind.MEAN:
            known = (with_points(part, {state: other}) for part in atom.parts[1:])
            parts = (atom.parts[0], *known)
        elif atom.kind is Kind.SLOPE:
            parts = (atom.parts[0].map(change),)
        else:
            return with_points(Polynomial.of(atom), {state: other})
        return Polynomial.of(Atom(atom.kind, atom.name, atom.indices, parts))

    return term.map(change)
