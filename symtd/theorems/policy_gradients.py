"""Advantages, policy gradients and changes to the reward."""

from __future__ import annotations

from sympy import Eq, Expr, Sum

from symtd.api import Theorem
from symtd.statement.vocabulary import binary
from symtd.theorems import common_definitions
from symtd.theorems.common_definitions import (
    accumulating_trace,
    equation,
    lambda_mixture,
    n_step_return,
)
from symtd.theorems.episodes import (
    any_step,
    faded_errors,
    full_return,
    one_step_error,
    total,
    weighted_errors,
)
from symtd.theorems.symbols import (
    A,
    An,
    G,
    Phi,
    R,
    T,
    bonus,
    delta,
    done,
    entry,
    gamma,
    i,
    k,
    lam,
    n,
    score,
    t,
    v,
    z,
)


def gae() -> Theorem:
    return entry(
        "GAE: the λ-weighted n-step advantages are a sum of TD errors",
        "After Schulman et al. 2016",
        equation(lambda_mixture(T - t - 1, An[t, T - t], An), faded_errors(gamma * lam, T - 1)),
        [equation(An[t, n], n_step_return(v[t + n]) - v[t]), one_step_error()],
        any_step(),
    )


def gae_masked() -> Theorem:
    return entry(
        "The masked GAE loop sums TD errors up to the end of the episode",
        "After Schulman et al. 2016",
        equation(A[t], weighted_errors(gamma * lam, 1 - done[i], t, k - 1)),
        masked_loop(done[t]),
        [*any_step(), binary(done)],
    )


def masked_loop(flag: Expr) -> list[Eq]:
    return [
        one_step_error(discount=gamma * (1 - done[t])),
        *common_definitions.gae(A, delta[t], gamma * lam * (1 - flag)),
    ]


def reward_to_go() -> Theorem:
    return entry(
        "Scores times rewards-to-go equal rewards times a trace of scores",
        "The REINFORCE and GPOMDP estimators",
        equation(total(G[t] * score[t]), total(R[t + 1] * z[t])),
        [full_return(), *accumulating_trace(z, gamma, score[t])],
        [T >= 1],
    )


def potential_shaping() -> Theorem:
    shaped = R[k + 1] + gamma * Phi[k + 1] - Phi[k]
    return entry(
        "Potential-based shaping changes a return only at its two ends",
        "Potential-based reward shaping",
        equation(_return_of(shaped), G[t] + gamma ** (T - t) * Phi[T] - Phi[t]),
        [full_return()],
        any_step(),
    )


def reward_shift() -> Theorem:
    return entry(
        "Shifting every reward adds a geometric series to the return",
        "The geometric series",
        equation(_return_of(R[k + 1] + bonus), G[t] + bonus * (1 - gamma ** (T - t)) / (1 - gamma)),
        [full_return()],
        [*any_step(), gamma < 1],
    )


def _return_of(reward: Expr) -> Expr:
    return Sum(gamma ** (k - t) * reward, (k, t, T - 1))
