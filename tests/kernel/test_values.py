"""The normal form and every move keep the value, on empty ranges too."""

from fractions import Fraction
from functools import partial

import pytest
from sympy import Abs, KroneckerDelta, Max, Min, Piecewise, Product, Rational, Sum

from symtd import VectorSequence, binary, dot
from symtd.kernel.certificate import Peel, Unfold, Unroll
from symtd.kernel.closed_forms import product_of
from symtd.kernel.laws import Law, reporting
from symtd.kernel.polynomial import (
    FOLDS,
    ZERO,
    Atom,
    Kind,
    Polynomial,
    call,
    index_value,
    substitute,
)
from symtd.kernel.ranges import Range
from symtd.kernel.rules import Rules
from symtd.kernel.scope import Scope
from symtd.search.moves import nested
from symtd.search.recurrences import study
from symtd.statement.from_sympy.letter_ranges import Setting
from symtd.statement.from_sympy.reader import read_claim
from symtd.statement.linear import Linear
from tests.cases import oracle
from tests.cases.vocabulary import (
    TRACE,
    A,
    E,
    G,
    R,
    T,
    V,
    a,
    alpha,
    b,
    c,
    d,
    eq,
    gamma,
    i,
    j,
    k,
    lam,
    t,
    w,
    w0,
    x,
    y,
    z,
)  # fmt: skip
from tests.kernel.claims import Claim, each_case
from tests.kernel.values import Model, points

u = VectorSequence("u")
WHERE = [
    *TRACE,
    eq(G[T], b[T]),
    eq(G[t], R[t + 1] + gamma * c[t] * (1 - b[t]) * G[t + 1]),
    eq(A[0], b[0]),
    eq(A[2], b[1]),
    eq(A[t], a[t] + 2 * A[t - 1]),
    eq(w[0], w0),
    eq(w[t + 1], w[t] - alpha * dot(w[t], x[t]) * y[t] + Sum(x[j], (j, t, t + t))),
    eq(u[0], w0),
    eq(u[t], dot(u[t - 1], x[2 * t]) * V[t, 1] * y[t]),
    eq(z[T], w0),
    eq(z[t], dot(z[t + 1], x[t]) * y[t] + gamma * z[t + 1] + y[t]),
]
GIVEN = [T >= 0, t >= 0, t <= T, binary(d)]
EXPRESSIONS = [
    Sum(gamma ** (T - k) * a[k + 1] * k, (k, t, T - 1)),
    Sum((k + 2) ** 2 * a[T - k] * lam**k, (k, 1, t)),
    Sum(a[2 * k], (k, t, T)) * Sum(b[t - k] * b[k], (k, 1, t)),
    Sum(a[i] * Sum(gamma ** (j - i) * V[i, j] * Sum(c[k], (k, i, j)), (j, i + 1, T)), (i, t, T)),
    Sum(Sum(a[k], (k, 0, k)) * b[k], (k, 0, T)),
    Sum(Sum(a[j], (j, t, t + k)) * lam**k, (k, 0, T - t - 1)),
    Sum(gamma ** (2 * k + 1) * (1 - lam) ** k, (k, t + 1, T)) + Sum(3, (k, t + 1, T)),
    Sum((-1) ** k * (-1) ** (k + t) + (alpha - 1) ** k + Rational(-2, 3) ** k, (k, t, T)),
    (gamma**2 / (2 * (lam - 1))) ** t + ((alpha - 1) ** 2) ** T + (-3 * gamma) ** (t + 2),
    0**t + (a[t] + 1) ** (T - t) + a[0] ** T + a[1] ** -t + (1 + a[t]) ** 5,
    Product(2 * gamma * a[k + 1] ** 2 / b[T - k] * lam**k, (k, t + 1, T)),
    Product(3 * gamma - 6 * gamma * a[t - k] / lam, (k, t, T - 1)),
    Product(k + 1, (k, t, T)) * Product(a[t], (k, t + 1, T)),
    Product(Sum(a[j], (j, 0, k)), (k, 1, T)) + Product(1 - KroneckerDelta(k, t), (k, 1, T)),
    Product(a[k] * KroneckerDelta(t, 0), (k, 1, T)) / Product(a[k] + b[k], (k, 1, T)),
    Sum(a[Min(k, t)] + b[Max(k - 1, t)], (k, 0, T)) + Sum(a[k], (k, 0, Min(t + 2, T))),
    Sum(Piecewise((a[k], k < t), (b[k], k > t + 1), (c[k], True)), (k, 1, T + 1)),
    Sum(Min(a[k], b[k + 1]) * Max(1, a[k]) + Abs(a[k]), (k, 0, T)),
    Sum(1 / (2 * a[k + 1] + 4 * gamma) + 3 / ((k + 1) ** 2 * gamma * b[k]), (k, t, T)),
    Min(a[t] + 2, a[t] - 1, a[t], evaluate=False) * Max(a[T], a[T] + 3, evaluate=False)
    + Min(a[t], a[t] + 1, b[t], evaluate=False)
    + Max(a[t], a[t] + gamma, evaluate=False),
    0 ** (T - t) + Rational(2, 3) ** T,
    Sum(a[Min(k, t + 2)], (k, 0, T)),
    Sum(a[Max(k, t - 2)], (k, 1, T)),
    Sum(a[Min(k, T + 2 - 3 * t)], (k, 2, T + 1)),
    Min(a[t], a[t] + 1 / gamma, evaluate=False) + Max(a[t], a[t] + 1 / gamma, evaluate=False),
    Min(a[t] / gamma, b[t]) - Min(a[t], b[t]) + Max(a[t] / gamma, b[t]) - Max(a[t], b[t]),
    Min(Rational(1, 2), Rational(3, 2), evaluate=False) + Max(a[t], 1 - a[t]),
    Sum(Min(Sum(a[j], (j, 0, k)), b[k]), (k, 0, T)),
    Sum(a[T - 2 * k] + V[k + 1, t] + Sum(a[j] * b[j + k], (j, 0, T)), (k, 1, T)),
    u[T],
    d[t] ** 2 * d[T] * Sum(d[k] * d[k + 1] * d[t], (k, 0, T)) * a[t] ** 2,
    Sum(dot(x[k] + w0, 2 * y[t]) ** 2 * a[k] + dot(x[k], y[k + 1]), (k, t, T)),
    Sum(dot(x[k], w0) * y[k] + gamma**k * x[T - k] + a[k] * w0, (k, t + 1, T)),
    E[T] * Sum(E[k] * G[k], (k, t, T)),
    G[t] + A[T],
    dot(w[T], x[0]) * z[t],
    Sum(w[k], (k, t, T)),
]


def moves_for(atom, recurrences):
    if atom.kind in FOLDS:
        return [Peel(top, undo) for top in (True, False) for undo in (True, False)]
    if atom.kind is not Kind.REF:
        return []
    shape = recurrences[atom.name]
    distance = shape.distance_at(atom.indices)
    return [Unfold(), Unroll(shape.back, distance), Unroll(shape.back, distance - 2)]


@pytest.mark.parametrize("expression", EXPRESSIONS, ids=str)
def test_the_value_is_kept(expression):
    reading = read_claim(eq(expression, 0), WHERE, GIVEN, Setting(frozenset("t")))
    model = Model(eq(expression, 0), WHERE, GIVEN, reading)
    root = Scope(frozenset(reading.statement.indices))
    terminations, recurrences = study(reading.statement, root)
    rules, seen = Rules(reading.statement, terminations), set()

    def compare(form, scope):
        for outer in (atom for atom, _ in nested(form) if atom.kind in FOLDS):
            inner = [atom.height for part in outer.parts for atom, _ in nested(part)]
            assert outer.height > max(inner, default=0)  # or a substitution could capture
        for at in points(scope):
            seen.add(tuple(at.values()))
            assert oracle.same(model.value(form, at), model.world(at["T"]).value(expression, at))

    def explore(form, moves, scope, depth):
        for case, moved in each_case(lambda s: rules.rewrite(form, moves, {}, s), scope):
            compare(moved, case)
            unrolled = any(isinstance(move, Unroll) for move in moves.values())
            if depth == 0 or (depth == 1 and unrolled):
                for atom in dict.fromkeys(atom for atom, _ in nested(moved)):
                    if depth == 0 or atom.kind is Kind.FLOW:
                        for move in moves_for(atom, recurrences):
                            if not (getattr(move, "undo", False) and "ref" in atom):
                                explore(moved, {atom: move}, case, depth + 1)

    region = root.assuming(*reading.statement.regions[0])
    explore(rules.claim(), {rules.claim().atoms[0]: Unfold()}, region, 0)
    assert len(seen) == len(points(region)) == 10


@pytest.mark.parametrize("expression", EXPRESSIONS, ids=str)
def test_substitution_is_simultaneous_and_captures_nothing(expression):
    reading = read_claim(eq(expression, 0), [], GIVEN, Setting(frozenset("t")))
    model, rules = Model(eq(expression, 0), [], GIVEN, reading), Rules(reading.statement, {})
    region = Scope(frozenset("Tt")).assuming(*reading.statement.regions[0])
    translate = partial(rules.translate, reading.statement.left, {}, inline=True)
    _, form = next(each_case(translate, region))
    values = {"T": Linear.of({"T": 1, "t": 1}), "t": Linear.variable("T")}
    rewritten = each_case(partial(rules.rewrite, form, {}, values), region)
    for case, moved in [(region, substitute(form, values)), *rewritten]:
        for at in points(case):
            there = {name: value.at(at) for name, value in values.items()}
            assert oracle.same(model.value(moved, at), model.value(form, there))


def test_zero_absorbs():
    form = index_value(Linear.variable("T"))
    assert not form * ZERO
    assert not ZERO * form


def test_an_index_may_be_named_like_a_function():
    assert call("min", [index_value(Linear.variable("min")), ZERO]).variables == {"min"}


def test_an_empty_product_of_zeros_is_one():
    over = Range(Kind.PRODUCT, "k", Linear((), 1), Linear())
    assert product_of(ZERO, over, Scope(frozenset())).as_number() == 1


def test_a_multiple_by_zero_is_zero():
    assert not index_value(Linear.variable("T")).scaled(0)


@pytest.mark.parametrize("shifts", [(0, 2, -1), (0, Fraction(1, 2)), (0, Fraction(-1, 2))])
@pytest.mark.parametrize("extremum", [min, max])
def test_an_extremum_is_known_if_its_arguments_differ_by_numbers(extremum, shifts):
    value, name = index_value(Linear.variable("T")), extremum.__name__
    found = call(name, [value + Polynomial.of(shift) for shift in shifts])
    assert (found - value).as_number() == extremum(shifts)
    assert call(name, [value, value.scaled(-1)]).as_atom().kind is Kind.CALL


@pytest.mark.parametrize(
    ("kind", "lower", "upper", "expected"),
    [
        (Kind.PRODUCT, 1, -2, 1),
        (Kind.PRODUCT, 1, 3, gamma**3),
        (Kind.PRODUCT, 2, 3, gamma**2),
        (Kind.SUM, 1, 3, 3 * gamma),
    ],
)
def test_a_range_of_equal_terms_that_a_certificate_wrote(kind, lower, upper, expected):
    claim, limits = Claim(gamma * a[T]), (Linear((), lower), Linear.variable("T"))
    form = Polynomial.of(Atom(kind, "#1", limits, (Claim(gamma).gap,)))
    moved = claim.rules.rewrite(form, {}, {"T": Linear((), upper)}, claim.scope)
    assert moved.terms == Claim(expected).gap.terms


def test_a_report_of_the_laws_changes_no_value():
    claim = Claim(Sum(gamma**k * a[k + 1], (k, 0, T)))
    with reporting():
        reported = claim.gap
    assert reported.reason[0] is Law.REPLACE
    assert claim.gap.reason is None
    assert reported.terms == claim.gap.terms
