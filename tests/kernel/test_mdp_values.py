"""About an MDP or a series too, the normal form and every move keep the value.

A form is written back in the user's words, and compared by listing trajectories.
"""

import math
from functools import partial
from types import SimpleNamespace

import pytest
import sympy
from sympy import Eq, Function, IndexedBase, KroneckerDelta, Min, Product, Sum, log, oo

from symtd import mdp
from symtd.kernel.certificate import FirstStep, Inside, Peel
from symtd.kernel.points import arguments
from symtd.kernel.polynomial import Kind
from symtd.mdp import A, R, S, p, r, sum_over
from symtd.search.moves import nested
from tests.cases import listing
from tests.cases.vocabulary import T, b, eq, gamma, k, lam, t
from tests.kernel.claims import Claim, each_case

pi, mu = mdp.Policy("pi"), mdp.Policy("mu")
s, s2, s3, a, a2 = *map(mdp.State, ["s", "s2", "s3"]), mdp.Action("a"), mdp.Action("a2")
V, Q = Function("V"), Function("Q")
POINTS = {"state": mdp.State, "action": mdp.Action, "reward": mdp.Reward}
VISITS = {"state": S, "action": A, "reward": R}
FROM_S, GIVEN = Eq(S[0], s), [T >= 1, t >= 0, t <= 1]

EXPRESSIONS = [
    pi.E(V(S[1]) * R[1] + Q(S[0], A[0])),
    pi.E(V(S[t]) * Q(S[t], A[t]) * R[t + 1] * V(S[t + 1]), S[t], A[t]),
    pi.E(Sum(gamma**k * R[k + 1], (k, 0, T - 1)) * V(s2), FROM_S) + pi.v(s) * mu.q(s2, a),
    pi.E(mu.E(R[2] * V(s2), S[1]) * V(S[1]), FROM_S),
    sum_over(s2, V(s2) * pi.E(R[1] * Min(V(s2), V(S[1])), Eq(S[0], s))),
    sum_over(s2, KroneckerDelta(s2, s) * V(s2) * sum_over(s3, p(s3, s2, a) * Q(s3, a))),
    sum_over(s2, KroneckerDelta(s2, s) * KroneckerDelta(s, s2) * KroneckerDelta(s2, S[1])),
    sum_over(a2, KroneckerDelta(s2, s) * Q(s2, a2)) + sum_over(s3, KroneckerDelta(s3, s) * V(s3)),
    sum_over(s2, KroneckerDelta(s2, S[1]) * pi.E(KroneckerDelta(S[2], s2) + V(s2) * R[2], S[1])),
    sum_over(a2, Q(s, a2) * sum_over(a, Q(s2, a) * pi(a, s) / (1 + Q(s, a2)))),
    sum_over(a, Min(Q(s, a), sum_over(a2, Q(s2, a2) * Q(s, a) * pi(a2, s)))),
    sum_over(a, log(sum_over(a2, Min(Q(s, a), Q(s2, a2))))),
    sum_over(a, sum_over(a2, sum_over(s2, Q(s2, a) * Q(s2, a2) * r(s, a)))),
    Sum(lam**k * b[k] * pi.E(R[k + 1], FROM_S), (k, 0, T - 1)),
    Sum(b[k] * pi.E(R[k + 1]), (k, 0, T - 1)),
    Sum(pi.E(R[k + 1], FROM_S) ** 2 + V(S[k]) * pi.E(R[k + 1], FROM_S), (k, 0, T - 1)),
    Sum(pi.E(R[k + 1], S[k]) + pi.E(R[k + 1], FROM_S) * mu.E(R[k + 1], FROM_S), (k, 0, T - 1)),
    Sum(b[k] * V(S[k]) * pi.E(R[k + 1], FROM_S) + Min(b[k], pi.E(R[k + 1], FROM_S)), (k, 0, T - 1)),
    Sum(b[k] * pi.gradient(pi.E(R[k + 1], FROM_S)), (k, 0, T - 1)),
    Sum(pi(a, s) ** k * pi.gradient(pi.E(R[k + 1], FROM_S)), (k, 0, T - 1)),
    pi.gradient(pi(a, s) ** 3 * V(s) + 1 / (1 + pi(a, s)) + log(2 + pi(a2, s2))),
    pi.gradient(sum_over(a, pi(a, s) * Q(s, a)) * pi.v(s) + mu.E(pi(A[0], S[0]) * R[1], FROM_S)),
    Sum(gamma**k * b[Min(k, T)] * k, (k, 0, oo)),
    Sum(gamma ** (2 * k) * b[2 * k + 1] * lam, (k, t, oo)) * b[0],
    Sum(gamma**k * Product(b[T], (t, 1, k)), (k, 0, oo)),
]


def written(form):
    return sum(
        sympy.Rational(c) * math.prod(written_atom(atom) ** n for atom, n in monomial)
        for monomial, c in form.terms.items()
    ) + sympy.Integer(0)


def written_atom(atom):
    at = list(map(written_index, atom.indices))
    parts = list(map(written, atom.parts))
    match atom.kind:
        case Kind.ENTRY:
            return IndexedBase(atom.name)[*at] if at else sympy.Symbol(atom.name)
        case Kind.INDEX:
            return at[0]
        case Kind.CALL:
            return {"min": Min, "log": log, "inverse": lambda x: 1 / x}[atom.name](*parts)
        case Kind.SUM | Kind.SERIES | Kind.PRODUCT:
            fold = Product if atom.kind is Kind.PRODUCT else Sum
            return fold(parts[0], (letter(atom.name), *[*at, oo][:2]))
        case Kind.POINT:
            return POINTS[atom.shape](atom.name.removeprefix("@"))
        case Kind.VISIT:
            return VISITS[atom.shape][*at]
        case Kind.OVER:
            body, *variables = parts
            for variable in variables:
                body = sum_over(variable, body)
            return body
        case Kind.MEAN:
            known = (eq(each[at[0]], x) for each, x in zip((S, A), parts[1:], strict=False))
            return mdp.Policy(atom.name).E(parts[0], *known)
        case Kind.SLOPE:
            return mdp.Policy(atom.name).gradient(*parts)
    kind, _, name = atom.name.partition(":")
    policy = mdp.Policy(name or "pi")
    functions = {
        "arbitrary": Function(name),
        "equal": KroneckerDelta,
        "joint": p,
        "policy": policy,
        "score": policy.score,
        "start": lambda state: policy.E(KroneckerDelta(S[0], state)),
        "v": lambda state, _: policy.v(state),
    }
    return functions[kind](*parts)


def letter(name):
    return sympy.Symbol(name, integer=True)


def written_index(index):
    return sum((c * letter(name) for name, c in index.terms), sympy.Integer(index.constant))


def moves_for(atom):
    if atom.kind is Kind.SERIES:
        return [Peel(top=False), Peel(top=False, undo=True)]
    if atom.kind is Kind.MEAN or arguments(atom, "v"):
        return [FirstStep(), Inside(())]
    return [Inside(())] if atom.kind in (Kind.OVER, Kind.SLOPE, Kind.VISIT) else []


@pytest.mark.parametrize("expression", EXPRESSIONS, ids=str)
def test_the_value_is_kept(expression):
    claim = Claim(expression, given=GIVEN)
    forms = {(gap := claim.gap).spelling: (claim.scope, gap)}
    for atom in dict.fromkeys(atom for atom, _ in nested(gap)):
        for move in moves_for(atom):
            rewrite = partial(claim.rules.rewrite, gap, {atom: move}, {})
            for scope, form in each_case(rewrite, claim.scope):
                forms.setdefault(form.spelling, (scope, form))
    for scope, form in forms.values():
        given = [written_index(c) >= 0 for c in scope.conditions]
        case = SimpleNamespace(claim=eq(expression, written(form)), where=[], given=given)
        assert not any(listing.differs(case, horizon, seed) for horizon, seed in ((2, 0), (3, 1)))
