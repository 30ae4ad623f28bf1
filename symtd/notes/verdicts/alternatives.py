"""Which conditions a step is read under. It is refuted only if it fails under all of them."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from itertools import islice, product

from symtd.notes import trees
from symtd.notes.context.facts import (
    Binary,
    Bound,
    Equal,
    Fact,
    Fixed,
    StatedRange,
    is_constant,
    is_everywhere,
)
from symtd.notes.context.formula import Context
from symtd.notes.context.outline import Outline
from symtd.notes.verdicts import conventions
from symtd.notes.verdicts.conventions import END
from symtd.notes.verdicts.step_claims import Claim, Rival
from symtd.statement import terms
from symtd.statement.linear import Linear
from symtd.statement.terms import HORIZON
from symtd.statement.traversal import free_variables, names_in, own_forms, subterms

MAX_SINGLE, MAX_COMBINED, MAX_CUSTOMARY = 24, 12, 4


def stated(context: Context) -> list[Fact]:
    """What certainly holds: the comments, and the ranges and flags written beside the step."""
    beside = (*context.attached, *context.leading)
    flags = [fact for fact in (*beside, *context.earlier) if isinstance(fact, Binary)]
    ranges = [fact for fact in beside if isinstance(fact, StatedRange)]
    return [*(fact for fact in context.assumed if type(fact) is not Fact), *ranges, *flags]


def announced(claim: Claim, context: Context) -> list[Fact]:
    """The special case that the step's own sentence announces, if the step has put it in."""
    beside = dict.fromkeys((*context.attached, *context.leading))
    cases = [f for f in beside if isinstance(f, Equal | Fixed) and _bears(claim, f)]
    if len(set(map(_subject, cases))) < len(cases):
        return []
    found: list[Fact] = [fact for fact in beside if isinstance(fact, Bound)]
    for fact in cases:
        if isinstance(fact, Fixed):
            found += [fact] * (fact in context.attached or _is_put_in(claim, fact))
        # A formula quoted as the reason for a step is no licence to override its definition.
        elif is_constant(fact) or fact.left.name not in claim.definitions:
            found += [fact] * _is_put_in(claim, fact)
    return found


def standing(claim: Claim, context: Context) -> list[Fact]:
    """Ranges and bounds from earlier in the note, as far as they only trim an edge."""
    return [
        fact
        for fact in context.earlier
        if isinstance(fact, Bound)
        or (
            isinstance(fact, StatedRange)
            and _narrows(claim, fact.form)
            and claim.region.is_edge(fact.form)
        )
    ]


def possible(claim: Claim, context: Context, outline: Outline) -> Iterator[Sequence[Fact]]:
    """Each possibility alone, and then together, with one choice for each subject."""
    candidates = [
        *conventions.unwritten(claim, outline),
        *_mentioned(claim, context),
        *conventions.special_cases(claim, context),
        *inherited(claim),
        *_rivals(claim),
        *(StatedRange(claim.notation.indices.inequality(form), form) for form in _narrower(claim)),
    ]
    candidates = [fact for fact in dict.fromkeys(candidates) if fact not in claim.facts]
    ranges = [fact for fact in candidates if isinstance(fact, StatedRange)]
    yield from [[fact] for fact in candidates if not isinstance(fact, StatedRange)][:MAX_SINGLE]
    yield from islice(customary(claim, outline), 1, MAX_CUSTOMARY)
    choices: dict[Hashable, list[Fact]] = {}
    for fact in candidates:
        choices.setdefault(_subject(fact), []).append(fact)
    if len(choices) > 1:
        for together in islice(product(*choices.values()), MAX_COMBINED):
            yield _consistent(claim, together)
    yield from ([fact] for fact in ranges[:MAX_SINGLE])  # last, since few are still open by then


def customary(claim: Claim, outline: Outline) -> Iterator[Sequence[Fact]]:
    """No convention, and then all that bear on the step, with one choice for each subject.

    Last comes the latest equation that the note gives for a symbol besides its definition.
    """
    yield ()
    choices: dict[Hashable, list[Fact]] = {}
    for fact in conventions.unwritten(claim, outline):
        choices.setdefault(_subject(fact), []).append(fact)
    yield from islice(product(*choices.values()), MAX_CUSTOMARY if choices else 0)
    yield from ([rival] for rival in [*_rivals(claim)][-1:] if not claim.equation)


def _consistent(claim: Claim, together: Sequence[Fact]) -> list[Fact]:
    """Narrower ranges must not add up to no range at all."""
    kept: list[Fact] = []
    forms: list[Linear] = []
    for fact in together:
        if claim.region.allows(*forms, *fact.forms):
            kept.append(fact)
            forms += fact.forms
    return kept


def _subject(fact: Fact) -> Hashable:
    """Facts with the same subject are alternatives."""
    match fact:
        case Equal():
            return fact.left.name, bool(trees.variables(fact.right))
        case Fixed():
            return fact.subject
        case Rival():
            return fact.equation.clause.left.name
        case StatedRange() if len(fact.form.terms) > 2:
            return fact.form.variables
    return fact


def _bears(claim: Claim, fact: Equal | Fixed) -> bool:
    if isinstance(fact, Fixed):
        return fact.form.variables <= claim.variables and claim.region.allows(*fact.forms)
    reached = [term for side in (claim.left, claim.right) for term in claim.reached(side)]
    return fact.left.name in names_in(*reached) - names_in(fact.right)


def _is_put_in(claim: Claim, fact: Equal | Fixed) -> bool:
    """Whoever has set λ = 1 does not go on to write λ in the result."""
    if isinstance(fact, Equal):
        return fact.left.name not in names_in(claim.right) or not is_everywhere(fact)
    is_new = len(fact.form.terms) > 1 and not fact.subject & free_variables(claim.left)
    return is_new or not fact.subject <= free_variables(claim.right)


def _mentioned(claim: Claim, context: Context) -> Iterator[Fact]:
    beside = (*context.attached, *context.leading)
    for fact in (*beside, *context.nearby, *reversed(context.earlier)):
        is_near = fact in context.nearby
        if isinstance(fact, Equal | Fixed) and _bears(claim, fact):
            relates_indices = is_near and isinstance(fact, Fixed) and len(fact.form.terms) > 1
            if fact in beside or relates_indices or _is_put_in(claim, fact):
                yield fact
        elif isinstance(fact, StatedRange) and (is_near or fact.form.coefficient(HORIZON) >= 0):
            yield from [fact] if _narrows(claim, fact.form) else ()


def inherited(claim: Claim) -> Iterator[Fact]:
    """Special cases under which a definition was written, and which left no trace in it."""
    equations = claim.defining_equations()
    long = [equation.clause.right for equation in equations if equation.clause.is_long]
    for equation in equations:
        context, clause = equation.formula.context, equation.clause
        earlier = context.earlier if clause.is_long else ()
        for fact in (*context.leading, *context.nearby, *earlier):
            if isinstance(fact, Equal) and is_constant(fact) and is_everywhere(fact):
                is_gone = fact.left.name not in names_in(clause.left, clause.right, *long)
            elif isinstance(fact, Fixed):
                is_gone = not fact.subject & trees.variables(clause.left, clause.right, *long)
            else:
                continue
            if is_gone and _bears(claim, fact):
                yield fact


def _rivals(claim: Claim) -> Iterator[Fact]:
    for name in claim.definitions:
        for equation in claim.glossary.rivals(name, claim.position):
            if equation.position != claim.position:
                yield Rival.of(equation)


def _narrower(claim: Claim) -> Iterator[Linear]:
    """Away from each edge that the note does not state, and on one side of the episode's end."""
    certain = {form for fact in claim.facts for form in fact.forms}
    forms = [form - 1 for form in claim.region.essential() if form not in certain]
    on_right = names_in(claim.right)
    for symbol in trees.symbols(claim.left, claim.right):
        ahead = [index for index in own_forms(symbol) if len(index.terms) > 1]
        forms += [END - 1 - index for index in ahead]
        clauses = claim.definitions.get(symbol.name, ())
        if symbol.name not in on_right and trees.has_cases(*(c.right for c in clauses)):
            forms += [index - END for index in ahead]
    # A sum that stops at the end agrees with one that runs on, if nothing is earned after it.
    for side, other in ((claim.left, claim.right), (claim.right, claim.left)):
        if HORIZON not in trees.variables(*claim.reached(other)):
            cuts = (t.condition for t in subterms(side) if isinstance(t, terms.If))
            forms += [cut * sign for cut in cuts if (sign := cut.coefficient(HORIZON))]
    return (form for form in forms if _narrows(claim, form))


def _narrows(claim: Claim, form: Linear) -> bool:
    region = claim.region
    is_new = form.variables <= claim.variables and not region.implies(form)
    return is_new and region.leaves_room(form)
