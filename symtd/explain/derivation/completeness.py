"""Whether the chains of a written derivation add up to the theorem.

Each chain is an equation between its first and last line. Only school algebra may join them: an
argument that needs one more sum split or one more definition unfolded has left that step out.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from sympy import Basic, Expr

from symtd.explain.derivation import algebra, rewriting
from symtd.explain.derivation.algebra import Terms, normal
from symtd.explain.derivation.division import divided
from symtd.explain.derivation.replacements import (
    Replacement,
    Replacements,
    arguments,
    name_of,
    rules_of,
    situations,
    written_sides,
)
from symtd.explain.derivation.rewriting import form, index, meant, replaced, spelled
from symtd.explain.derivation.situations import Situation
from symtd.outcome import Report, Status
from symtd.statement.linear import Linear

_MOST_SPLITS = 4


class _Known(NamedTuple):
    sides: tuple[Expr, ...]
    conditions: frozenset[Linear]

    def moved(self, variable: Basic, steps: int) -> _Known:
        value = form(variable) + steps
        return _Known(
            tuple(replaced(side, {variable: index(value)}) for side in self.sides),
            frozenset(c.substitute({spelled(variable): value}) for c in self.conditions),
        )


def adds_up(report: Report) -> bool:
    source, chains, rules = report.result.source, [], []
    if report.status is not Status.PROVED or source is None:
        return False
    for chain, links in zip(report.theorem.derivation, report.links, strict=True):
        sides = written_sides(rewriting.equation(chain.start, chain.links[-1][0]))
        own = [link.source for link in links if link.source]
        rules += [rule for each in own for _, rule in rules_of(each)]
        # Its links can differ in the indices that they mention, and so in their ranges.
        places = [situations(each) for each in own]
        others = frozenset(c for found in places if len(found) == 1 for c in found[0].conditions)
        regions = max(places, key=len)
        chains += [_Known(tuple(sides), region.conditions | others) for region in regions]
    rules = list(dict.fromkeys([*(rule for _, rule in rules_of(source)), *rules]))
    if len({rule.left for rule in rules}) < len(rules):
        return False  # a name means different things in different chains
    rulebook = Replacements(rules)
    with suppress(algebra.UnfitError):
        claim = written_sides(report.theorem.claim)
        return all(_Ledger(rulebook, chains).proves(claim, s) for s in situations(source))
    return False


class _Ledger:
    def __init__(self, rulebook: Replacements, chains: Sequence[_Known]) -> None:
        self.rulebook, self.chains = rulebook, chains
        self._own = cache(self._conditions)
        self._weigh = cache(lambda atom: rulebook.weight(atom) + (not rewriting.is_parameter(atom)))

    def proves(self, claim: Sequence[Expr], situation: Situation) -> bool:
        forms = [claim, [self._with_lemmas(side, situation) for side in claim]]
        return any(
            self._covers(forms, situation, known, _MOST_SPLITS)
            for sides in forms
            for known in self._options(sides, situation)
        )

    def _options(self, sides: Sequence[Expr], situation: Situation) -> Iterator[Sequence[_Known]]:
        """The chains alone, and then with the hypothesis of each possible induction."""
        yield self.chains
        claim = _Known(tuple(sides), situation.conditions)
        for variable in sorted(situation.free, key=str):
            for sign in (1, -1):
                if any(c.coefficient(spelled(variable)) * sign > 0 for c in situation.conditions):
                    movable = (k for k in (claim, *self.chains) if self._can_move(k, variable))
                    yield [*self.chains, *(known.moved(variable, -sign) for known in movable)]

    def _can_move(self, known: _Known, variable: Basic) -> bool:
        names = self.rulebook.names_in(*known.sides)
        return not any(variable in self.rulebook.hidden(name) for name in names)

    def _with_lemmas(self, side: Expr, situation: Situation) -> Expr:
        """A chain that starts from one entry says what it is at any index, inside a sum too."""
        changes = {}
        for entry, there in situation.places(side):
            for known in self.chains:
                left, right = known.sides
                if there.mentions_bound(entry) and name_of(entry) == name_of(left) != "":
                    own = frozenset(a for a in arguments(left) if a.is_Symbol)
                    if all(self._can_move(known, variable) for variable in own):
                        rule = Replacement(left, right, own, tuple(known.conditions))
                        if there.holds(*rule.match(entry)[1]):
                            changes[entry] = rule.value(entry, there)
        return replaced(side, changes)

    def _covers(
        self,
        forms: Sequence[Sequence[Expr]],
        situation: Situation,
        known: Sequence[_Known],
        splits: int,
    ) -> bool:
        if situation.is_empty():
            return True
        situation = situation.pinned()
        usable = [each for each in known if situation.holds(*self._own(each))]
        zeros: list[Terms] = []
        for each in usable:
            zeros += filter(None, [self._reduced(each.sides, zeros, situation)])
        if not all(self._reduced(sides, zeros, situation) for sides in forms):
            return True
        conditions = (c for each in known for c in self._own(each))
        doubt = next(
            (c for c in conditions if situation.is_free(c) and situation.decide(c) is None), None
        )
        return (
            doubt is not None
            and splits > 0
            and all(
                self._covers(forms, situation.assuming(case), known, splits - 1)
                for case in (doubt, doubt.negated())
            )
        )

    def _conditions(self, known: _Known) -> list[Linear]:
        """Its conditions, without indices that only bound a range and could be chosen freely."""
        parts = frozenset().union(*map(rewriting.inside, known.sides))
        hidden = (self.rulebook.hidden(name) for name in self.rulebook.names_in(*known.sides))
        variables = {meant(name) for c in known.conditions for name in c.variables}
        kept = variables & parts.union(*hidden)
        return sorted(Situation({}, known.conditions).about(kept).conditions)

    def _reduced(
        self, sides: Sequence[Expr], zeros: Sequence[Terms], situation: Situation
    ) -> Terms:
        """The difference of the sides, less multiples of the `zeros`."""
        gap = algebra.difference(*(normal(situation.settled(side)) for side in sides))
        for _ in zeros:
            before = gap
            for zero in zeros:
                gap = (divided(gap, zero, self._weigh, situation) or ({}, gap))[1]
            if gap is before:
                break
        return algebra.cancelled(gap)
