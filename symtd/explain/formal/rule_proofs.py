"""The laws that put equals for equals: in a term, in an atom, and by a definition or hypothesis."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import reduce

from symtd.explain.formal.atom_proofs import inverted
from symtd.explain.formal.lean_terms import cases_of, outermost
from symtd.explain.formal.lemma_book import ProofPlace, applied_to
from symtd.explain.formal.reasons import canonical, derived, proves
from symtd.explain.formal.ring_proofs import (
    Derived,
    applied,
    binders_of,
    combined,
    congruent,
    fold_name,
    name_of,
)
from symtd.explain.formal.ring_trees import RingOperation, Tree, tree_of
from symtd.kernel.laws import Law
from symtd.kernel.polynomial import FOLDS, Atom, Kind, Polynomial, Values
from symtd.kernel.ranges import Range
from symtd.statement import terms
from symtd.statement.claims import Region
from symtd.statement.terms import Term


@proves(Law.TERM)
def _term(
    place: ProofPlace,
    result: Polynomial,
    whole: Term,
    values: Values,
    translated: Callable[[Term], Polynomial],
) -> Derived:
    """It follows the brackets that the statement was printed with."""
    at = place.spelled(values)

    def walk(part: Term) -> Derived:
        match term := outermost(part):
            case RingOperation(operands=operands):
                return _operated(term.name, [*map(walk, operands)], term.exponent, place)
            case terms.If(condition):
                relation, then, otherwise = cases_of(term)
                test, value = place.condition(condition, at, relation), condition.substitute(values)
                conditions = (value, -value) if relation == "=" else (value,)
                if place.implies(*conditions):
                    return walk(then).after(f"(if_pos {place.shown(test, *conditions)})")
                fails = place.shown(f"¬({test})", unless=conditions)
                return walk(otherwise).after(f"(if_neg {fails})")
            case terms.Power(base, exponent) if term is whole:
                x, n = canonical(translated(base), place), place.tidied(place.index(exponent, at))
                return derived(result, place).after(congruent("zpow_c", str(x), n[1]))
        return derived(translated(term), place)

    return walk(whole)


@proves(Law.REPLACE)
def _replace(
    place: ProofPlace, _: Polynomial, before: Polynomial, changed: Mapping[Atom, Polynomial]
) -> Derived:
    proofs: dict[Tree, Derived] = {atom: derived(new, place) for atom, new in changed.items()}

    def walk(tree: Tree) -> Derived:
        if isinstance(tree, RingOperation):
            return _operated(tree.name, [*map(walk, tree.operands)], tree.exponent, place)
        return proofs.get(tree, Derived(tree))

    return walk(tree_of(before))


def _operated(name: str, operands: Sequence[Derived], exponent: int, place: ProofPlace) -> Derived:
    if name == "div":
        return applied("quotient", "mul", operands[0], inverted(operands[1], place))
    if name == "inv":
        return inverted(operands[0], place)
    return combined(name, *operands, exponent=exponent)


@proves(Law.INDICES)
def _indices(place: ProofPlace, result: Polynomial, head: Atom | Range, values: Values) -> Derived:
    at = place.spelled(values)
    proofs = [place.tidied(place.index(index, at))[1] for index in head.indices]
    if isinstance(head, Range) or head.kind in FOLDS:
        lemma = f"{fold_name(head)}_at"
    elif head.kind is Kind.POWER:
        lemma = "zpow_c rfl"
    else:
        proofs += ["rfl"] * (head.name in place.book.vectors)
        lemma = f"{_entry_lemma(len(proofs), place)} {name_of(head, place)}" if proofs else ""
    return derived(result, place).after(congruent(lemma, *proofs))


def _entry_lemma(arity: int, place: ProofPlace) -> str:
    a, b = ([f"{letter}{n}" for n in range(arity)] for letter in "ab")
    return place.book.lemma(
        f"(F : {'Int → ' * arity}K) {{{' '.join(a + b)} : Int}} "
        + "".join(map("(_ : {} = {}) ".format, a, b))
        + f": F {' '.join(a)} = F {' '.join(b)} := by subst_vars; rfl"
    )


@proves(Law.PARTS)
def _parts(
    place: ProofPlace, result: Polynomial, atom: Atom, parts: Sequence[Polynomial]
) -> Derived:
    proofs = [canonical(part, place) for part in parts]
    if not any(part.proof for part in proofs):
        return derived(result, place)
    binders = binders_of(atom.kind, atom.name, place), "j"
    inside = " ".join(map("(fun {} => {})".format, binders, proofs))
    return derived(result, place).after(f"({fold_name(atom)}_c {inside})")


@proves(Law.DEFINITION)
def _definition(
    place: ProofPlace, result: Polynomial, name: str, values: Values, domain: Region
) -> Derived:
    equation = f"{place.book.names['defined', name, len(values)]}_is"
    blanks = "_" * (len(values) + (name in place.book.vectors))
    arguments = [*blanks, *place.all_hold(domain, place.spelled(values))]
    return derived(result, place).after(applied_to(equation, arguments))


@proves(Law.HYPOTHESIS)
def _hypothesis(
    place: ProofPlace,
    result: Polynomial,
    number: int,
    region: Region,
    values: Values,
    stages: Sequence[Polynomial],
) -> Derived:
    """Unlike the others, its proof is that the tree equals 0."""
    at = place.spelled(values)
    known = " ".join([place.hypotheses[number](at, place), *place.all_hold(region, at)])
    proofs = filter(None, (canonical(stage, place).proof for stage in stages))
    return Derived(tree_of(result), reduce("(also_zero {} {})".format, proofs, f"({known})"))


@proves(Law.SUBTRACT)
def _subtract(place: ProofPlace, _: Polynomial, plain: Polynomial, zero: Polynomial) -> Derived:
    x = derived(plain, place)
    return applied("minus_zero", "sub", x, derived(zero, place)) if zero else x
