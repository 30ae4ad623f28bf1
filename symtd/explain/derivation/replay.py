"""An argument that follows the certificate itself, step by step.

The kernel works on the difference of the sides. Here each of its steps is made on both sides, so
they become a chain, and each hypothesis of an induction becomes a lemma.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from sympy import Basic, Eq, Expr, S

from symtd.errors import Phrase
from symtd.explain.argument import Demonstration, InductionPlan
from symtd.explain.derivation import chains, lemmas, rewriting, step_reasons
from symtd.explain.derivation.algebra import UnfitError, normal
from symtd.explain.derivation.chains import Line, Why, alike
from symtd.explain.derivation.collecting import collected
from symtd.explain.derivation.name_moves import values_of
from symtd.explain.derivation.replacements import (
    Replacements,
    free_symbols,
    from_statement,
    name_of,
)
from symtd.explain.derivation.rewriting import add, form, inside, mul, replaced
from symtd.explain.derivation.situations import Situation, relations
from symtd.explain.derivation.timing import STATES
from symtd.explain.derivation.transcription import MARK_AT, MARK_NAME, MARKS, Transcriber
from symtd.kernel import certificate as steps
from symtd.kernel import points
from symtd.kernel.checker import Goal, first_goals, subgoals
from symtd.kernel.effort import MAX_EFFORT, limited
from symtd.kernel.named_atoms import CLAIM
from symtd.kernel.polynomial import (
    ZERO,
    Atom,
    Coefficient,
    Kind,
    Monomial,
    Polynomial,
    plug,
    ratio,
    within,
)
from symtd.kernel.rules import KnownZero, Rules
from symtd.kernel.scope import NeedsCaseError, Scope
from symtd.statement import mdp_vocabulary as mdp
from symtd.statement.from_sympy.reader import SympyStatement
from symtd.statement.linear import Linear
from symtd.statement.regions import essential

Sides = tuple[Polynomial, Polynomial]
_MOST_LINES = 160


def replayed(
    source: SympyStatement, certificate: steps.Certificate, sides: Sequence[Expr]
) -> list[Demonstration]:
    """One for each region. Raises UnfitError if some step cannot be written down."""
    with limited(MAX_EFFORT, {}):
        goals = first_goals(source.statement, certificate)
        replay = _Replay(replace(source, statement=goals[0].rules.statement), sides)
        return [replay.theorem(goal) for goal in goals]


@dataclass(eq=False)
class _Fact:
    """The theorem, a hypothesis of an induction, or an equation among the conditions."""

    sides: Sides
    shown: Sequence[Expr]
    situation: Situation
    points: Mapping[Atom, Basic] = field(default_factory=dict)
    goal: Goal | None = None  # until it is proved
    rank: Linear | None = None
    scale: Coefficient = 1  # the difference of its sides, over the kernel's gap
    cases: list[_Path] = field(default_factory=list)

    @cached_property
    def lemma(self) -> Demonstration:
        given = tuple(relations(essential(self.situation.conditions)))
        return Demonstration(rewriting.equation(*self.shown), given, ())

    def rests_on(self) -> list[_Fact]:
        found = [self]
        for fact in found:  # the list grows meanwhile
            used = dict.fromkeys(use.fact for case in fact.cases for use in case.uses)
            found += [each for each in used if each not in found[1:]]
        return found[1:]


@dataclass(frozen=True)
class _Use:
    fact: _Fact
    instance: steps.Instance
    multiple: Polynomial = ZERO


@dataclass(frozen=True)
class _Path:
    """One case of a proof, as far as it has come."""

    goal: Goal
    owner: _Fact
    facts: Sequence[_Fact]
    sides: Sides
    work: tuple[tuple[Line, ...], ...]
    uses: tuple[_Use, ...] = ()
    denominator: Expr = S.One  # the sides are numerators over it


class _Replay:
    def __init__(self, source: SympyStatement, claim: Sequence[Expr]) -> None:
        self._source, self._claim, self._rulebook = source, claim, Replacements.of(source)
        rules = (rule for found in self._rulebook.rules.values() for rule in found)
        indices = frozenset(map(source.names.variable, source.statement.indices))
        stated = [*((r.right, r.variables) for r in rules), *((side, indices) for side in claim)]
        # Sums keep the letters and the limits that they have in these.
        self._like = [
            Situation(source.names.objects, free=indices | own).renamed(e) for e, own in stated
        ]
        read = free_symbols(*claim, *source.given)
        self._fixed = frozenset(filter(mdp.point_sort, read))
        self._lines = 0

    def theorem(self, goal: Goal) -> Demonstration:
        situation = self._situation(goal.scope, {})
        shown = [situation.renamed(side) for side in self._claim]
        theorem = _Fact((goal.gap, ZERO), shown, situation, goal=goal)
        self._prove(theorem, [_Fact((f.gap, ZERO), (), situation) for f in goal.rules.facts])
        for fact in dict.fromkeys([theorem, *theorem.rests_on()]):
            self._write_up(fact)
        proof = _stated_as(theorem).lemma
        if proof.descent and not _stated_as(theorem).situation.holds(*situation.conditions):
            proof.descent = replace(proof.descent, is_widened=proof.descent.kind != "contraction")
        return proof

    def _prove(self, fact: _Fact, facts: Sequence[_Fact]) -> None:
        if goal := fact.goal:
            fact.goal, work = None, tuple((Line(side, Why.either_way()),) for side in fact.shown)
            fact.cases += self._cases(_Path(goal, fact, facts, fact.sides, work))

    def _cases(self, path: _Path) -> Iterator[_Path]:
        goal = path.goal
        if goal.scope.is_empty():
            return
        if isinstance(goal.proof, steps.Done):
            self._lines += sum(map(len, path.work))
            if self._lines > _MOST_LINES:
                raise UnfitError
            yield path
            return
        try:
            following = self._step(path, subgoals(goal))
        except NeedsCaseError as error:  # for a term that both sides have
            if not error.condition.variables <= goal.scope.variables:
                raise UnfitError from None
            split = replace(goal, proof=steps.Split(error.condition, goal.proof, goal.proof))
            following = [replace(path, goal=each) for each in subgoals(split)]
        for each in following:
            yield from self._cases(each)

    def _step(self, path: _Path, goals: Sequence[Goal]) -> list[_Path]:
        match path.goal.proof:
            case steps.Pin(variable, value):
                path = self._rewritten(path, {}, {variable: value})
            case steps.Rewrite(moves):
                path = self._rewritten(path, moves, {})
            case steps.Clear(inverse):
                path = self._over_a_denominator(path, inverse)
            case steps.Use(multiples):
                for instance, multiple in multiples:
                    path = self._used(
                        path, _Use(path.facts[instance.hypothesis], instance, multiple)
                    )
            case steps.Induct(rank):
                *own, conclusion = goals
                facts = [self._hypothesis(path, goal, rank) for goal in own]
                for fact in facts:
                    self._prove(fact, facts)
                return [replace(path, goal=conclusion, facts=facts)]
        return [replace(path, goal=goal) for goal in goals]

    def _rewritten(
        self, path: _Path, moves: Mapping[Atom, steps.Move], values: Mapping[str, Linear]
    ) -> _Path:
        rules, scope = path.goal.rules, path.goal.scope
        if (claim := path.sides[0].as_atom()) and claim.name == CLAIM and claim in moves:
            return self._opened(path, claim)
        for number, old in enumerate(path.sides):
            new = rules.rewrite(old, moves, values, scope)
            own = step_reasons.applied(moves, old)
            if any(atom.name == CLAIM for atom in new.atoms) or not new - old:
                path = _with_side(path, number, new)
                continue
            cited = [
                _Use(path.facts[move.hypothesis], move)
                for _, move in own
                if isinstance(move, steps.Instance)
            ]
            path = replace(path, uses=(*path.uses, *cited))
            why = step_reasons.of_moves(own, self._rulebook, [use.fact for use in cited][:1])
            unfolds = all(isinstance(move, steps.Unfold) for _, move in own)
            path = self._arrived(path, number, new, why if own else None, unfolds)
            path = _boundary_joined(path, number) if unfolds else path
        return path

    def _opened(self, path: _Path, claim: Atom) -> _Path:
        """The kernel's first step is to write both sides in its normal form."""
        rules, statement = path.goal.rules, path.goal.rules.statement
        values = dict(zip(statement.indices, claim.indices, strict=True))
        for number, side in enumerate((statement.left, statement.right)):
            path = self._arrived(path, number, rules.translate(side, values, path.goal.scope, True))
        return path

    def _arrived(
        self,
        path: _Path,
        number: int,
        side: Polynomial,
        why: Why | None = None,
        unfolds: bool = True,
    ) -> _Path:
        """Definitions are unfolded one at a time, where they stand. The rest is one line."""
        situation = self._here(path)
        target = self._formula(path, side)
        *earlier, last = path.work[number]
        settled = (*earlier, last._replace(formula=situation.settled(last.formula)))
        path = _with_lines(_with_side(path, number, side), number, settled)
        stepping = {name_of(p) for p in rewriting.walk(path.work[number][-1].formula)}
        while unfolds and (values := self._unfolded(path, number, target, stepping)):
            stepping, why = stepping - set(map(name_of, values)), None
            line = situation.settled(replaced(path.work[number][-1].formula, values))
            path = _written(path, number, line, values_of(values, self._rulebook))
        before = path.work[number][-1].formula
        if not chains.gap(before, target):
            return path
        is_loose = any(isinstance(part, mdp.Mean) for part in inside(target))
        return _written(path, number, target, why or chains.change(before, target), is_loose)

    def _unfolded(
        self, path: _Path, number: int, target: Expr, stepping: set[str]
    ) -> dict[Basic, Expr]:
        """The outermost entries of the last line that the target no longer has."""
        rulebook, situation = self._rulebook, self._here(path)
        kept = rewriting.walk(target)
        if len(path.work[number]) > _MOST_LINES:
            raise UnfitError
        gone = {
            entry: value
            for entry, there in situation.places(path.work[number][-1].formula)
            if rulebook.defines(entry) and there.settled(entry) not in kept
            if name_of(entry) in stepping or not rulebook.is_recursive(name_of(entry))
            if not there.mentions_bound(entry) or name_of(entry) not in map(name_of, kept)
            if (value := rulebook.unfolded(entry, there)) is not None
        }
        names = {name_of(entry) for entry in gone}
        inner = {n for name in names for n in rulebook.unfolds_to[name] - rulebook.cycle(name)}
        return {entry: value for entry, value in gone.items() if name_of(entry) not in inner}

    def _over_a_denominator(self, path: _Path, inverse: Atom) -> _Path:
        degree = max(dict(monomial).get(inverse, 0) for monomial in path.goal.gap.terms)

        def numerator(side: Polynomial) -> Iterator[Polynomial]:
            for monomial, coefficient in side.terms.items():
                rest = tuple(item for item in monomial if item[0] != inverse)
                power = degree - dict(monomial).get(inverse, 0)
                yield Polynomial([(rest, coefficient)]) * inverse.parts[0] ** power

        below = self._formula(replace(path, denominator=S.One), inverse.parts[0])
        path = replace(path, denominator=mul(path.denominator, rewriting.power(below, S(-degree))))
        for number, side in enumerate(path.sides):
            top = Polynomial.total(numerator(side))
            why = Why.of("put over a common denominator", "cancel")
            path = _written(_with_side(path, number, top), number, self._formula(path, top), why)
        return path

    def _hypothesis(self, path: _Path, goal: Goal, rank: Linear | None) -> _Fact:
        """It keeps the sides of the claim that it came from, if it is that claim."""
        variables = sorted(p for p in points.points_in(goal.gap) if p.kind is Kind.POINT)
        named = dict(path.owner.points)
        for variable in (v for v in variables if not v.name.startswith(points.FIXED)):
            outer = self._situation(goal.scope, named)
            named.setdefault(variable, outer.fresh(like=mdp.State("s")))
        situation = self._situation(goal.scope, named)
        fact = _Fact(path.sides, (), situation, named, goal, rank)
        gap = goal.gap.scaled(path.owner.scale)
        if path.sides[0] - path.sides[1] - gap or _share_terms(*path.sides):
            fact.sides = _parted(gap, *path.sides)
        sign = -1 if max(fact.sides[0].terms.values(), default=0) < 0 else 1
        fact.sides = fact.sides[0].scaled(sign), fact.sides[1].scaled(sign)
        fact.scale = path.owner.scale * sign
        shown = [self._collected(side, situation, named) for side in fact.sides]
        for number, lines in enumerate(path.work):
            last = self._here(path).settled(lines[-1].formula)
            if normal(last) == normal(shown[number]):
                shown[number] = last
        fact.shown = shown
        return fact

    def _used(self, path: _Path, use: _Use) -> _Path:
        """One line brings out a multiple of a side of the fact, and the next puts in the other."""
        goal, fact, instance = path.goal, use.fact, use.instance
        parts = self._instances(goal, fact, instance)
        hole = steps.gap_hole(parts[0] - parts[1])
        if not fact.shown:
            parts = _parted(parts[0], *path.sides)
        # The left side loses multiple × (first - second), or else the right side gains it.
        scale = ratio(path.owner.scale, fact.scale)
        options = [
            (number, old, use.multiple.scaled(scale if number == old else -scale))
            for number, old in ((0, 0), (1, 1), (0, 1), (1, 0))
        ]

        def times(multiple: Polynomial, part: Polynomial) -> Polynomial:
            return points.total(instance.summed, plug(multiple, hole, part))

        def misfit(option: tuple[int, int, Polynomial]) -> tuple[bool, int]:
            side, taken = path.sides[option[0]], times(option[2], parts[option[1]])
            return not taken, len((side - taken).terms) - len(side.terms)

        number, old, multiple = min(options, key=misfit)
        rest = path.sides[number] - times(multiple, parts[old])
        stated = self._stated(path, use, parts)
        at = [value for _, value in instance.points]
        mark = points.function("arbitrary", MARK_NAME, *at) if at else Polynomial.of(hole)
        marked = self._formula(replace(path, denominator=S.One), times(multiple, mark))
        others = self._formula(replace(path, denominator=S.One), rest)
        exposed, line = (
            mul(add(others, self._filled(marked, side, path, use)), path.denominator)
            for side in (stated[old], stated[1 - old])
        )
        undone = [m for moves in instance.rewrites for m in step_reasons.applied(moves, None)]
        before = self._here(path).settled(path.work[number][-1].formula)
        why = step_reasons.of_exposing(before, exposed, undone, self._rulebook)
        path = _written(path, number, exposed, why)
        path = _written(path, number, line, Why.either_way(fact if fact.shown else "by assumption"))
        path = _with_side(path, number, rest + times(multiple, parts[1 - old]))
        path = replace(path, uses=(*path.uses, use) if fact.shown else path.uses)
        if instance.rewrites:
            again = step_reasons.of_moves(undone, self._rulebook, ())
            path = self._arrived(path, number, path.sides[number], again, unfolds=False)
        return path

    def _instances(self, goal: Goal, fact: _Fact, instance: steps.Instance) -> Sides:
        def of(side: Polynomial) -> Polynomial:
            rules = Rules(
                goal.rules.statement, goal.rules.terminations, [KnownZero((), side, None)]
            )
            return rules.instance(replace(instance, hypothesis=0), {}, goal.scope) or ZERO

        return of(fact.sides[0]), of(fact.sides[1])

    def _stated(self, path: _Path, use: _Use, parts: Sides) -> Sequence[Expr]:
        """The sides of the fact as its lemma has them, at the indices at which it is used."""
        if not use.fact.shown:
            return [self._formula(replace(path, denominator=S.One), part) for part in parts]
        transcriber = Transcriber(self._source, self._here(path))
        values = {
            self._source.names.variable(name): transcriber.position(value)
            for name, value in use.instance.values.items()
        }
        return [replaced(side, values) for side in use.fact.shown]

    def _filled(self, marked: Expr, side: Expr, path: _Path, use: _Use) -> Expr:
        """With the side in place of each mark, at the state that the mark has."""
        own = [use.fact.points.get(variable) for variable, _ in use.instance.points]
        values = {}
        for mark, there in self._here(path).places(marked):
            if mark in MARKS.values() or isinstance(mark, MARK_AT):
                apart = there.renamed(side, frozenset(filter(None, own)))
                values[mark] = _at_points(apart, dict(zip(own, mark.args, strict=False)))
        return self._here(path).settled(replaced(marked, values))

    def _write_up(self, fact: _Fact) -> None:
        """Those that rest on one another are proved by one induction."""
        circle = [other for other in fact.rests_on() if fact in other.rests_on()]
        uses = [use for other in circle for case in other.cases for use in case.uses]
        plan = self._plan(fact, [use for use in uses if use.fact in circle]) if circle else None
        if plan:
            plan = replace(plan, partners=tuple(each.lemma for each in circle if each is not fact))
        hypothesis = "induction hypothesis" if fact.rank else "the claim, one step later"

        def cited(reason: Phrase, case: Situation) -> Phrase:
            parts = (_stated_as(p).lemma if isinstance(p, _Fact) else p for p in reason.parts)
            parts = (replaced(p, case.pins) if isinstance(p, Eq) else p for p in parts)
            return Phrase(*(hypothesis if part is fact.lemma else part for part in parts))

        found, subject = [], plan.variable if plan else None
        cases = [
            (self._situation(p.goal.scope, fact.points).pinned(subject), p) for p in fact.cases
        ]
        for case, path in sorted(cases, key=lambda pair: _special_first(pair[0])):
            work = [_without_repeats(lines, case) for lines in path.work]
            each = chains.calculation(work, case, fact.situation, self._rulebook, subject)
            is_step = any(use.fact in circle for use in path.uses)
            role = "step" if is_step else "base" if plan and fact.rank else "direct"
            links = tuple((line, cited(reason, case)) for line, reason in each.links)
            found.append(replace(each, links=links, role=role))  # type: ignore[arg-type]
        fact.lemma.calculations = tuple(sorted(found, key=lambda each: each.role))
        fact.lemma.descent, fact.lemma.title = plan, lemmas.title(fact.shown, self._rulebook)

    def _plan(self, fact: _Fact, uses: Sequence[_Use]) -> InductionPlan:
        names, transcriber = self._source.names, Transcriber(self._source, fact.situation)
        shifts = {tuple(sorted(use.instance.values.items())) for use in uses}
        moved = {
            name: transcriber.position(value)
            for name, value in min(shifts)
            if len(shifts) == 1 and value.variables == {name}
        }
        if fact.rank is None:
            scalars = {m: 1 for use in uses for m in use.multiple.terms}
            shared = [a for a in min(scalars) if all(a in m for m in scalars) and _is_scalar(a[0])]
            factor = transcriber.formula(Polynomial.of(tuple(shared))) if shared else None
            variable = names.variable(min(moved)) if moved else None
            return InductionPlan("contraction", variable, tuple(moved.values()), factor)
        rates = dict(fact.rank.terms)
        lowering = (n for n in moved if rates.get(n, 0) * form(moved[n]).constant < 0)
        name = next(lowering, max(rates))
        earlier = (moved.pop(name),) if name in moved else ()
        along = tuple((names.variable(n), value) for n, value in moved.items())
        kind = "upward" if rates[name] > 0 else "downward"
        return InductionPlan(kind, names.variable(name), earlier, along=along)  # type: ignore[arg-type]

    def _formula(self, path: _Path, side: Polynomial) -> Expr:
        like = (line.formula for lines in path.work for line in lines[-1:])
        top = self._collected(side, self._here(path), path.owner.points, *like)
        return mul(top, path.denominator)

    def _collected(
        self, side: Polynomial, situation: Situation, named: Mapping[Atom, Basic], *like: Basic
    ) -> Expr:
        plain = situation.settled(Transcriber(self._source, situation, named).formula(side))
        return collected(normal(plain), situation, *self._like, *like)

    def _here(self, path: _Path) -> Situation:
        return self._situation(path.goal.scope, path.owner.points).pinned()

    def _situation(self, scope: Scope, named: Mapping[Atom, Basic]) -> Situation:
        names = self._source.names
        free = self._fixed.union(map(names.variable, scope.variables), named.values())
        conditions = (from_statement(condition, self._source) for condition in scope.conditions)
        return Situation(names.objects, free=free).assuming(*conditions)


def _with_side(path: _Path, number: int, side: Polynomial) -> _Path:
    return replace(path, sides=(path.sides[0], side) if number else (side, path.sides[1]))


def _written(path: _Path, number: int, formula: Expr, why: Why, is_loose: bool = False) -> _Path:
    lines = path.work[number]
    if lines[-1].is_loose and not chains.gap(lines[-1].formula, formula):
        lines, why = lines[:-1], lines[-1].why
    return _with_lines(path, number, (*lines, Line(formula, why, is_loose)))


def _with_lines(path: _Path, number: int, lines: tuple[Line, ...]) -> _Path:
    return replace(path, work=(path.work[0], lines) if number else (lines, path.work[1]))


def _boundary_joined(path: _Path, number: int) -> _Path:
    """A recursion is unrolled as far as its boundary, whose value needs no line of its own."""
    *earlier, last = path.work[number]
    if not earlier or step_reasons.UNROLL not in earlier[-1].why.forwards.parts:
        return path
    return _with_lines(path, number, (*earlier[:-1], earlier[-1]._replace(formula=last.formula)))


def _without_repeats(lines: Sequence[Line], case: Situation) -> list[Line]:
    """In one case, a move may change nothing, or lead back to an earlier line."""
    kept: list[Line] = []
    for line in lines:
        line = line._replace(formula=case.settled(line.formula))
        same = next((n for n, each in enumerate(kept) if alike(each.formula, line.formula)), None)
        if same is not None:
            del kept[same + 1 :]
        elif kept[1:] and step_reasons.is_repeated(kept[-1].why, line.why):
            kept[-1] = line._replace(why=step_reasons.repeated(line.why))
        else:
            kept.append(line)
    return kept


def _special_first(case: Situation) -> tuple[int, list[int]]:
    return -len(case.pins), [abs(form(value).constant) for value in case.pins.values()]


def _share_terms(left: Polynomial, right: Polynomial) -> bool:
    return bool(left.terms.items() & right.terms.items())


def _parted(gap: Polynomial, left: Polynomial, right: Polynomial) -> Sides:
    """An equation for `gap = 0`. Its terms stay on the side that has them, or has their like."""
    for look in (tuple, _outline):
        mine, theirs = ({*map(look, side.terms)} for side in (left, right))
        if all((look(m) in mine) != (look(m) in theirs) for m in gap.terms if look is _outline):
            first = Polynomial(item for item in gap.terms.items() if look(item[0]) in mine)
            if first and {*map(look, gap.terms)} <= mine | theirs:
                return first, first - gap
    heaviest = max(gap.atoms, key=lambda atom: (_weight(atom), atom), default=None)
    group = {heaviest}
    if heaviest and heaviest.kind is Kind.MEAN:
        group |= {atom for atom in gap.atoms if atom.name == heaviest.name}
    first = Polynomial(item for item in gap.terms.items() if group & dict(item[0]).keys())
    return first, first - gap


def _outline(monomial: Monomial) -> frozenset[tuple[str, str]]:
    """What it is made of, whatever the times and the states."""
    parts = (inner for atom, _ in monomial for inner in within(atom))
    kinds = (Kind.REF, Kind.MEAN, Kind.SLOPE, Kind.APPLY)
    named = (p for p in parts if p.kind in kinds or (p.kind is Kind.ENTRY and p.indices))
    return frozenset((p.kind, p.name) for p in named if p.name != "start:")


def _weight(atom: Atom) -> int:
    heavy = {Kind.REF: 100, Kind.SLOPE: 100, Kind.MEAN: 20, Kind.SUM: 10, Kind.SERIES: 10}
    return sum(heavy.get(inner.kind, 1) for inner in within(atom))


def _is_scalar(atom: Atom) -> bool:
    return atom.kind is Kind.ENTRY and not atom.indices


def _at_points(expr: Expr, values: Mapping[Basic | None, Basic]) -> Expr:
    """An expectation that starts from S[0] = s goes on from time t, once s is the state S[t]."""
    for point, value in values.items():
        if value.is_Indexed:
            start = rewriting.equation(value.base[0], point)
            for mean in [p for p in rewriting.walk(expr) if start in p.args]:
                visits = (p for p in inside(mean) if p.is_Indexed and mdp.point_sort(p))
                later = {v: v.base[add(v.indices[0], value.indices[0])] for v in visits}
                expr = replaced(expr, {mean: replaced(mean, {start: value, **later})})
        expr = replaced(expr, {point: value})
    return expr


def _stated_as(fact: _Fact) -> _Fact:
    """One that only restates the lemma that it uses gives way to that lemma."""
    uses = [use.fact for case in fact.cases for use in case.uses]
    if len(uses) == 1 == len(fact.cases) and fact not in (inner := uses[0]).rests_on():
        first = dict.fromkeys({*inner.points.values()} - {*fact.points.values()}, STATES[0])
        is_same = all(map(alike, (_at_points(side, first) for side in inner.shown), fact.shown))
        is_alone = all(
            other is inner or inner not in other.rests_on() for other in inner.rests_on()
        )
        if is_same and is_alone and fact.situation.holds(*inner.situation.conditions):
            return _stated_as(inner)
    return fact
