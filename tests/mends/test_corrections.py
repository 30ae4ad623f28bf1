"""Each kind of slip is mended in the author's own objects, and non-mends are refused."""

import json

import pytest
from sympy import Add, Eq, Function, IndexedBase, Min, Product, Rational, Sum, oo, symbols

from symtd import Theorem, Vector, dot, mdp, prove
from symtd.explain.lesson import Lesson
from symtd.explain.mending import correction
from symtd.outcome import verify
from symtd.render.formulas.dialects import TEXT
from symtd.render.formulas.printer import Printer
from symtd.render.json_report import as_json
from symtd.render.mend_text import described
from symtd.theorems import theorem

T, t, k, i, n = symbols("T t k i n", integer=True)
gamma, lam = symbols("gamma lambda")
G, R, delta, rho, v, z = map(IndexedBase, ["G", "R", "delta", "rho", "v", "z"])
STEP = [t >= 0, t <= T - 1]
ERROR = Eq(delta[t], R[t + 1] + gamma * v[t + 1] - v[t])
RECURSION = [Eq(G[T], 0), Eq(G[t], R[t + 1] + gamma * G[t + 1])]
SAMPLED = [Eq(G[T], 0), Eq(G[t], rho[t] * (R[t + 1] + gamma * G[t + 1]))]


def onward(body, first=t, last=T - 1):
    return Sum(body, (k, first, last))


def errors(last=T - 1):
    return onward(gamma ** (k - t) * delta[k], last=last)


def said(claim, where=(), given=STEP):
    result = prove(claim, where, given)
    assert result.status == "refuted"
    if not (found := correction(result)):
        return None
    assert prove(found.theorem).status == "proved"
    return described(found, Printer(found.theorem, TEXT))


REWARDS = onward(gamma ** (k - t) * R[k + 1])
RIGHT_SIDES = {
    "R[k] should be R[k+1]": onward(gamma ** (k - t) * R[k]),
    "the sum over k should run to T - 1, not T": onward(REWARDS.function, last=T),
    "the sum over k should start at t, not t + 1": onward(REWARDS.function, first=t + 1),
    "γ^k should be γ^(k-t)": onward(gamma**k * R[k + 1]),
    "R[t+1] should be R[k+1]": onward(gamma ** (k - t) * R[t + 1]),
    "R[k+1] should be γ^(k-t) R[k+1]": onward(R[k + 1]),
    "λ should be γ": onward(lam ** (k - t) * R[k + 1]),
    "the term v[t] does not belong": REWARDS + v[t],
}


@pytest.mark.parametrize("line", RIGHT_SIDES)
def test_slips_in_a_claim(line):
    assert said(Eq(G[t], RIGHT_SIDES[line]), RECURSION) == f"on the right side, {line}"


@pytest.mark.parametrize(
    ("slipped", "line"),
    [
        (R[t + 1] + v[t + 1] - v[t], "v[t+1] should be γ v[t+1]"),
        (R[t + 1] + gamma * v[t + 1] + v[t], "v[t] should be -v[t]"),
        (R[t + 1] + gamma * v[t + 1], "the term -v[t] is missing"),
        (R[t + 1] + gamma * v[t + 1] - 2 * v[t], "-2 should be -1"),
        (
            R[t + 1] + v[t + 1] - gamma * v[t],
            "R[t+1] + v[t+1] - γ v[t] should be R[t+1] + γ v[t+1] - v[t]",
        ),
    ],
)
def test_slips_in_a_definition(slipped, line):
    where = [*RECURSION, Eq(delta[t], slipped), Eq(v[T], 0)]
    assert said(Eq(G[t] - v[t], errors()), where) == f"in the definition of δ[t], {line}"


def test_a_lost_reward_is_not_struck_from_the_other_side():
    where = [*RECURSION, Eq(delta[t], gamma * v[t + 1] - v[t]), Eq(v[T], 0)]
    assert said(Eq(G[t] - v[t], errors()), where).endswith(" is missing")


def test_a_missing_boundary():
    line = said(Eq(G[t] - v[t], errors()), [*RECURSION, ERROR])
    assert line == "the condition v[T] = 0 is missing"


def test_the_same_edit_at_every_occurrence():
    square = Eq((R[t + 1] + v[t]) * (R[t + 1] - v[t]), R[t] * (R[t] + 1) - R[t] - v[t] ** 2)
    assert said(square, given=[t >= 0]) == "on the left side, R[t+1] should be R[t] each time"


def test_a_lost_bootstrap():
    rewards = Sum(gamma ** (i - 1) * R[t + i], (i, 1, n))
    line = said(Eq(errors(t + n - 1), rewards - v[t]), [ERROR], [t >= 0, n >= 1])
    assert line == "on the right side, the term γ^n v[t+n] is missing"


def test_sums_that_changed_places():
    left = Sum(R[t] * Sum(v[k], (k, 0, t)), (t, 0, T - 1))
    claim = Eq(left, Sum(v[k] * Sum(R[t], (t, 0, k)), (k, 0, T - 1)))
    assert said(claim, given=[]) == "on the right side, the sum over t should run from k to T - 1"


def test_one_ratio_for_their_product():
    result = prove(Eq(G[t], onward(gamma ** (k - t) * rho[k] * R[k + 1])), SAMPLED, STEP)
    assert correction(result).theorem.claim.has(Product(rho[i], (i, t, k)))


def test_a_limit_inside_a_min():
    left = Sum(gamma**k, (k, 0, Min(n - 1, T - 1))) * (1 - gamma)
    result = prove(Eq(left, 1 - gamma ** Min(n + 1, T)), given=[n >= 1, T >= 1])
    assert correction(result).theorem.claim.rhs == 1 - gamma ** Min(n, T)


def test_an_infinite_sum_is_not_called_mended_without_a_proof():
    result = prove(Eq(Sum(gamma**k, (k, 1, oo)), 1 / (1 - gamma)))
    found = correction(result)
    provable = prove(Eq(Sum(gamma**k, (k, 0, oo)), 1 / (1 - gamma))).status == "proved"
    assert (found is not None) == provable


def test_vectors_and_functions():
    a, b, f = Vector("a"), Vector("b"), Function("f")
    square = Eq(dot(a + b, a + b), dot(a, a) + dot(a, b) + dot(b, b))
    assert said(square, given=[]) == "on the right side, aᵀb should be 2 aᵀb"
    steps = Eq(Sum(f(k + 1) - f(k), (k, 0, T - 1)), f(T - 1) - f(0))
    assert correction(prove(steps)).theorem.claim.rhs == f(T) - f(0)


def test_a_wrong_number():
    claim = Eq(G[0], Rational(29, 10))
    assert said(claim, [Eq(G[t], Sum(Rational(9, 10) ** k, (k, t, 2)))], []).endswith("271/100")


def test_only_the_edited_equation_is_new_and_it_keeps_its_order():
    slipped = Eq(delta[t], Add(R[t], gamma * v[t + 1], -v[t], evaluate=False))
    claim, where = Eq(G[t] - v[t], errors()), [*RECURSION, slipped, Eq(v[T], 0)]
    mend = correction(prove(claim, where, STEP)).theorem
    assert mend.claim is claim
    assert [new is old for new, old in zip(mend.where, where, strict=True)] == [1, 1, 0, 1]
    assert mend.where[2].rhs.args == (R[t + 1], gamma * v[t + 1], -v[t])


@pytest.mark.parametrize(
    "claim",
    [Eq(R[t], R[t + 1]), Eq(v[t], v[t] + R[t]), Eq(R[t] * v[t], R[t] * v[t] ** 3 + z[t] * rho[t])],
    ids=["same text", "an update", "far from true"],
)
def test_what_is_no_mend(claim):
    assert said(claim, given=[t >= 0]) is None


def test_emptying_both_sides_is_no_mend():
    assert said(Eq(v[T] * R[0] ** 3, v[T] * z[0] * rho[1]), given=[T >= 1]) is None


def test_an_absolute_value_is_edited_as_it_was_written():
    assert said(Eq(abs(v[t]), v[t])) is None
    assert "v[t+1] should be v[t]" in said(Eq(abs(v[t]) ** 2, abs(v[t + 1]) * abs(v[t])))


def test_a_lost_discount_is_named_rather_than_another_index():
    found = correction(prove(theorem("dropped-discount")))
    assert found.kind == "lost factor" and found.theorem.claim.rhs.has(gamma**t)


@pytest.mark.parametrize("positive", [v[k] > 0, v[T] > 0, v[T] + z[0] ** 2 < 0])
def test_a_mend_does_not_contradict_what_is_given(positive):
    claim = Eq(Sum(v[k] - v[k - 1], (k, 1, T)), -v[0])
    assert said(claim, given=[T >= 1, positive]) == "on the right side, the term v[T] is missing"


def test_a_true_claim_has_none():
    assert correction(prove(Eq(G[t], REWARDS), RECURSION, STEP)) is None


def test_json():
    reports = [verify(theorem("mc-error-without-terminal")), verify(Theorem("x", ERROR, [ERROR]))]
    false, true = json.loads(as_json([*map(Lesson.of, reports)]))["results"]
    assert true["mend"] is None
    assert false["mend"] == {
        "kind": "boundary",
        "description": "the condition v(S_T) = 0 is missing",
        "changes": [{"old": None, "new": "v(S_T) = 0"}],
    }


def test_a_product_of_ratios_in_an_expectation():
    pi, b, S, A = mdp.Policy("pi"), mdp.Policy("b"), mdp.S, mdp.A
    where = [
        Eq(G[t], onward(gamma ** (k - t) * mdp.R[k + 1])),
        Eq(rho[t], pi(A[t], S[t]) / b(A[t], S[t])),
    ]
    claim = Eq(pi.E(G[t], S[t]), b.E(Product(rho[i], (i, t, T - 2)) * G[t], S[t]))
    line = said(claim, where)
    assert line == "on the right side, the product over i should run to T - 1, not T - 2"
