"""Infinite sums, inductions on their order, and premises: what each rule must refuse."""

from dataclasses import replace

import pytest
from sympy import Ne, Product, Sum, oo

from symtd import dot, mdp
from symtd.kernel import check
from symtd.kernel.certificate import (
    Clear,
    Done,
    Hypothesis,
    Induct,
    Instance,
    Peel,
    Rewrite,
    Split,
    Unfold,
    Use,
    gap_hole,
)
from symtd.kernel.polynomial import UNIT, ZERO, Atom, Kind, Polynomial, inverse
from symtd.kernel.power_series import has_scalar_factors, orders, require_decay, require_order_zero
from symtd.kernel.ranges import Range, closed
from symtd.kernel.scope import RejectedError
from symtd.kernel.totality import premises
from symtd.search.proof import find_certificate
from symtd.statement.claims import Restriction
from symtd.statement.linear import Linear
from tests.cases.vocabulary import G, T, a, b, eq, gamma, j, k, lam, t, x
from tests.kernel.claims import Claim, use

HORIZON = Linear.variable("T")
HOLE = Polynomial.of(gap_hole(ZERO))
GAMMA = Claim(gamma).gap
GEOMETRIC = Sum(gamma**k, (k, 0, oo))


def by_order(claim, *hypotheses):
    return Induct(None, hypotheses, use(claim.gap))


@pytest.mark.parametrize(
    "term",
    [
        a[k],
        gamma * a[k],
        (1 - gamma) ** k,
        2**-k,
        Product(a[j] + gamma, (j, 1, k)),
        Sum(gamma**j, (j, 0, k)),
        Sum(gamma ** (j - k), (j, k, oo)),
        gamma**k + a[k],
    ],
    ids=str,
)
def test_the_terms_of_a_series_must_shrink(term):
    with pytest.raises(RejectedError, match="growing power"):
        _ = Claim(Sum(term, (k, 0, oo))).gap
    assert Claim(Sum(lam**k * term, (k, 0, oo))).gap


@pytest.mark.parametrize("denominator", [gamma, gamma + lam, gamma * a[0], a[0] + gamma], ids=str)
def test_a_series_is_not_divided_by_what_vanishes_with_a_scalar(denominator):
    assert Claim(GEOMETRIC / (1 + gamma * denominator) / a[0]).gap
    with pytest.raises(RejectedError, match="may vanish"):
        _ = Claim(GEOMETRIC / denominator).gap


@pytest.mark.parametrize(
    ("expression", "least"),
    [
        (gamma**2 * lam * a[T], [3]),
        (gamma + a[T], [0, 1]),
        (gamma / (1 + lam) / a[T], [1]),
        (2**T * gamma, [1]),
        (gamma ** (T + 2), [HORIZON + 2]),
        (Product(gamma * a[k] + lam, (k, 2, T)), [HORIZON - 1]),
        (Sum(gamma**k * a[k], (k, 2, T)), [2]),
        (Sum(gamma ** (2 * T - k) * a[k], (k, 1, T)), [HORIZON]),
        (Sum(gamma**k * a[k], (k, T, oo)), [HORIZON]),
        (dot(Sum(gamma**k * x[k], (k, 2, T)), Sum(lam**k * x[k], (k, 3, T + 1))), [5]),
        (lam * mdp.Policy("pi").E(Sum(gamma**k * mdp.R[k], (k, 2, T)), mdp.S[0]), [3]),
    ],
    ids=str,
)
def test_no_order_is_overrated(expression, least):
    assert orders(Claim(expression).gap) == {Linear() + order for order in least}


@pytest.mark.parametrize(
    "expression",
    [1 / gamma, gamma**-T, 1 / (gamma + lam), 1 / (1 + gamma + a[0]), lam**2 / gamma],
    ids=str,
)
def test_a_quotient_may_have_no_order(expression):
    with pytest.raises(RejectedError, match="may vanish"):
        orders(Claim(expression).gap)


def test_a_power_with_any_exponent_has_no_order():
    with pytest.raises(RejectedError, match="may vanish"):
        orders(inverse(Claim(gamma**-T).gap))


def test_only_a_real_scalar_raises_an_order():
    flag, point = Atom(Kind.ENTRY, "d", shape="flag"), Atom(Kind.APPLY, "arbitrary:V")
    assert not any(has_scalar_factors(Polynomial.of(atom)) for atom in (flag, point))
    with pytest.raises(RejectedError, match="may vanish"):
        require_order_zero(Polynomial.of(Atom(Kind.REF, "G", (HORIZON,))))


def test_all_the_terms_inside_a_series_must_shrink():
    inner = Claim(gamma**T + a[T]).gap
    slope = Atom(Kind.SLOPE, "pi", (), (inner,))
    with pytest.raises(RejectedError, match="growing power"):
        require_decay(((slope, 1),), "T")


def test_a_falling_order_in_a_series_has_no_floor_but_zero():
    body = Claim(gamma ** (T - k), given=[k <= T]).gap
    endless = closed(body, Range(Kind.SERIES, "k", Linear(), Linear()))
    assert orders(endless) == {Linear()}


def test_an_induction_on_the_order_does_not_divide_by_a_scalar():
    """G[T] is γ times G[T+1] at every T, and is not 0."""
    claim = Claim(G[T], G[T], where=[eq(G[t], gamma**-t)])
    claim.rejects(Induct(None, (), Done()), "may vanish")

    claim, quotient = Claim(1 / a[0], 1 / a[0]), Polynomial.of(((GAMMA.atoms[0], -1),))
    unreachable = Hypothesis((Linear((), -1),), quotient, Done())
    claim.rejects(Induct(None, (unreachable,), Done()), "may vanish")
    step = Use(((Instance(0, {}), Claim(lam).gap * quotient * HOLE),), Done())
    claim.rejects(Induct(None, (Hypothesis((), ZERO, step),), Done()), "may vanish")


def test_a_series_has_no_last_term():
    claim = Claim(GEOMETRIC)
    claim.rejects(Rewrite({claim.gap.atoms[0]: Peel(top=True)}, Done()), "no last term")


def test_a_hypothesis_about_itself_needs_a_scalar():
    claim = Claim(a[T])
    for multiple in (HOLE, (UNIT + GAMMA) * HOLE):
        step = Use(((Instance(0, {}), multiple),), Done())
        claim.rejects(by_order(claim, Hypothesis((), claim.gap, step)), "raising its order")


def test_two_hypotheses_do_not_prove_each_other():
    claim = Claim(a[T])
    first, second = (Hypothesis((), claim.gap, use(claim.gap, number=n)) for n in (1, 0))
    claim.rejects(by_order(claim, first, second), "raising its order")


def test_a_hypothesis_on_the_order_is_not_used_as_a_move():
    claim = Claim(a[T])
    step = Rewrite({claim.gap.atoms[0]: Instance(0, {})}, Done())
    claim.rejects(by_order(claim, Hypothesis((), claim.gap, step)), "whole gap")


def test_orders_cannot_fall_without_end():
    """γ^T is γ times γ^(T-1) at every integer, and is not 0."""
    step = Use(((Instance(0, {"T": HORIZON - 1}), GAMMA * HOLE),), Done())
    claim = Claim(gamma**T, given=[T >= 1, Ne(gamma, 0)])
    claim.rejects(by_order(claim, Hypothesis((), claim.gap, step)), "may vanish")

    claim = Claim(G[T], where=[eq(G[t], gamma**t)])
    entry = claim.rules.entry(Kind.REF, "G", (HORIZON,))
    unfolded = Rewrite({entry: Unfold()}, step)
    hypothesis = Hypothesis((), Polynomial.of(entry), Split(HORIZON, unfolded, unfolded))
    trivial = Claim(G[T], G[T], where=[eq(G[t], gamma**t)])
    trivial.rejects(Induct(None, (hypothesis,), Done()), "exponent is negative")


TOTAL = Sum(a[k] * b[k], (k, 1, T))


def premise(claim, multiple=HOLE, values=None, then=None):
    unfold = {claim.rules.with_premises().facts[0].gap.atoms[0]: Unfold()}
    return Use(((Instance(0, values or {}, (unfold,)), multiple),), then or Done())


def test_a_premise_is_used():
    claim = Claim(Sum(gamma * a[k] * b[k] / T, (k, 1, T)), premise=TOTAL)
    check(claim.statement, find_certificate(claim.statement))


def test_a_premise_holds_at_the_present_indices_only():
    claim = Claim(Sum(a[k] * b[k], (k, 1, T + 1)), premise=TOTAL)
    claim.rejects(premise(claim, values={"T": HORIZON + 1}), "own indices")
    claim = Claim(TOTAL, premise=TOTAL)
    claim.check(premise(claim))
    lemma = Hypothesis((HORIZON - 1,), claim.gap, premise(claim))
    claim.rejects(Induct(HORIZON, (lemma,), use(claim.gap)), "lower rank")


def test_a_premise_is_not_divided():
    claim = Claim(TOTAL / a[0], premise=TOTAL)
    claim.rejects(premise(claim, Claim(1 / a[0]).gap * HOLE), "may make zero")
    claim = Claim(TOTAL / (1 + a[0]), premise=TOTAL)
    inverse = next(atom for atom in claim.gap.atoms if atom.kind is Kind.CALL)
    claim.rejects(Clear(inverse, premise(claim)), "no such hypothesis")


@pytest.mark.parametrize("denominator", [1 + a[0], T + a[0]], ids=str)
def test_a_premise_is_not_divided_by_a_sum(denominator):
    claim = Claim(TOTAL / denominator, premise=TOTAL)
    claim.rejects(premise(claim, Claim(1 / denominator).gap * HOLE), "may make zero")


def test_a_premise_is_not_divided_by_way_of_a_definition():
    claim = Claim(TOTAL * G[T], where=[eq(G[t], 1 / a[t])], premise=TOTAL)
    entry = Polynomial.of(claim.rules.entry(Kind.REF, "G", (HORIZON,)))
    claim.rejects(premise(claim, entry * HOLE), "may make zero")


def test_only_an_equation_at_the_claims_indices_is_a_premise():
    statement = Claim(TOTAL).statement
    others = Restriction(statement.left, ">="), Restriction(statement.left, "==", ("i#0",))
    assert premises(replace(statement, restrictions=others)) == []
