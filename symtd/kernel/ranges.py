"""The range of a sum or a product, and one way to index it, so that Σ R[t+i] and Σ R[k] agree."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from symtd.kernel.laws import Law
from symtd.kernel.polynomial import (
    FOLDS,
    Atom,
    Kind,
    Polynomial,
    Shape,
    Values,
    hole_of,
    is_bound,
    is_power,
    plug,
    substitute,
)
from symtd.statement.linear import Linear


class Range(NamedTuple):
    kind: Kind  # one of the FOLDS, or REF for the entries of a recurrence
    k: str
    lower: Linear
    upper: Linear  # a series ignores it
    shape: Shape = "real"  # of what a flow carries

    @property
    def indices(self) -> tuple[Linear, ...]:
        return (self.lower,) if self.kind is Kind.SERIES else (self.lower, self.upper)

    @property
    def length(self) -> Linear:
        return self.upper - self.lower + 1

    @property
    def hole(self) -> Atom:
        return Atom(Kind.HOLE, hole_of(self.k), shape=self.shape)

    def between(self, lower: Linear, upper: Linear) -> Range:
        return Range(self.kind, self.k, lower, upper, self.shape)

    def at(self, values: Values) -> Range:
        return self.between(self.lower.substitute(values), self.upper.substitute(values))


def closed(body: Polynomial, over: Range, *start: Polynomial) -> Polynomial:
    """The atom for a range that no law takes apart. A flow has a start too."""
    own = over._replace(k=f"#{1 + max(part.height for part in (body, *start))}")
    body = renamed = substitute(body, {over.k: Linear.variable(own.k)})
    if over.kind is Kind.FLOW:
        body = plug(renamed, over.hole, Polynomial.of(own.hole))
    shape: Shape = "vector" if any(atom.shape == "vector" for atom in body.atoms) else "real"
    atom = Atom(over.kind, own.k, over.indices, (body, *start), shape)
    return Polynomial.of(atom).by(Law.RENAME, over, own, renamed, body)


def anchored(
    body: Polynomial, over: Range, then: Callable[[Polynomial, Range], Polynomial]
) -> Polynomial:
    """`then` of the same terms and their range, re-indexed so that one index in them is plain k.

    >>> k, t, T = map(Linear.variable, "ktT")
    >>> reward = Polynomial.of(Atom(Kind.ENTRY, "R", (t + k + 1,)))
    >>> (total,) = anchored(reward, Range(Kind.SUM, "k", Linear(), T - t - 1), closed).atoms
    >>> print(*total.indices, sep=" to ")
    t + 1 to T
    """
    index = Linear.variable(over.k)
    anchor = _anchor(body, over) if over.k in body.variables else index + 1 - over.lower
    if anchor == index:
        return then(body, over)
    if anchor.coefficient(over.k) == 1:
        offset = anchor - index
        old, new = index - offset, over.between(over.lower + offset, over.upper + offset)
    else:
        offset = anchor + index
        old, new = offset - index, over.between(offset - over.upper, offset - over.lower)
    moved = substitute(body, {over.k: old})
    return then(moved, new).by(Law.REINDEX, over, new, old, moved)


def _anchor(body: Polynomial, over: Range) -> Linear:
    """Any index would be sound. This picks the same one however the body is shifted."""
    may_reverse = over.kind in (Kind.SUM, Kind.PRODUCT)
    names, choices = sorted(body.variables), []
    for preference, index in _indices(body, over.k, 0):
        step = abs(index.coefficient(over.k)) if may_reverse else index.coefficient(over.k)
        if step > 0 and not any(is_bound(name) or c % step for name, c in index.terms):
            anchor = Linear(tuple((v, c // step) for v, c in index.terms), index.constant // step)
            coefficients = [*map(index.coefficient, names)]
            choices.append((step, preference, coefficients, index.constant, anchor))
    return min(choices)[-1] if choices else Linear.variable(over.k)


def _indices(body: Polynomial, k: str, depth: int) -> Iterator[tuple[tuple[object, ...], Linear]]:
    for atom in body.atoms:
        if k in atom.variables and atom.kind not in (Kind.INDEX, Kind.POWER):
            is_fold = atom.kind in FOLDS
            for position, index in enumerate(atom.indices):
                yield (is_power(atom), is_fold, depth, atom.kind, atom.name, -position), index
            for part in atom.parts:
                yield from _indices(part, k, depth + is_fold)
