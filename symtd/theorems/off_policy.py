"""Off-policy targets: each recursion with the sum of TD errors that it computes."""

from __future__ import annotations

from sympy import Eq, IndexedBase, Min, Sum

from symtd.api import Theorem
from symtd.statement.vocabulary import binary
from symtd.theorems import common_definitions
from symtd.theorems.common_definitions import accumulating_trace, equation, lambda_return, td_error
from symtd.theorems.episodes import any_step, both_views, one_step_error, weighted_errors
from symtd.theorems.symbols import (
    BOOK,
    BOTH_VIEWS,
    PAIR_NOTATION,
    E,
    G,
    Gl,
    I,
    Q,
    Qexplore,
    Qmax,
    R,
    T,
    Vbar,
    c,
    c_max,
    delta,
    entry,
    gamma,
    greedy,
    i,
    k,
    lam,
    pi,
    rho,
    rho_max,
    t,
    untaken,
    v,
)


def tree_backup() -> Theorem:
    return entry(
        "The tree-backup return is a sum of TD errors",
        f"{BOOK}, Exercise 7.11",
        equation(G[t], Q[t] + weighted_errors(gamma, pi[i], t + 1, k)),
        [
            equation(G[T - 1], R[T] + gamma * Vbar[T]),
            equation(G[t], R[t + 1] + gamma * untaken[t + 1] + gamma * pi[t + 1] * G[t + 1]),
            equation(Vbar[t], untaken[t] + pi[t] * Q[t]),
            _error_towards(Vbar),
        ],
        any_step(),
        notation={"G": "G_{#1:T}"},
    )


def peng_q_lambda() -> Theorem:
    first = td_error(R[t + 1], gamma, Qmax[t + 1], Q[t])
    later = Sum((gamma * lam) ** (k - t) * delta[k], (k, t + 1, T - 1))
    return entry(
        "Peng's Q(λ): only the first TD error uses the action taken",
        "After Peng and Williams 1996",
        equation(Gl[t] - Q[t], first + later),
        [*lambda_return(Gl, R[t + 1], gamma, Qmax[t + 1], lam, Qmax[T]), one_step_error(Qmax)],
        any_step(),
    )


def watkins_q_lambda() -> Theorem:
    return entry(
        "Offline Watkins's Q(λ): exploring cuts both the trace and the return",
        f"{BOOK}, §12.10",
        both_views(E, Gl[t] - Q[t], I[t]),
        [
            equation(Q[t], greedy[t] * Qmax[t] + (1 - greedy[t]) * Qexplore[t]),
            *lambda_return(Gl, R[t + 1], gamma, Qmax[t + 1], lam * greedy[t + 1], Qmax[T]),
            _error_towards(Qmax),
            *accumulating_trace(E, gamma * lam * greedy[t], I[t]),
        ],
        [T >= 1, binary(greedy)],
        notation=PAIR_NOTATION,
        sides=BOTH_VIEWS,
    )


def retrace() -> Theorem:
    return entry(
        "The Retrace recursion computes the Retrace sum",
        "After Munos et al., Safe and Efficient Off-Policy Reinforcement Learning",
        equation(G[t], Q[t] + weighted_errors(gamma, c[i], t + 1, k)),
        [
            *common_definitions.retrace(G, R[t + 1], gamma, Vbar[t + 1], Q[t + 1], c[t + 1], Q[T]),
            equation(c[t], lam * Min(1, rho[t])),
            _error_towards(Vbar),
        ],
        any_step(),
        notation={"G": r"G_{#1}^{\mathrm{ret}}"},
    )


def vtrace() -> Theorem:
    ratio = Min(rho_max, rho[t])
    error = td_error(R[t + 1], gamma, v[t + 1], v[t])
    return entry(
        "The V-trace recursion computes the V-trace sum",
        "After Espeholt et al., IMPALA",
        equation(G[t], v[t] + weighted_errors(gamma, c[i], t, k - 1)),
        [
            *common_definitions.vtrace(G, v, error, ratio, gamma * c[t]),
            equation(c[t], lam * Min(c_max, rho[t])),
            equation(delta[t], ratio * error),
        ],
        any_step(),
        notation={"G": r"G_{#1}^{\mathrm{V}}"},
    )


def _error_towards(bootstrap: IndexedBase) -> Eq:
    return equation(delta[t], td_error(R[t + 1], gamma, bootstrap[t + 1], Q[t]))
