"""Estimating one policy's values from another's trajectories."""

from __future__ import annotations

from sympy import Product

from symtd.api import Theorem
from symtd.mdp import A, R, S
from symtd.theorems.common_definitions import equation, td_error
from symtd.theorems.episodes import any_step
from symtd.theorems.symbols import BOOK, G, T, delta, gamma, i, k, rho, t
from symtd.theorems.trajectories import (
    Q,
    U,
    V,
    averaged,
    b,
    cut,
    discounted,
    episode_return,
    mdp_entry,
    pi,
    ratio,
    ratios,
    unbiased_off_policy,
)


def importance_sampling() -> Theorem:
    return mdp_entry(
        "Ordinary importance sampling is unbiased",
        f"{BOOK}, §5.5",
        unbiased_off_policy(ratios(T - 1) * G[t]),
        [ratio(), episode_return()],
        any_step(),
    )


def per_decision_sampling() -> Theorem:
    return mdp_entry(
        "Per-decision importance sampling is unbiased",
        f"{BOOK}, §5.9",
        unbiased_off_policy(discounted(ratios(k) * R[k + 1], T - 1)),
        [ratio(), episode_return()],
        any_step(),
    )


def control_variate() -> Theorem:
    target = rho[t] * (R[t + 1] + gamma * U[t + 1]) + (1 - rho[t]) * V(S[t])
    return mdp_entry(
        "A control variate leaves the mean of the n-step return alone",
        f"{BOOK}, §7.4",
        equation(b.E(U[t], S[t]), pi.E(G[t] + gamma ** (T - t) * V(S[T]), S[t])),
        [ratio(), episode_return(), equation(U[T], V(S[T])), equation(U[t], target)],
        any_step(),
    )


def doubly_robust() -> Theorem:
    target = averaged(Q, S[t]) + rho[t] * (R[t + 1] + gamma * U[t + 1] - Q(S[t], A[t]))
    return mdp_entry(
        "The doubly robust estimator is unbiased for any Q",
        "After Jiang and Li 2016",
        unbiased_off_policy(U[t]),
        [ratio(), episode_return(), equation(U[T], 0), equation(U[t], target)],
        any_step(),
    )


def retrace_fixed_point() -> Theorem:
    value = pi.q(S[t], A[t])
    correction = discounted(Product(cut(S[i], A[i]), (i, t + 1, k)) * delta[k], T - 1)
    return mdp_entry(
        "True action values are a fixed point of Retrace, for any traces",
        "After Munos et al., Safe and Efficient Off-Policy Reinforcement Learning; truncated at T",
        equation(value + b.E(correction, S[t], A[t]), value),
        [equation(delta[t], td_error(R[t + 1], gamma, averaged(pi.q, S[t + 1]), value))],
        any_step(),
    )
