"""Replays a certificate against a statement."""

from __future__ import annotations

from dataclasses import dataclass, replace

from symtd.kernel import certificate as steps
from symtd.kernel.certificate import Certificate, Proof
from symtd.kernel.denominators import clear, divided_by
from symtd.kernel.effort import MAX_EFFORT, Cache, limited
from symtd.kernel.points import FIXED, total
from symtd.kernel.polynomial import ZERO, Kind, Polynomial, plug, within
from symtd.kernel.power_series import has_scalar_factors, orders
from symtd.kernel.rules import KnownZero, Rules
from symtd.kernel.scope import RejectedError, Scope
from symtd.kernel.totality import check_totality
from symtd.kernel.weakening import weakened
from symtd.statement.claims import Statement
from symtd.statement.linear import Linear

_CACHE: Cache = {}  # the check takes no result from the search


@dataclass(frozen=True)
class Goal:
    """That `proof` shows `gap = 0` throughout `scope`."""

    proof: Proof
    gap: Polynomial
    scope: Scope
    rules: Rules


def check(statement: Statement, certificate: Certificate) -> None:
    """Returns only if both sides have a value, and the same one, at every admissible index.

    >>> from symtd.statement import builder, claims, terms
    >>> x = terms.Scalar("x")
    >>> statement = builder.build(claims.Draft(terms.difference(x, x), terms.ZERO))
    >>> unfold = {Rules(statement, {}).claim().atoms[0]: steps.Unfold()}
    >>> check(statement, Certificate({}, (steps.Rewrite(unfold, steps.Done()),)))
    >>> check(statement, Certificate({}, (steps.Done(),)))
    Traceback (most recent call last):
    symtd.kernel.scope.RejectedError: the two sides are not shown to be equal
    """
    with limited(MAX_EFFORT, _CACHE):
        pending = first_goals(statement, certificate)
        while pending:
            pending += subgoals(pending.pop())


def first_goals(statement: Statement, certificate: Certificate) -> list[Goal]:
    statement = weakened(statement, certificate.weakening)
    root = Scope(frozenset(statement.indices))
    check_totality(statement, certificate.terminations, root)
    if len(certificate.proofs) != len(statement.regions):
        raise RejectedError("the proofs do not cover the regions")
    rules = Rules(statement, certificate.terminations).with_premises()
    return [
        Goal(proof, rules.claim(), root.assuming(*region), rules)
        for region, proof in zip(statement.regions, certificate.proofs, strict=True)
    ]


def subgoals(goal: Goal) -> list[Goal]:
    """What is left to show after the first step of the proof."""
    gap, scope, rules = goal.gap, goal.scope, goal.rules
    match goal.proof:
        case steps.Done():
            if gap and not scope.is_empty():
                raise RejectedError("the two sides are not shown to be equal")
            return []
        case steps.Split(condition, then, otherwise):
            return [
                replace(goal, proof=then, scope=scope.assuming(condition)),
                replace(goal, proof=otherwise, scope=scope.assuming(condition.negated())),
            ]
        case steps.Pin(variable, value, then):
            scope.require_known(value.variables | {variable})
            distance = value - Linear.variable(variable)
            if not scope.implies(distance, -distance):
                raise RejectedError(f"{variable} may differ from {value}")
            return [replace(goal, proof=then, gap=rules.rewrite(gap, {}, {variable: value}, scope))]
        case steps.Rewrite(moves, then):
            return [replace(goal, proof=then, gap=rules.rewrite(gap, moves, {}, scope))]
        case steps.Clear(inverse, then):
            # What is cancelled is not the zero polynomial, but a premise might make it 0.
            if any(fact.terms_of_use == "premise" for fact in rules.facts):
                rules = rules.knowing(())
            return [Goal(then, clear(gap, inverse, scope), scope, rules)]
        case steps.Use(multiples, then):
            for instance, multiple in multiples:
                gap -= _multiple(multiple, instance, rules, scope)
            return [replace(goal, proof=then, gap=gap)]
        case steps.Induct(rank, hypotheses, then):
            for hypothesis in hypotheses:
                scope.require_known(hypothesis.gap.variables)
                _require_well_formed(hypothesis.gap, rules)
            if rank is None:
                rules.require_power_series()
            else:
                scope.require_known(rank.variables)
            # Outer hypotheses are dropped: they hold only below the outer goal's indices.
            own = [
                Goal(
                    h.proof,
                    h.gap,
                    scope.restarted(h.region),
                    rules.knowing(_assumed(goal.proof, n)),
                )
                for n, h in enumerate(hypotheses)
            ]
            proved = rules.knowing([KnownZero(h.region, h.gap, None) for h in hypotheses])
            return [*own, Goal(then, gap, scope, proved)]
    raise RejectedError("a step is not one of the rules")


def _assumed(induction: steps.Induct, proving: int) -> list[KnownZero]:
    if induction.rank is not None:
        return [KnownZero(h.region, h.gap, induction.rank) for h in induction.hypotheses]
    orders(induction.hypotheses[proving].gap)  # raises unless it is a power series
    return [
        KnownZero(h.region, h.gap, None, "with a scalar" if n <= proving else "as a series")
        for n, h in enumerate(induction.hypotheses)
    ]


def _multiple(
    multiple: Polynomial, instance: steps.Instance, rules: Rules, scope: Scope
) -> Polynomial:
    _require_well_formed(multiple, rules)
    if (zero := rules.instance(instance, {}, scope)) is None:
        raise RejectedError("a hypothesis is used outside its region, or not at a lower rank")
    terms_of_use = rules.facts[instance.hypothesis].terms_of_use
    if terms_of_use == "premise":
        _require_no_division(multiple, rules)
    elif terms_of_use:
        orders(multiple)
    if terms_of_use == "with a scalar" and not has_scalar_factors(multiple):
        raise RejectedError("a hypothesis is used without raising its order")
    if any(v.kind is not Kind.POINT or v.name.startswith(FIXED) for v in instance.summed):
        raise RejectedError("only a variable point can be summed over")
    hole = steps.gap_hole(zero)
    if plug(multiple, hole, ZERO):
        raise RejectedError("what is subtracted is not a multiple of the hypothesis")
    product = total(instance.summed, plug(multiple, hole, zero))
    scope.require_known(product.variables)
    return product


def _require_no_division(multiple: Polynomial, rules: Rules) -> None:
    """From x·y = 0 it does not follow that y = 0. Dividing by an index is another matter."""
    nested = (part for atom in multiple.atoms for inner in within(atom) for part in inner.parts)
    for atom, exponent in (f for part in (multiple, *nested) for m in part.terms for f in m):
        is_inverse = (atom.kind, atom.name) == (Kind.CALL, "inverse")
        cancels = is_inverse and any(inner.kind is not Kind.INDEX for inner in atom.parts[0].atoms)
        may_hide_one = atom.kind in (Kind.REF, Kind.POWER) and divided_by(rules.statement)
        if cancels or may_hide_one or (exponent < 0 and atom.kind is not Kind.POWER):
            raise RejectedError("a condition is divided by something that it may make zero")


def _require_well_formed(polynomial: Polynomial, rules: Rules) -> None:
    """The kernel's own polynomials divide only as the claim does, but a certificate's might."""
    for atom, exponent in {factor for monomial in polynomial.terms for factor in monomial}:
        if atom.kind is Kind.POWER and not _is_base(atom.parts[0]):
            raise RejectedError("the certificate has a power of something that may be zero")
        if exponent < 1 and not atom.is_unit:
            raise RejectedError("the certificate divides by something that may be zero")
        cancels = exponent < 0 and atom.kind is not Kind.POWER
        divides = (
            cancels or atom.shape == "divisor" or (atom.kind, atom.name) == (Kind.CALL, "inverse")
        )
        if divides and not divided_by(rules.statement):
            raise RejectedError("the certificate divides, and the claim does not")
        if atom.kind in (Kind.ENTRY, Kind.REF) and atom != rules.entry(
            atom.kind, atom.name, atom.indices
        ):
            raise RejectedError("the certificate gives a name another sort")
        is_named = atom.kind is Kind.ENTRY or (atom.kind, atom.name) == (Kind.APPLY, "equal:")
        if atom.shape in ("flag", "divisor") and not is_named:
            raise RejectedError("the certificate gives an atom a sort that it cannot have")
        for part in atom.parts:
            _require_well_formed(part, rules)


def _is_base(value: Polynomial) -> bool:
    atom = value.as_atom()
    return (atom.kind, atom.shape) == (Kind.ENTRY, "divisor") if atom else bool(value.as_number())
