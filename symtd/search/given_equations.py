"""Uses the equations of `given`, such as that some weights add up to 1."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from symtd.kernel.certificate import Instance, Proof, Use, gap_hole
from symtd.kernel.polynomial import ZERO, Polynomial, plug
from symtd.kernel.scope import RejectedError, Scope
from symtd.search.cases import by_cases, in_turn
from symtd.search.combination import divide
from symtd.search.moves import Moves

if TYPE_CHECKING:
    from symtd.search.proof import Search

Multiples = dict[int, Polynomial]


def use_premises(search: Search, scope: Scope) -> Proof:
    """Divide the claim by them, and prove what is left without them."""
    premises = [fact.gap for fact in search.rules.with_premises().facts]
    if premises:
        with suppress(RejectedError):
            return by_cases(partial(_reduce, search, premises), scope)
    return search.solve(search.rules.claim(), scope)


def _reduce(search: Search, premises: Sequence[Polynomial], scope: Scope) -> Proof:
    forms = [search.rules.claim(), *premises]
    rewrites: list[Moves] = []
    while moves := search.mover.tidy(_side_by_side(forms)):
        moved = [search.rules.rewrite(form, moves, {}, scope) for form in forms]
        if all(new.terms == old.terms for new, old in zip(moved, forms, strict=True)):
            break
        forms = moved
        rewrites.append(moves)
    rest, multiples = _divided(forms[0], forms[1:])
    used = tuple((Instance(n, {}, tuple(rewrites)), m) for n, m in multiples.items())
    return in_turn(rewrites, Use(used, search.solve(rest, scope)))


def _divided(gap: Polynomial, premises: Sequence[Polynomial]) -> tuple[Polynomial, Multiples]:
    """Each premise is first divided by those before it, as in Gaussian elimination."""
    reduced: dict[int, Polynomial] = {}
    origins: dict[int, Multiples] = {}  # each of those, as multiples of the premises

    def divided(form: Polynomial) -> tuple[Polynomial, Multiples]:
        rest, multiples = divide(form, reduced)
        taken: Multiples = {}
        for number, multiple in multiples.items():
            for origin, inner in origins[number].items():
                added = plug(multiple, gap_hole(reduced[number]), inner)
                taken[origin] = taken.get(origin, ZERO) + added
        return rest, taken

    for number, premise in enumerate(premises):
        reduced[number], taken = divided(premise)
        origins[number] = {origin: multiple.scaled(-1) for origin, multiple in taken.items()}
        origins[number][number] = Polynomial.of(gap_hole(premise))
    return divided(gap)


def _side_by_side(forms: Sequence[Polynomial]) -> Polynomial:
    """Has the atoms of them all."""
    return Polynomial.total(map(Polynomial.of, dict.fromkeys(a for f in forms for a in f.atoms)))
