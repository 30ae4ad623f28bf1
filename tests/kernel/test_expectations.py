"""Each rule about an MDP has a near miss that the kernel must not take for 0."""

from dataclasses import replace

import pytest
from sympy import Eq, Function, KroneckerDelta, Min, Product, Rational, Sum, exp, log

from symtd import mdp
from symtd.errors import UndecidedError
from symtd.kernel import check
from symtd.kernel.certificate import (
    Done,
    FirstStep,
    Hypothesis,
    Induct,
    Instance,
    Rewrite,
    Termination,
    Use,
    gap_hole,
)
from symtd.kernel.expectations import Restart, quantity
from symtd.kernel.points import function, is_random, point, points_in, with_points
from symtd.kernel.polynomial import ZERO, Atom, Kind, Polynomial
from symtd.kernel.scope import RejectedError
from symtd.mdp import A, R, S, p, r, sum_over
from symtd.search.alignment import Aligner
from symtd.search.moves import Mover
from symtd.search.proof import find_certificate
from symtd.statement.linear import Linear
from tests.cases.vocabulary import G, T, eq, gamma, k, t
from tests.kernel.claims import Claim

pi, b = mdp.Policy("pi"), mdp.Policy("b")
s, s2, a, a2 = mdp.State("s"), mdp.State("s2"), mdp.Action("a"), mdp.Action("a2")
reward = mdp.Reward("x")
V, Q = Function("V"), Function("Q")
NOW = [t >= 0]
VISIT = Atom(Kind.VISIT, "", (Linear(),), (), "state")
IN_S = Eq(S[t], s)
BACKUP = R[t + 1] + gamma * pi.v(S[t + 1])
RATIO = pi(A[t], S[t]) / b(A[t], S[t])


def is_zero(expression):
    """By the kernel's rules alone: no random point is tried."""
    claim = Claim(expression, given=NOW)
    aligner = Aligner(claim.rules, Mover({}, {}))
    (form,), _ = aligner.align([claim.gap], claim.scope)
    return not form


RULES = {
    "a policy is a distribution": (sum_over(a, pi(a, s)) - 1, sum_over(s, pi(a, s)) - 1),
    "once": (sum_over(a, pi(a, s) ** 2 / pi(a, s)) - 1, sum_over(a, pi(a, s) ** 2) - 1),
    "alone": (sum_over(a, pi(a, s) * V(s)) - V(s), sum_over(a, pi(a, s) * b(a, s)) - 1),
    "there may be many actions": (sum_over(a, 2) - 2 * sum_over(a, 1), sum_over(a, 1) - 1),
    "a transition is one": (sum_over(s2, p(s2, s, a)) - 1, sum_over(s2, p(s2, s2, a)) - 1),
    "of both outcomes": (
        sum_over(s2, sum_over(reward, p(s2, reward, s, a))) - 1,
        sum_over(s2, p(s2, reward, s, a)) - 1,
    ),
    "scores have mean 0": (
        sum_over(a, pi(a, s) * pi.score(a, s)),
        sum_over(a, b(a, s) * pi.score(a, s)),
    ),
    "at the same state": (
        pi.E(pi.score(A[t], S[t]) * V(S[t]), S[t]),
        sum_over(a, pi(a, s) * pi.score(a, s2)),
    ),
    "an indicator picks one term": (
        sum_over(s2, KroneckerDelta(s2, s) * V(s2)) - V(s),
        sum_over(a, KroneckerDelta(s2, s) * V(s2)) - V(s),
    ),
    "bound names do not matter": (
        sum_over(a, sum_over(a2, Q(s, a) * Q(s2, a2)))
        - sum_over(a, Q(s, a)) * sum_over(a, Q(s2, a)),
        sum_over(a, Q(s, a) * Q(s2, a)) - sum_over(a, Q(s, a)) * sum_over(a, Q(s2, a)),
    ),
    "a known factor moves out": (
        pi.E(V(S[t]) * R[t + 1], IN_S) - V(s) * pi.E(R[t + 1], IN_S),
        pi.E(V(S[t + 1]) * R[t + 1], IN_S) - pi.E(V(S[t + 1]), IN_S) * pi.E(R[t + 1], IN_S),
    ),
    "an action is known only if it is given": (
        pi.E(Q(S[t], A[t]), S[t], A[t]) - Q(S[t], A[t]),
        pi.E(Q(S[t], A[t]), S[t]) - Q(S[t], A[t]),
    ),
    "the reward comes after its action": (
        pi.E(R[t + 1], S[t], A[t]) - r(S[t], A[t]),
        pi.E(R[t + 2], S[t], A[t]) - r(S[t], A[t]),
    ),
    "the policy matters": (pi.E(BACKUP, IN_S) - pi.v(s), b.E(BACKUP, IN_S) - pi.v(s)),
    "but not to a known action": (
        b.E(BACKUP, S[t], A[t]) - pi.q(S[t], A[t]),
        b.E(BACKUP, S[t], A[t]) - b.q(S[t], A[t]),
    ),
    "a ratio changes the policy": (
        b.E(RATIO * R[t + 1], S[t]) - pi.E(R[t + 1], S[t]),
        b.E(RATIO * R[t + 2], S[t]) - pi.E(R[t + 2], S[t]),
    ),
    "an inner expectation has its own trajectory": (
        pi.E(pi.E(V(S[t]) * R[t + 1], S[t]), S[t]) - V(S[t]) * pi.E(R[t + 1], S[t]),
        pi.E(R[t + 1] * pi.E(R[t + 1], S[t]), S[t]) - pi.E(R[t + 1] ** 2, S[t]),
    ),
    "time starts anew at a state": (
        pi.E(R[t + 2], IN_S) - pi.E(R[2], Eq(S[0], s)),
        pi.E(R[t + 2]) - pi.E(R[2]),
    ),
    "only its own policy has a gradient": (
        pi.gradient(b(a, s) * b.v(s) * V(s)),
        pi.gradient(pi.v(s)),
    ),
    "the product rule": (
        pi.gradient(1 / pi(a, s)) + pi.gradient(log(pi(a, s))) / pi(a, s),
        pi.gradient(pi(a, s) ** 2) - pi(a, s) ** 2 * pi.score(a, s),
    ),
    "the chain rule": (
        pi.gradient(exp(pi(a, s))) - exp(pi(a, s)) * pi(a, s) * pi.score(a, s),
        pi.gradient(exp(pi(a, s))) - pi(a, s) * pi.score(a, s),
    ),
    "an expectation depends on its policy": (
        pi.gradient(b.E(R[t + 1], S[t])),
        pi.gradient(pi.E(R[t + 1], S[t])),
    ),
    "a score has a gradient of its own": (
        pi.gradient(b.score(a, s)),
        pi.gradient(pi.score(a, s)),
    ),
}


@pytest.mark.parametrize("name", RULES)
def test_a_rule_and_its_near_miss(name):
    true, false = RULES[name]
    assert is_zero(true)
    assert not is_zero(false)


@pytest.mark.parametrize("past", [R[t], V(S[t - 1]), Sum(R[k], (k, t, t + T))], ids=str)
def test_an_expectation_does_not_read_the_past(past):
    with pytest.raises(RejectedError, match="before"):
        _ = Claim(pi.E(past, S[t]), given=[t >= 1, T >= 1]).gap


def test_a_defined_entry_is_not_taken_for_a_known_one():
    where = [eq(G[0], 0), eq(G[t], G[t - 1] ** 2 + R[t])]
    claim = Claim(pi.E(G[T]), G[T], where)
    with pytest.raises(UndecidedError):
        check(claim.statement, find_certificate(claim.statement))
    plain = Polynomial.of(Atom(Kind.REF, "G", (Linear.variable("T"),)))
    lemma = Induct(Linear(), (Hypothesis((Linear((), -1),), plain, Done()),), Done())
    Claim(G[T], G[T], [eq(G[t], R[t])]).rejects(lemma, "another sort")


def test_a_recurrence_hides_what_it_reads_of_the_trajectory():
    where, ends = [eq(G[0], 0), eq(G[t], G[t - 1] ** 2 + R[t])], {"G": Termination((), ())}
    claim = Claim(pi.E(G[T] * R[T + 1], S[T]), where=where, terminations=ends)
    (mean,) = claim.gap.atoms
    assert mean.indices == (Linear.variable("T"),)  # it keeps its clock
    with pytest.raises(RejectedError, match="no closed form"):
        claim.rules.rewrite(claim.gap, {mean: FirstStep()}, {}, claim.scope)
    assert Claim(pi.gradient(G[T]), where=where, terminations=ends).gap
    assert is_random(claim.rules.claim().atoms[0])


def test_only_the_step_just_before_a_new_clock_is_known():
    state, scope = point("s", "state"), Claim(V(S[T])).scope
    restart = Restart(Linear((), 2), (state,))
    assert restart.visit(state, Linear((), 1), scope).as_atom() == state
    with pytest.raises(RejectedError, match="before"):
        restart.visit(state, Linear(), scope)


def test_a_true_value_needs_a_discount_below_one():
    def value(discount):
        return quantity("v", "pi", [Polynomial.of(point("@s", "state")), discount])

    assert all(value(Claim(good).gap) for good in (0, Rational(1, 2), gamma))
    others = Atom(Kind.ENTRY, "d", shape="flag"), Atom(Kind.APPLY, "arbitrary:V")
    bad = (Claim(x).gap for x in (1, Rational(-1, 2), 2 * gamma, G[0]))
    for discount in (*bad, *map(Polynomial.of, others)):
        with pytest.raises(RejectedError, match="discount"):
            value(discount)


def test_an_mdp_has_no_vectors():
    claim = Claim(G[T], where=[eq(G[t], R[t])])
    rules = replace(claim.rules, statement=replace(claim.statement, vectors=frozenset("x")))
    with pytest.raises(RejectedError, match="vectors"):
        rules.claim()


def test_a_point_is_equal_to_itself():
    assert function("equal", "", VISIT, VISIT).as_number() == 1


def test_a_sum_does_not_capture_a_point_that_is_put_into_it():
    form = Claim(sum_over(s, Min(V(s), V(s2)))).gap
    bound = form.atoms[0].parts[1].atoms[0]
    assert points_in(with_points(form, {point("@s2", "state"): bound})) == {bound}


def test_a_kink_has_no_gradient():
    with pytest.raises(RejectedError, match="no derivative"):
        _ = Claim(pi.gradient(Min(1, RATIO)), given=NOW).gap


def test_only_an_expectation_or_a_true_value_takes_a_step():
    claim = Claim(V(S[T]))
    claim.rejects(Rewrite({claim.gap.atoms[0]: FirstStep()}, Done()), "does not apply")


def test_a_visit_is_not_carried_into_an_expectation():
    marked = Product(1 + KroneckerDelta(S[k], s), (k, 1, T))
    form, visit = Claim(pi.E(marked, Eq(S[0], s2))).gap, Claim(V(S[T])).gap.atoms[0].parts[0]
    assert with_points(form, {point("@s2", "state"): visit.atoms[0]})
    with pytest.raises(RejectedError, match="another trajectory"):
        with_points(form, {point("@s", "state"): visit.atoms[0]})


@pytest.mark.parametrize(
    ("instance", "message"),
    [
        (Instance(0, {}, points=((point("@s", "state"), point("@s2", "state")),)), "variable"),
        (Instance(0, {}, points=((point("z", "state"), point("@a", "action")),)), "another sort"),
        (Instance(0, {}, points=((VISIT, point("@s", "state")),)), "variable"),
        (Instance(0, {}, summed=(VISIT,)), "summed"),
        (Instance(0, {}, summed=(point("@s", "state"),)), "summed"),
    ],
)
def test_the_points_of_a_claim_are_fixed(instance, message):
    multiple = function("arbitrary", "V", point("@s", "state")) * Polynomial.of(gap_hole(ZERO))
    used = Use(((instance, multiple),), Done())
    Claim(V(s), V(s)).rejects(Induct(Linear(), (Hypothesis((), ZERO, Done()),), used), message)
