"""The Bellman equations, and the targets whose mean is a true value."""

from __future__ import annotations

from sympy import Eq, Sum, oo

from symtd.api import Theorem
from symtd.mdp import A, R, S, p, r, sum_over
from symtd.theorems.common_definitions import equation, lambda_return
from symtd.theorems.episodes import any_step, faded_errors
from symtd.theorems.symbols import BOOK, G, Gl, T, delta, gamma, k, lam, t
from symtd.theorems.trajectories import (
    Q,
    V,
    a,
    a2,
    advantage,
    averaged,
    b,
    episode_return,
    in_state,
    mdp_entry,
    pi,
    reward,
    s,
    s2,
    state_error,
)


def expected_return() -> Theorem:
    return mdp_entry(
        "A state's true value is its expected return",
        f"{BOOK}, §3.5",
        equation(pi.v(s), pi.E(G[t], in_state())),
        [equation(G[t], Sum(gamma**k * R[t + k + 1], (k, 0, oo)))],
        [t >= 0],
    )


def bellman_v() -> Theorem:
    onward = sum_over(s2, sum_over(reward, p(s2, reward, s, a) * (reward + gamma * pi.v(s2))))
    return mdp_entry(
        "The Bellman equation for state values",
        f"{BOOK}, §3.5",
        equation(pi.v(s), sum_over(a, pi(a, s) * onward)),
    )


def bellman_q() -> Theorem:
    onward = sum_over(s2, p(s2, s, a) * averaged(pi.q, s2, a2))
    return mdp_entry(
        "The Bellman equation for action values",
        "OpenAI Spinning Up, Key Concepts in RL",
        equation(pi.q(s, a), r(s, a) + gamma * onward),
    )


def td_error_advantage() -> Theorem:
    return mdp_entry(
        "With true values, the TD error's mean is the advantage",
        "The Bellman equation for action values",
        equation(pi.E(delta[t], S[t], A[t]), advantage(t)),
        [state_error(pi.v)],
        [t >= 0],
    )


def expected_sarsa() -> Theorem:
    taken = Eq(A[t], a, evaluate=False)
    values = Q(S[t + 1], A[t + 1]), averaged(Q, S[t + 1], a2)
    return mdp_entry(
        "Sarsa and Expected Sarsa have the same mean target",
        f"{BOOK}, §6.6 for the TD error",
        equation(*(pi.E(R[t + 1] + gamma * value, in_state(), taken) for value in values)),
        given=[t >= 0],
    )


def n_step_bias() -> Theorem:
    tail = gamma ** (T - t)
    return mdp_entry(
        "The bias of an n-step return is the discounted error at its end",
        f"{BOOK}, §7.1 for the return",
        equation(
            pi.E(G[t] + tail * V(S[T]), S[t]) - pi.v(S[t]), tail * pi.E(V(S[T]) - pi.v(S[T]), S[t])
        ),
        [episode_return()],
        any_step(),
    )


def lambda_return_unbiased() -> Theorem:
    return mdp_entry(
        "With true values, the λ-return is unbiased for every λ",
        f"{BOOK}, §12.1 for the return",
        equation(pi.E(Gl[t], S[t]), pi.v(S[t])),
        lambda_return(Gl, R[t + 1], gamma, pi.v(S[t + 1]), lam, pi.v(S[T])),
        any_step(),
    )


def gae_unbiased() -> Theorem:
    return mdp_entry(
        "With true values, GAE is unbiased for every λ",
        "After Schulman et al. 2016",
        equation(pi.E(faded_errors(gamma * lam, T - 1), S[t], A[t]), advantage(t)),
        [state_error(pi.v)],
        any_step(),
    )


def performance_difference() -> Theorem:
    return mdp_entry(
        "The performance difference lemma",
        "After Kakade and Langford 2002",
        equation(b.v(s) - pi.v(s), b.E(Sum(gamma**t * advantage(t), (t, 0, oo)), in_state(0))),
    )
