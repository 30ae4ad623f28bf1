"""The normal form of a sum, a product or a flow whose body is in normal form, and of a power.

Each range here is known not to be reversed.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import permutations

from symtd.kernel.effort import remembered
from symtd.kernel.expectations import gradient, mean
from symtd.kernel.laws import Law
from symtd.kernel.points import is_random, opened, points_in, total
from symtd.kernel.polynomial import (
    UNIT,
    ZERO,
    Atom,
    Kind,
    Monomial,
    Polynomial,
    Terms,
    dot,
    index_value,
    inverse,
    linear_map,
    power,
    ratio,
    times,
    within,
)
from symtd.kernel.ranges import Range, anchored, closed
from symtd.kernel.scope import RejectedError, Scope
from symtd.statement.linear import Linear

MAX_WRITTEN_OUT = 128


def sum_of(body: Polynomial, over: Range) -> Polynomial:
    return _by_terms(body, over, _sum_of_term)


def _by_terms(
    body: Polynomial, over: Range, each: Callable[[Monomial, Range], Polynomial]
) -> Polynomial:
    """Factors without k move out, and `each` sums the rest of a term."""
    parts = []
    for monomial, coefficient in body.terms.items():
        outside = tuple([item for item in monomial if over.k not in item[0].variables])
        inside = tuple([item for item in monomial if over.k in item[0].variables])
        parts.append((Polynomial([(outside, coefficient)]), inside, each(inside, over)))
    whole = Polynomial.total([factor * summed for factor, _, summed in parts])
    return whole.by(Law.TERMS, over, body, parts)


@remembered
def _sum_of_term(term: Monomial, over: Range) -> Polynomial:
    if (inwards := _inside_a_mean(term, over)) is not None:
        return inwards
    return anchored(Polynomial.of(term), over, partial(_by_terms, each=_sum_of_anchored))


def _sum_of_anchored(term: Monomial, over: Range) -> Polynomial:
    if not term and over.kind is Kind.SUM:
        return index_value(over.length).by(Law.COUNT, over)
    for atom, _ in term if all(atom.shape != "vector" for atom, _ in term) else ():
        for fixed, moving in permutations(atom.sides, 2):
            if over.k not in fixed.variables:
                weight = times(term, ((atom, -1),))
                summed = closed(Polynomial.of(times(weight, ((moving, 1),))), over)
                outside = dot(Polynomial.of(fixed), summed)
                return outside.by(Law.INTO_DOT, over, weight, atom, fixed, moving, summed)
    return closed(Polynomial.of(term), over)


def _inside_a_mean(term: Monomial, over: Range) -> Polynomial | None:
    """A sum of expectations that all start alike is the expectation of the sum."""
    means = [(atom, n) for atom, n in term if any(a.kind is Kind.MEAN for a in within(atom))]
    if len(means) != 1 or means[0][1] != 1:
        return None
    atom, weight = means[0][0], Polynomial.of(tuple(item for item in term if item not in means))
    if atom.kind is Kind.OVER:
        variables, body = opened(atom, points_in(weight))
        return total(variables, sum_of(weight * body, over))
    if atom.kind is Kind.SLOPE and not gradient(atom.name, weight):
        return gradient(atom.name, sum_of(weight * atom.parts[0], over))
    if atom.kind is not Kind.MEAN or any(map(is_random, weight.atoms)):
        return None
    (time,), (body, *known) = atom.indices, atom.parts
    if over.k in time.variables.union(*(part.variables for part in known)):
        return None
    return mean(atom.name, time, [part.atoms[0] for part in known], sum_of(weight * body, over))


def flow_of(maps: Polynomial, over: Range, start: Polynomial, scope: Scope) -> Polynomial:
    """Linear maps of the hole, applied in turn."""
    hole = over.hole
    if all((hole, 1) in monomial for monomial in maps.terms):
        factor = maps.map(lambda atom: UNIT if atom == hole else None)
        scale = product_of(factor, over._replace(kind=Kind.PRODUCT), scope)
        return (scale * start).by(Law.SCALING, over, maps, start, factor, scale)

    def applied(maps: Polynomial, over: Range) -> Polynomial:
        def image(vector: Atom) -> Polynomial:
            return closed(maps, over, Polynomial.of(vector))

        return linear_map(start, image).by(Law.LINEAR, start, image)

    return anchored(maps, over, applied)


def product_of(factor: Polynomial, over: Range, scope: Scope) -> Polynomial:
    if factor:
        return _product(tuple(factor.terms.items()), over)
    return (
        ZERO.by(Law.VANISHING, over) if scope.decide(over.length - 1) else UNIT.by(Law.EMPTY, over)
    )


@remembered
def _product(terms: Terms, over: Range) -> Polynomial:
    return anchored(Polynomial(terms), over, _product_of_anchored)


def _product_of_anchored(body: Polynomial, over: Range) -> Polynomial:
    """One product for each atom that all terms share, and one for the rest."""
    shared = sorted(set.intersection(*map(set, body.terms)))
    rest = Polynomial((tuple(i for i in m if i not in shared), c) for m, c in body.terms.items())
    bases = [(Polynomial.of(atom), n) for atom, n in shared] + [(rest, 1)] * (rest.as_number() != 1)
    return _by_factors(body, over, bases, partial(anchored, then=_product_of_base))


def _product_of_base(base: Polynomial, over: Range) -> Polynomial:
    if _is_invertible(base):
        return power(base, over.length).by(Law.CONSTANT, over)
    if (scale := base.content()) == 1:
        return closed(base, over)
    bases = [(Polynomial.of(scale), 1), (base.scaled(ratio(1, scale)), 1)]
    return _by_factors(base, over, bases, _product_of_base)


def _by_factors(
    body: Polynomial,
    over: Range,
    bases: Sequence[tuple[Polynomial, int]],
    each: Callable[[Polynomial, Range], Polynomial],
) -> Polynomial:
    parts = [(base, n, each(base, over)) for base, n in bases]
    whole = reduce(Polynomial.__mul__, (product**n for _, n, product in parts), UNIT)
    return whole.by(Law.FACTORS, over, body, parts)


def _is_invertible(base: Polynomial) -> bool:
    return len(base.terms) == 1 and all(atom.shape == "divisor" for atom in base.atoms)


def raised(base: Polynomial, exponent: Linear, divides: bool, scope: Scope) -> Polynomial:
    """A power is a product of equal factors, unless its base is known not to be 0."""
    if _is_invertible(base):
        return power(base, exponent)
    if not scope.decide(exponent):
        if not divides:
            raise RejectedError("a definition is unfolded where an exponent is negative")
        return raised(inverse(base), -exponent, False, scope).by(Law.RECIPROCAL, base, exponent)
    if exponent.terms:
        return repeated(base, exponent, scope).by(Law.REPEAT, exponent)
    return _multiplied_out(base, exponent.constant).by(Law.REPEAT, exponent)


def repeated(factor: Polynomial, length: Linear, scope: Scope) -> Polynomial:
    """What a `Fold` makes of equal factors over 1..length, at a fraction of the cost."""
    over = Range(Kind.PRODUCT, "#unused", Linear((), 1), length)
    if scope.implies(-length) or not scope.decide(length):
        return UNIT.by(Law.EMPTY, over)
    if not length.terms and length.constant <= MAX_WRITTEN_OUT:
        return _multiplied_out(factor, length.constant)
    return product_of(factor, over, scope)


def _multiplied_out(factor: Polynomial, length: int) -> Polynomial:
    return (factor**length).by(Law.NATURAL, factor, length)
