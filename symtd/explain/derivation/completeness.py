"""Whether the chains of a written derivation add up to the theorem.

Each chain is an equation between its first and last line. Only school algebra may join them: an
argument that needs one more sum split or one more definition unfolded has left that step out.
A chain that assumes more than the theorem does is a special case, and counts for nothing.
A step rests on the claim at earlier values alone, and so it needs a base.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import pairwise, product
from typing import NamedTuple

from sympy import Basic, Expr

from symtd.explain.derivation import algebra, rewriting
from symtd.explain.derivation.algebra import Terms, normal
from symtd.explain.derivation.division import divided
from symtd.explain.derivation.replacements import (
    Replacement,
    Replacements,
    arguments,
    conditions_on_values,
    held_still,
    name_of,
    situations,
    written_sides,
)
from symtd.explain.derivation.rewriting import form, index, meant, replaced, spelled
from symtd.explain.derivation.situations import Situation
from symtd.explain.shown_conditions import needed_conditions
from symtd.outcome import Report, Status
from symtd.statement.from_sympy.names import free_names
from symtd.statement.from_sympy.reader import SympyStatement
from symtd.statement.integers import project
from symtd.statement.linear import Linear
from symtd.statement.regions import essential
from symtd.statement.terms import HORIZON

_MOST_SPLITS = 4


class _Known(NamedTuple):
    sides: tuple[Expr, ...]
    conditions: frozenset[Linear]
    divisors: tuple[Expr, ...] = ()  # that it divides by, and the theorem does not
    role: str = "direct"
    lines: tuple[Expr, ...] = ()  # those of a step, as they were written

    def moved(self, variable: Basic, steps: int) -> _Known:
        value = form(variable) + steps
        return _Known(
            tuple(replaced(side, {variable: index(value)}) for side in self.sides),
            frozenset(c.substitute({spelled(variable): value}) for c in self.conditions),
            tuple(replaced(divisor, {variable: index(value)}) for divisor in self.divisors),
        )


def adds_up(report: Report) -> bool:
    result, source = report.result, report.result.source
    if report.status is not Status.PROVED or source is None:
        return False
    # Each of the theorem's names has its meaning, even if that is to be arbitrary.
    stated = free_names(report.theorem.claim, *source.where, *source.given) | {HORIZON}
    meanings: dict[str, list[Replacement]] = {name: [] for name in stated}
    meanings |= Replacements.by_name(source)
    granted, chains = {*source.given, *result.conditions}, []
    for chain, links in zip(report.theorem.derivation, report.links, strict=True):
        own = [link.source for link in links if link.source]
        defined = [item for each in own for item in Replacements.by_name(each).items()]
        if any(meanings.setdefault(name, rules) != rules for name, rules in defined):
            continue
        provisos = {c for link in links for c in needed_conditions(link)} - granted
        assumed = {c for each in own for c in conditions_on_values(each)} - granted
        if assumed or any(proviso.rel_op != "!=" for proviso in provisos):
            continue
        sides = tuple(written_sides(rewriting.equation(chain.start, chain.links[-1][0])))
        lines = (chain.start, *(line for line, _ in chain.links))
        divisors = tuple(written_sides(proviso)[0] for proviso in provisos)
        # Its links can differ in the indices that they mention, and so in their ranges.
        for regions in dict.fromkeys(product(*dict.fromkeys(map(_regions, own)))):
            chains.append(_Known(sides, frozenset().union(*regions), divisors, chain.role, lines))
    rulebook = Replacements(rule for rules in meanings.values() for rule in rules)
    with suppress(algebra.UnfitError):
        ledger, claim = _Ledger(rulebook, chains, source), written_sides(report.theorem.claim)
        # A claim that is school algebra alone would follow from any chain at all.
        ends = [normal(side) for each in chains if not each.divisors for side in each.sides]
        is_evident = not algebra.cancelled(algebra.difference(*map(normal, claim)))
        if is_evident and normal(claim[0]) not in ends:
            return False
        return all(ledger.proves(claim, situation) for situation in situations(source))
    return False


def _regions(source: SympyStatement) -> tuple[frozenset[Linear], ...]:
    return tuple(situation.conditions for situation in situations(source))


class _Ledger:
    def __init__(
        self, rulebook: Replacements, chains: Sequence[_Known], source: SympyStatement
    ) -> None:
        self.rulebook, self.chains, self._still = rulebook, chains, held_still(source)
        self._divisors = [written_sides(condition)[0] for condition in source.conditions]
        own_names = rulebook.rules.keys() - free_names(*source.where)
        self._aliases = {name for name in own_names if not rulebook.is_recursive(name)}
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
        """The chains that are no steps, and then all, with the hypothesis of each induction."""
        claim, roles = _Known(tuple(sides), situation.conditions), {c.role for c in self.chains}
        firm = [chain for chain in self.chains if chain.role != "step"]
        if "step" not in roles:
            yield firm
        for variable, sign in product(sorted(situation.free, key=str), (1, -1)):
            name = spelled(variable)
            starts = [c for c in essential(situation.conditions) if c.coefficient(name) * sign > 0]
            firsts = (situation.assuming(-c + abs(c.coefficient(name)) - 1) for c in starts)
            has_base = "base" in roles and all(
                self._is_based(claim, first, firm, variable, sign) for first in firsts
            )
            if starts and (has_base or "step" not in roles):
                here, later = (
                    [c for c in self.chains if not self._begs(c, claim, variable, sign, target)]
                    for target in (0, 1)
                )
                movable = (known for known in (claim, *later) if self._can_move(known, variable))
                yield [*here, *(known.moved(variable, -sign) for known in movable)]

    def _is_based(
        self, claim: _Known, first: Situation, firm: Sequence[_Known], variable: Basic, sign: int
    ) -> bool:
        """Whether the claim is shown without a step at its first value, or at the one before."""
        if self._covers([claim.sides], first, firm, _MOST_SPLITS):
            return True
        before = _Known((), first.conditions).moved(variable, sign).conditions
        return self._covers([claim.sides], replace(first, conditions=before), firm, _MOST_SPLITS)

    def _begs(self, chain: _Known, claim: _Known, variable: Basic, sign: int, target: int) -> bool:
        """Whether a link of a step is the claim at or past the value that the step is to reach."""
        names = self.rulebook.names_in
        here = Situation({}, chain.conditions)
        written = chain.lines if chain.role == "step" else ()
        lines = (self._without_aliases(line, here) for line in written)
        for pair in (pair for pair in pairwise(lines) if names(*pair) >= names(*claim.sides)):
            link = written_sides(rewriting.equation(*pair))
            shifts = range(-2, 3) if self._can_move(claim, variable) else [0]
            gaps = {
                n: self._reduced(claim.moved(variable, sign * n).sides, [], here) for n in shifts
            }
            earlier = [gap for n, gap in gaps.items() if gap and n < target]
            if self._reduced(link, earlier, here) and not self._reduced(
                link, [*filter(None, gaps.values())], here
            ):
                return True
        return False

    def _without_aliases(self, line: Expr, situation: Situation) -> Expr:
        """With the names written out that only the derivation defines."""
        for _ in self._aliases:
            if not any(name_of(part) in self._aliases for part in rewriting.inside(line)):
                break
            places = (
                (e, there) for e, there in situation.places(line) if name_of(e) in self._aliases
            )
            values = {entry: self.rulebook.unfolded(entry, there) for entry, there in places}
            line = replaced(line, {entry: v for entry, v in values.items() if v is not None})
        return line

    def _can_move(self, known: _Known, variable: Basic) -> bool:
        names = self.rulebook.names_in(*known.sides)
        return variable not in self._still.union(*map(self.rulebook.hidden, names))

    def _with_lemmas(self, side: Expr, situation: Situation) -> Expr:
        """A chain that starts from one entry says what it is at any index, inside a sum too."""
        changes = {}
        for entry, there in situation.places(side):
            for known in self.chains:
                left, right = known.sides
                if there.mentions_bound(entry) and name_of(entry) == name_of(left) != "":
                    own = frozenset(a for a in arguments(left) if a.is_Symbol)
                    if not known.divisors and all(self._can_move(known, v) for v in own):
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
        usable = [each for each in usable if self._may_divide(each, situation)]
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
        conditions = known.conditions
        for spare in sorted(map(spelled, variables - parts.union(*hidden, self._still))):
            # From t = 2n nothing follows for t alone, though it leaves out every other t.
            if all(abs(c.coefficient(spare)) <= 1 for c in conditions):
                others = frozenset().union(*(c.variables for c in conditions)) - {spare}
                conditions = project(conditions, others)
        return sorted(essential(conditions))

    def _may_divide(self, known: _Known, situation: Situation) -> bool:
        """Only as the claim does, here or in the hypothesis of an induction."""
        steps = (-1, 1) if any(chain.role == "step" for chain in self.chains) else ()
        shifts = [{}, *({v: index(form(v) + step)} for v in situation.free for step in steps)]
        allowed = [replaced(divisor, shift) for shift in shifts for divisor in self._divisors]
        forms = [normal(situation.settled(divisor)) for divisor in allowed if known.divisors]
        return all(normal(situation.settled(divisor)) in forms for divisor in known.divisors)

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
