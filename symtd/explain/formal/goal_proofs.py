"""Tactics for each step of a certificate. The kernel says which goals are left after it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce

from symtd.explain.formal import recurrence_proofs, rule_proofs  # noqa: F401  (for their laws)
from symtd.explain.formal.atom_proofs import dotted
from symtd.explain.formal.denominator_proofs import cleared
from symtd.explain.formal.index_text import NOUGHT, IndexTexts
from symtd.explain.formal.lean_terms import NotExportableError
from symtd.explain.formal.lemma_book import NO_RULE, ProofPlace
from symtd.explain.formal.reasons import canonical, derived, given
from symtd.explain.formal.ring_proofs import Derived, expression, rearranged
from symtd.explain.formal.ring_trees import coefficient_of, joined, node, tree_of
from symtd.kernel import certificate as steps
from symtd.kernel.checker import Goal, subgoals
from symtd.kernel.polynomial import ZERO, Polynomial
from symtd.statement.integers import FALSE
from symtd.statement.linear import Linear


def tactics(goal: Goal, place: ProofPlace) -> Iterator[str]:
    """Lines that prove `gap = 0`."""
    if goal.scope.is_empty():
        yield f"exact False.elim {place.shown('False', FALSE)}"
        return
    if not goal.gap:
        yield "rfl"
        return
    *cases, rest = subgoals(goal)
    match goal.proof:
        case steps.Split(condition):
            test = place.condition(condition)
            name, then = place.knowing((test, condition))
            _, otherwise = place.knowing((f"¬({test})", condition.negated()))
            yield f"by_cases {name} : {test}"
            yield from bullet(tactics(cases[0], then))
            yield from bullet(tactics(rest, otherwise))
            return
        case steps.Pin(variable, value):
            same = place.equal(place.book.variable(variable), place.index(value))
            if same != "rfl" and variable in goal.gap.variables:
                yield f"rewrite [{same}]"
            yield from _towards(canonical(rest.gap, place))
        case steps.Rewrite():
            yield from _towards(canonical(rest.gap, place))
        case steps.Clear(inverse):
            yield f"refine tr {cleared(goal, inverse, rest.gap, place)} (times_zero ?_)"
        case steps.Use(multiples):
            zeros = [zero for pair in multiples for zero in _multiples(*pair, goal, place)]
            whole = joined("add", [tree_of(rest.gap), *(zero.tree for zero in zeros)])
            proof = reduce("(plus_zero {} {})".format, zeros, "?_")
            yield f"refine tr {rearranged(given(goal.gap), whole, place)} {proof}"
        case steps.Induct(rank, hypotheses) if rank is not None:
            yield from _induction(rank, hypotheses, cases, place)
            known = [partial(_fact, rank, n, False) for n in range(len(hypotheses))]
            place = replace(place, hypotheses=known)
        case _:
            raise NotExportableError(NO_RULE)
    yield from tactics(rest, place)


def bullet(lines: Iterator[str]) -> Iterator[str]:
    for n, line in enumerate(lines):
        yield f"  {line}" if n else f"· {line}"


def _towards(gap: Derived) -> list[str]:
    return [f"refine tr {gap} ?_"] if gap.proof else []


def _induction(
    rank: Linear, hypotheses: Sequence[steps.Hypothesis], goals: Sequence[Goal], outer: ProofPlace
) -> Iterator[str]:
    earlier = [partial(_fact, rank, n, True) for n in range(len(hypotheses))]
    place = ProofPlace(outer.book, (), earlier, in_induction=True)
    indices = " ".join([*(str(place.book.variable(v)) for v in place.book.statement.indices), "j"])
    regions = [place.facts_of(each.region, {}) for each in hypotheses]
    claims = []
    for each, region in zip(hypotheses, regions, strict=True):
        conditions = [f"{place.index(rank).text} = rank", *(text for text, _ in region)]
        gap = expression(each.gap, place)
        claims.append(f"(∀ {indices} : Int, {' → '.join(conditions)} → {gap} = 0)")
    yield f"have known : ∀ rank : Int, {' ∧ '.join(claims)} ∧ True := by"
    yield f"  refine induction _ fun rank earlier => ⟨{'?_, ' * len(claims)}trivial⟩"
    for goal, region in zip(goals, regions, strict=True):
        names, inside = place.knowing(*region)
        yield f"  · intro {indices} at_rank {names}".rstrip()
        yield from (f"    {line}" for line in tactics(goal, inside))


def _fact(rank: Linear, n: int, is_assumed: bool, at: IndexTexts, place: ProofPlace) -> str:
    own = place.index(rank, at)
    source = f"(known {own})"
    if is_assumed:
        falls = place.below(own, place.index(rank))
        source = f"(earlier {own} {place.at_most(NOUGHT, own)} (lower at_rank {falls}))"
    indices = (place.index(Linear.variable(name), at) for name in place.book.statement.indices)
    return " ".join([f"{source}{'.2' * n}.1", *map(str, indices), "j", "rfl"])


def _multiples(
    instance: steps.Instance, multiple: Polynomial, goal: Goal, place: ProofPlace
) -> Iterator[Derived]:
    """The parts of a multiple of a hypothesis, each with a proof that it is 0."""
    zero = derived(goal.rules.instance(instance, {}, goal.scope) or ZERO, place)
    hole = steps.gap_hole(zero.value)
    for atom in multiple.atoms:
        part = zero
        if hole in atom.sides:
            other = atom.sides[atom.sides[0] == hole]
            product = dotted(Derived(other), Derived(zero.tree), place)
            proof = f"(dot_zero d (fun j => {expression(other, place)}) fun j => {zero})"
            part = Derived(product.tree, f"(also_zero {proof} {product})")
        elif atom != hole:
            continue
        factor = tree_of(coefficient_of(multiple, atom))
        yield Derived(node("mul", factor, part.tree), f"(times_zero {part})")
