"""Returns that never end, along one trajectory with arbitrary rewards and values."""

from __future__ import annotations

from sympy import Expr, IndexedBase, Sum, oo

from symtd.api import Theorem
from symtd.theorems.common_definitions import equation, n_step_return
from symtd.theorems.episodes import one_step_error
from symtd.theorems.symbols import BOOK, An, G, Gl, Gn, R, delta, entry, gamma, k, lam, n, t, v


def return_recursion() -> Theorem:
    return entry(
        "The return is the next reward plus the discounted next return",
        f"{BOOK}, §3.3",
        equation(G[t], R[t + 1] + gamma * G[t + 1]),
        [equation(G[t], Sum(gamma**k * R[t + k + 1], (k, 0, oo)))],
        [t >= 0],
    )


def infinite_lambda_return() -> Theorem:
    return entry(
        "The error of the infinite λ-return is a sum of TD errors",
        f"{BOOK}, §12.1 for the return",
        equation(Gl[t] - v[t], _faded_for_ever()),
        [
            equation(Gn[t, n], n_step_return(v[t + n])),
            equation(Gl[t], _mixture(Gn)),
            one_step_error(),
        ],
        [t >= 0],
    )


def infinite_gae() -> Theorem:
    return entry(
        "GAE with no horizon: the λ-weighted advantages are a sum of TD errors",
        "After Schulman et al. 2016",
        equation(_mixture(An), _faded_for_ever()),
        [equation(An[t, n], n_step_return(v[t + n]) - v[t]), one_step_error()],
        [t >= 0],
    )


def _mixture(targets: IndexedBase) -> Expr:
    return (1 - lam) * Sum(lam ** (n - 1) * targets[t, n], (n, 1, oo))


def _faded_for_ever() -> Expr:
    return Sum((gamma * lam) ** k * delta[t + k], (k, 0, oo))
