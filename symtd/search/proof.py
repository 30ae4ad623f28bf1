"""Looks for a certificate: tidy the gap, and if something is left, find an induction."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from symtd.kernel.certificate import Certificate, Clear, Done, Pin, Proof, Rewrite, Weakening
from symtd.kernel.denominators import can_clear, clear
from symtd.kernel.effort import MAX_EFFORT, Cache, limited, spend
from symtd.kernel.polynomial import Kind, Polynomial
from symtd.kernel.rules import Rules
from symtd.kernel.scope import NeedsCaseError, RejectedError, Scope
from symtd.kernel.totality import check_totality
from symtd.kernel.weakening import weakened
from symtd.search.cases import (
    Continuation,
    apply,
    by_cases,
    forced,
    in_turn,
    narrowest,
    region_of,
    split,
)
from symtd.search.given_equations import use_premises
from symtd.search.induction import induct
from symtd.search.moves import Direction, Frontier, Mover, Moves, holds, nested
from symtd.search.recurrences import study
from symtd.search.sampling import Sampler
from symtd.statement.claims import Statement
from symtd.statement.terms import HORIZON

_FEW_VALUES, _MANY_VALUES = 2, 40
_CACHE: Cache = {}


def find_certificate(
    statement: Statement, effort: int = MAX_EFFORT, weakening: Weakening | None = None
) -> Certificate:
    weakening = weakening or Weakening()
    statement = weakened(statement, weakening)
    root = Scope(frozenset(statement.indices))
    with limited(effort, _CACHE):
        terminations, recurrences = study(statement, root)
        check_totality(statement, terminations, root)
        rules = Rules(statement, terminations)
        search = Search(rules, Mover(terminations, recurrences), Sampler(rules))
        proofs = [use_premises(search, root.assuming(*r)) for r in statement.regions]
    return Certificate(terminations, tuple(proofs), weakening)


def _looks_ahead(gap: Polynomial) -> bool:
    return holds(Kind.MEAN, gap) or holds(Kind.SERIES, gap)


class Search(NamedTuple):
    rules: Rules
    mover: Mover
    sampler: Sampler

    def solve(self, gap: Polynomial, scope: Scope) -> Proof:
        return self.rewrite(self.mover.tidy, self._attack, gap, scope)

    def rewrite(
        self,
        choose: Callable[[Polynomial], Moves],
        then: Continuation,
        gap: Polynomial,
        scope: Scope,
    ) -> Proof:
        """Make moves for as long as there are any. A case with fewer free indices starts afresh."""
        again = partial(self.rewrite, choose, then)

        def attempt(scope: Scope) -> Proof:
            if not gap:
                return Done()
            spend(50)
            if pinned := forced(gap, scope):
                variable, value = pinned
                smaller = self.rules.rewrite(gap, {}, {variable: value}, scope)
                return Pin(variable, value, self.solve(smaller, scope))
            if moves := choose(gap):
                moved = self.rules.rewrite(gap, moves, {}, scope)
                if moved.terms.keys() != gap.terms.keys() or moved - gap:
                    return Rewrite(moves, again(moved, scope))
            for atom in gap.atoms:
                if can_clear(atom, scope):
                    return Clear(atom, again(clear(gap, atom, scope), scope))
            if narrow := narrowest(gap, scope, _FEW_VALUES):
                return split(narrow - 1, partial(self.solve, gap), scope)
            return then(gap, scope)

        return by_cases(attempt, scope)

    def _attack(self, gap: Polynomial, scope: Scope) -> Proof:
        if self.rules.statement.is_about_mdp or holds(Kind.SERIES, gap):
            from symtd.search.alignment import Aligner

            (aligned,), (rewrites,) = Aligner(self.rules, self.mover).align([gap], scope)
            if rewrites and (not aligned or _looks_ahead(gap)):
                return in_turn(rewrites, self.rewrite(lambda _: {}, self._induct, aligned, scope))
        return self._induct(gap, scope)

    def _induct(self, gap: Polynomial, scope: Scope) -> Proof:
        plausible = not gap.variables or self.sampler.vanishes(gap, scope)
        for strategy in self._strategies(gap, scope) if plausible else ():
            try:
                return strategy()
            except NeedsCaseError:
                raise
            except RejectedError:
                continue
        raise RejectedError("no induction was found")

    def _strategies(self, gap: Polynomial, scope: Scope) -> Iterator[Callable[[], Proof]]:
        """The likeliest first. The rarer ones are imported only when their turn comes."""
        if self.rules.statement.is_about_mdp:
            from symtd.search.backups import backup_strategies

            yield from backup_strategies(self, gap, scope)
        if _looks_ahead(gap):
            from symtd.search.first_step import first_step_strategies

            yield from first_step_strategies(self, gap, scope)
        region = region_of(gap, scope)
        variables = sorted(gap.variables, key=lambda name: (name != HORIZON, name))
        ready: list[Direction] = []
        shrinking: list[Direction] = []
        remedies = []
        for direction in (Direction(name, sign) for sign in (1, -1) for name in variables):
            if direction.has_start(region):
                obstacles = self.mover.obstacles(gap, direction)
                moves = {atom: move for atom, move in obstacles.items() if move}
                if not obstacles:
                    ends = self.mover.ends(gap, direction.variable)
                    shrinks = any(direction.growth(end.reach) < 0 for end in ends)
                    (shrinking if shrinks else ready).append(direction)
                elif len(moves) == len(obstacles) and moves not in remedies:
                    remedies.append(moves)
        for direction in ready + shrinking:
            align = Frontier.level(gap, self.mover, direction).moves
            yield partial(self.rewrite, align, partial(induct, self, direction), gap, scope)
        from symtd.search.alignment import same_ranges
        from symtd.search.generalisation import Generaliser
        from symtd.search.self_reference import SelfReference

        for lemmas in (Generaliser, SelfReference):
            yield from lemmas(self.rules, self.mover, self.sampler, self.solve).strategies(
                gap, scope
            )
        closed: Moves = {atom: move for atom, _ in nested(gap) if (move := self.mover.unroll(atom))}
        for last in (closed, same_ranges([gap])):
            remedies += [] if last in [{}, *remedies] else [last]
        for moves in remedies:
            yield partial(apply, self.rules, moves, self.solve, gap, scope)
        if narrow := narrowest(gap, scope, _MANY_VALUES):
            yield partial(split, narrow - 1, partial(self.solve, gap), scope)
