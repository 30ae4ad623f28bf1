"""The lines of one calculation, written from both ends, and the words for a plain rearrangement."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import sympy
from sympy import Basic, Expr

from symtd.errors import Phrase
from symtd.explain.argument import Calculation
from symtd.explain.derivation import algebra, rewriting
from symtd.explain.derivation.algebra import normal
from symtd.explain.derivation.collecting import collected
from symtd.explain.derivation.replacements import Replacements, name_of
from symtd.explain.derivation.rewriting import form, index, inside, replaced, spelled
from symtd.explain.derivation.situations import Situation, relations
from symtd.statement import mdp_vocabulary as mdp
from symtd.statement.integers import tightened
from symtd.statement.mdp_vocabulary import Mean, Slope, Total
from symtd.statement.regions import essential

_EVIDENT = 6  # symbols in a side that needs no line between it and the other
_LONGEST_MULTIPLIED = 60
Link = tuple[Expr, Phrase]
_CASES = (sympy.Piecewise, sympy.KroneckerDelta, sympy.Min, sympy.Max)


class Why(NamedTuple):
    """The right side is worked from its end, so its moves are read backwards."""

    forwards: Phrase
    backwards: Phrase

    @staticmethod
    def either_way(*parts: object) -> Why:
        return Why(Phrase(*parts), Phrase(*parts))

    @staticmethod
    def of(forwards: str, backwards: str) -> Why:
        return Why(Phrase(forwards), Phrase(backwards))

    @staticmethod
    def of_all(moves: Sequence[Why]) -> Why:
        ways = ([part for why in moves for part in ("; ", why[way])][1:] for way in (0, 1))
        return Why(*(Phrase(*parts) for parts in ways))


class Line(NamedTuple):
    formula: Expr
    why: Why  # how it follows from the line before it on its side
    is_loose: bool = False  # any other arrangement of its terms would do as well


def calculation(
    work: Sequence[Sequence[Line]],
    case: Situation,
    whole: Situation,
    rulebook: Replacements,
    subject: Basic | None = None,
) -> Calculation:
    """From the left side to the right, given the lines of each up to where they meet."""
    left, right = work
    if right[-1].is_loose and not gap(left[-1].formula, right[-1].formula):
        right = [*right[:-1], right[-1]._replace(formula=left[-1].formula)]
    ends = left[-1].formula, right[-1].formula
    is_bare = len(left) == len(right) == 1 and not alike(*ends) and not gap(*ends)
    if is_bare and min(map(rewriting.size, ends)) > _EVIDENT:
        left, right = (_multiplied_out(lines[0], case) for lines in work)
    links = [(line, why.forwards) for line, why, _ in left[1:]]
    meeting = left[-1].formula, right[-1].formula
    if not alike(*meeting):
        links.append((meeting[1], change(*meeting).forwards))
    elif links:
        links[-1] = meeting[1], links[-1][1]
    links += reversed([(a.formula, b.why.backwards) for a, b in pairwise(right)])
    links = _without_detours(left[0].formula, links)

    conditions = essential(case.conditions)
    own = [c for c in conditions if not whole.holds(c)]
    pins = [rewriting.equation(*pin) for pin in case.pins.items() if own]
    marks = (*pins, *relations([c for c in own if not case.holds(-c)], subject))
    # The lines no longer show a pinned index, so the other conditions must do without it too.
    rest = essential(tightened(form(replaced(index(c), case.pins)) for c in conditions))
    shown = rulebook.indices_in([line.formula for line in (*left, *right)], case)
    still_read = (rewriting.equation(*pin) for pin in case.pins.items() if pin[0] in shown)
    given = (*still_read, *relations(rest, subject))
    return Calculation(left[0].formula, tuple(links), given, marks)


def _multiplied_out(first: Line, case: Situation) -> list[Line]:
    """A claim that is school algebra alone is still owed the form in which its sides agree."""
    line = collected(normal(first.formula), case, first.formula)
    why = Why.of("multiply out", "factor")
    is_long = rewriting.size(line) > _LONGEST_MULTIPLIED
    return [first] if is_long or alike(line, first.formula) else [first, Line(line, why)]


def _without_detours(start: Expr, links: Sequence[Link]) -> list[Link]:
    """What is done on one side may be undone on the way to the other."""
    kept: list[Link] = []
    for link in links:
        lines = [start, *(line for line, _ in kept)]
        same = next((n for n, line in enumerate(lines) if line == link[0]), None)
        if link[1].parts == (rewriting.equation(lines[-1], link[0]),):
            link = link[0], Phrase("by definition")
        kept = [*kept, link] if same is None else kept[:same]
    return kept


def gap(before: Expr, after: Expr, flags: Container[str] = ()) -> algebra.Terms:
    return algebra.cancelled(algebra.difference(normal(before), normal(after)), flags)


def change(before: Expr, after: Expr) -> Why:
    """Words for a step that no move made: school algebra, or what the kernel does unasked."""
    if gap(before, after):
        if not gap(before, after, {name_of(part) for part in inside(before) | inside(after)}):
            return Why.either_way("a flag is 0 or 1, so it equals its square")
        if forwards := [*_unasked(before, after)]:
            return Why.of_all(forwards[:2])
        if backwards := [*_unasked(after, before)]:
            return Why(*Why.of_all(backwards[:2])[::-1])
    return Why.of(_rearranged(before, after), _rearranged(after, before))


def _unasked(before: Expr, after: Expr) -> Iterator[Why]:
    def parts(*kinds: type) -> list[list[Basic]]:
        return [[p for p in rewriting.walk(e) if isinstance(p, kinds)] for e in (before, after)]

    def lost(*kinds: type) -> bool:
        old, new = ({type(part) for part in found} for found in parts(*kinds))
        return bool(old - new)

    old, new = parts(Slope)
    if old and [type(p.operands[0]) for p in old] != [type(p.operands[0]) for p in new]:
        yield Why.either_way("rules of differentiation")
    if lost(mdp.ActionValue):
        yield Why.either_way("Bellman equation")
    old, new = ([m.operands[1:] for m in found] for found in parts(Mean))
    if () in old and len({*new}) > len({*old}):
        yield Why.of("condition on the first state", "tower property")
    elif any(known and known[0].is_Equality for known in {*old} - {*new}) and {*new} - {*old}:
        yield Why.either_way("an MDP is the same at all times")
    old, new = ([p for p in inside(e) if isinstance(p, _CASES)] for e in (before, after))
    if len(new) < len(old):
        yield Why.of("write out each case", "join the cases")
    if lost(mdp.ActionChance, mdp.TransitionChance, mdp.JointChance) and parts(Total)[0]:
        yield Why.either_way("probabilities add up to 1")


def _rearranged(before: Expr, after: Expr) -> str:
    def parts(kinds: tuple[type, ...]) -> list[set[Basic]]:
        return [{p for p in rewriting.walk(e) if isinstance(p, kinds)} for e in (before, after)]

    def differ(found: Sequence[set[Basic]]) -> bool:
        return {*map(_outline, found[0])} != {*map(_outline, found[1])}

    if after == 0:
        return "all terms cancel"
    means = parts((Mean, Slope))
    if len(means[0]) != len(means[1]):
        return "linearity of expectation" if all(means) else "what is known is its own mean"
    if differ(folds := parts(rewriting.FOLDS)) and all(folds):
        ranges = [{rewriting.limits(fold)[1:] for fold in found} for found in folds]
        if ranges[0] - ranges[1] and ranges[1] - ranges[0]:
            return "shift the index and rearrange"
        if len(folds[0]) != len(folds[1]):
            return "split the sum" if len(folds[0]) < len(folds[1]) else "join the sums"
        return "move factors across the sum"
    if differ(means) and not differ([{_hollow(e)} for e in (before, after)]):
        return "rearrange"
    if differ(means):
        return "known factors move across the expectation"
    return "collect terms" if rewriting.size(after) < rewriting.size(before) else "rearrange"


def _hollow(expr: Basic) -> Basic:
    """Without what is inside its expectations."""
    means = (part for part in rewriting.walk(expr) if isinstance(part, Mean))
    return replaced(expr, {mean: Mean(mean.policy, 1, *mean.operands[1:]) for mean in means})


def alike(first: Basic, second: Basic) -> bool:
    return _outline(first) == _outline(second)


@rewriting.remember
def _outline(expr: Basic) -> str:
    """The same for formulas that differ only in the order of terms, or in bound letters."""
    if rewriting.is_fold(expr) or isinstance(expr, Total):
        letter = expr.operands[0] if isinstance(expr, Total) else rewriting.limits(expr)[0]
        expr = replaced(expr, {letter: sympy.Symbol(f"#{rewriting.size(expr)}", integer=True)})
    if expr.is_Add or expr.is_Mul:
        return f"{type(expr).__name__}({','.join(sorted(map(_outline, expr.args)))})"
    if rewriting.operands(expr):
        return f"{type(expr).__name__}({','.join(map(_outline, expr.args))})"
    return spelled(expr)
