"""From a proved theorem to an argument for it, each line of which the engine has proved."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import islice

from sympy import Add, Basic, Expr

from symtd.engine import Status, certify
from symtd.errors import InputError, Phrase, UndecidedError
from symtd.expansion import expand
from symtd.explain.argument import Calculation, Demonstration, WrittenProof
from symtd.explain.derivation import rewriting
from symtd.explain.derivation.algebra import UnfitError
from symtd.explain.derivation.replacements import (
    Replacement,
    Replacements,
    arguments,
    free_symbols,
    margin,
    situations,
    written_sides,
)
from symtd.explain.derivation.strategies import ExhaustedError, Prover
from symtd.outcome import Outcome
from symtd.statement.from_sympy.names import free_names, uses
from symtd.statement.from_sympy.reader import SympyStatement, read_claim
from symtd.statement.proposition import Proposition

_INK, _DEEPEST_LEMMA, _MOST_CANDIDATES = 20_000, 2, 3


_MOST_JOINED, _HORIZONS_FOR_A_GUESS = 2, 3


def find_argument(outcome: Outcome) -> WrittenProof | None:
    """None without a proof, or where no argument of a readable length was found."""
    theorem, source = outcome.theorem, outcome.source
    if outcome.status is not Status.PROVED or not theorem or not source:
        return None
    prover = Prover(
        Replacements.of(source),
        flags=source.statement.binary,
        may_divide=bool(source.conditions),
        ink=[_INK],
        is_refuted=partial(_is_refuted, theorem, source),
        depth=_DEEPEST_LEMMA,
        premises=[*_premises(source)],
    )
    verifier = _Verifier(cache(partial(is_proved, theorem, source)))
    found: list[Demonstration] = []
    for situation in situations(source):
        with suppress(UnfitError, ExhaustedError, RecursionError):
            sides = [situation.renamed(side) for side in written_sides(theorem.claim)]
            candidates = islice(prover.proofs(sides, situation), _MOST_CANDIDATES)
            found += islice(filter(None, map(verifier.verified, candidates)), 1)
    if len(found) < len(source.statement.regions):
        return None
    lemmas = dict.fromkeys(lemma for proof in found for lemma in proof.cited())
    return WrittenProof(tuple(lemmas), tuple(found), conditions_on_values(source))


def conditions_on_values(source: SympyStatement) -> tuple[Basic, ...]:
    integers = source.names.integers
    return tuple(c for c in source.given if any(use.expr not in integers for use in uses(c)))


def _premises(source: SympyStatement) -> Iterator[Replacement]:
    free = situations(source)[0].free
    for condition in (c for c in conditions_on_values(source) if c.is_Equality):
        left, right = written_sides(condition)
        letters = frozenset(free_symbols(left, right) & source.names.integers - free)
        ranges = source.setting.ranges.get(condition, ())
        entries = [term for term in Add.make_args(left) if letters and arguments(term)]
        if not letters:
            yield Replacement(left, right, letters)
        elif entries and all(c.is_Relational and c.rel_op[0] in "<>" for c in ranges):
            rest = rewriting.add(*(term for term in Add.make_args(left) if term is not entries[-1]))
            yield Replacement(
                entries[-1], rewriting.minus(right, rest), letters, tuple(map(margin, ranges))
            )


def is_proved(
    theorem: Proposition, source: SympyStatement, line: Basic, given: Sequence[Basic]
) -> bool:
    """With the theorem's definitions. A line may divide only if the theorem does."""
    with suppress(InputError, UndecidedError):
        own = _read(theorem, source, line, given)
        return bool(source.conditions or not own.conditions) and bool(certify(own.statement))
    return False


def _is_refuted(
    theorem: Proposition, source: SympyStatement, line: Basic, given: Sequence[Basic]
) -> bool:
    with suppress(InputError, UndecidedError):
        statement = _read(theorem, source, line, given).statement
        is_plain = not statement.is_about_mdp and not statement.restrictions
        return is_plain and bool(expand(statement, _HORIZONS_FOR_A_GUESS).difference)
    return False


def _read(
    theorem: Proposition, source: SympyStatement, line: Basic, given: Sequence[Basic]
) -> SympyStatement:
    setting = replace(source.setting, own=source.setting.own | free_names(*given))
    return read_claim(line, theorem.where, [*given, *conditions_on_values(source)], setting)


class _Verifier:
    """Keeps the lines that the engine proves. One that it cannot is joined to the next."""

    def __init__(self, check: Callable[[Basic, Sequence[Basic]], bool]) -> None:
        self._check = check
        self._lemmas: dict[object, Demonstration | None] = {}

    def verified(self, proof: Demonstration) -> Demonstration | None:
        calculations = []
        for calculation in proof.calculations:
            if not (kept := self._calculation(_spliced(calculation, proof))):
                return None
            calculations.append(kept)
        return replace(proof, calculations=tuple(calculations))

    def _calculation(self, calculation: Calculation) -> Calculation | None:
        links: list[tuple[Expr, Phrase]] = []
        reached, owed = calculation.start, list[Phrase]()
        for line, reason in calculation.links:
            parts = [self._lemma(p) if isinstance(p, Demonstration) else p for p in reason.parts]
            if any(part is None for part in parts) or len(owed) > _MOST_JOINED:
                return None
            owed.append(Phrase(*parts))
            if self._check(rewriting.equation(reached, line), calculation.given):
                links.append((line, Phrase(*[part for each in owed for part in ("; ", each)][1:])))
                reached, owed = line, []
        return None if owed else replace(calculation, links=tuple(links))

    def _lemma(self, lemma: Demonstration) -> Demonstration | None:
        """One that was found twice is stated once."""
        key = lemma.claim, lemma.given
        if key not in self._lemmas:
            self._lemmas[key] = self.verified(lemma)
        return self._lemmas[key]


def _spliced(calculation: Calculation, proof: Demonstration) -> Calculation:
    """A lemma that only restates the claim is not worth a name: its lines take its place."""
    if proof.descent or not 0 < len(calculation.links) <= 2:
        return calculation
    (line, reason), *rest = calculation.links
    lemma = reason.parts[0]
    if not isinstance(lemma, Demonstration) or lemma.descent or len(lemma.calculations) > 1:
        return calculation
    (own,) = lemma.calculations
    if own.start != calculation.start or not own.links:
        return calculation
    return replace(calculation, links=(*own.links[:-1], (line, own.links[-1][1]), *rest))
