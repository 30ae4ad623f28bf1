"""What `check_function` says when it cannot pass a function, and what it refuses."""

import math
import random
import subprocess
import sys
from fractions import Fraction

import pytest
from sympy import Eq, IndexedBase, Sum, Symbol, symbols

import symtd
from symtd import InputError
from symtd.testing import assert_implements
from symtd.tracing import Spec
from tests.tracing.functions import on_lists


def returns(rewards, last_value, gamma):
    out = [last_value]
    for reward in reversed(rewards):
        out.append(reward + gamma * out[-1])
    return out[:0:-1]


def check(function, **options):
    return symtd.check_function(function, "discounted-return", "python", **options)


def test_a_long_rollout_is_checked_at_every_horizon():
    def masked(rewards, values, next_values, terminated, truncated, gamma, lam):
        out = on_lists.errors_of(rewards, values, next_values, terminated, gamma)
        for t in reversed(range(len(out) - 1)):
            out[t] += gamma * lam * (1 - max(terminated[t], truncated[t])) * out[t + 1]
        return out

    assert symtd.check_function(masked, "gae", "python", 48).horizons == tuple(range(1, 49))


def test_a_fault_that_needs_a_long_rollout_is_found():
    def in_chunks(rewards, last_value, gamma):
        head, rest = rewards[:32], rewards[32:]
        return returns(head, 0.0 if rest else last_value, gamma) + returns(rest, last_value, gamma)

    result = check(in_chunks, up_to=40)
    assert (result.counterexample["T"], result.horizons[-1]) == (33, 32)


def test_the_counterexample_is_simple_and_explains_a_missing_argument():
    result = symtd.check_function(on_lists.cannot_know_the_successor, "gae", "python")
    nonzero = {name: value for name, value in result.counterexample.items() if value}
    assert nonzero == {"T": 2, "gamma": 1, "lam": 1, "truncated[0]": 1, "next_values[0]": 1}
    assert str(result.refutation.residual) == "-gamma*next_values[0] + gamma*values[1]"
    assert "uses next_values[0] = 1.0, which the function does not take" in result.reason


def test_a_branch_on_one_value_is_shown():
    assert check(on_lists.wrong_at_one_discount).counterexample["gamma"] == Fraction(99, 100)


def test_an_untraceable_operation_is_named_with_its_line():
    def roundabout(rewards, last_value, gamma):
        return returns(rewards, last_value, math.sqrt(gamma) ** 2)

    result = check(roundabout)
    assert result.status == "undecided"
    assert f"a square root at {__file__}:{roundabout.__code__.co_firstlineno + 1}" in result.reason


def swallows_the_stop(rewards, last_value, gamma):
    try:
        rare = math.tanh(gamma) == 0.3
    except BaseException:
        rare = False
    return returns(rewards, last_value + rare, gamma)


def rarely_random(rewards, last_value, gamma):
    return returns(rewards, last_value + (random.random() < 1e-12), gamma)


def off_by_a_rounding(rewards, last_value, gamma):
    return returns(rewards, last_value, gamma * (1 + 1e-9))


def wrong_where_no_input_is(rewards, last_value, gamma):
    impossible = (last_value - gamma) ** 4 + 1e-30 < 0
    return returns(rewards, last_value + impossible, gamma)


def counts_down(rewards, last_value, gamma):
    rest = last_value
    while rest > 1:
        rest -= 1
    return returns(rewards, last_value, gamma)


def huge_power(rewards, last_value, gamma):
    return returns(rewards, last_value + 0 * gamma ** (10**9), gamma)


def never_runs(rewards, last_value, gamma):
    return rewards.flip(0)


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (swallows_the_stop, "a conversion to a plain float"),
        (rarely_random, "a random number"),
        (off_by_a_rounding, "a constant may just be rounded"),
        (wrong_where_no_input_is, "no plain numbers were found"),
        (counts_down, "more than 200 branches"),
        (huge_power, "an exponent over"),
        (never_runs, "on every rollout tried with arrays='python'"),
    ],
)
def test_undecided(function, words):
    result = check(function, up_to=2)
    assert result.status == "undecided"
    assert words in result.reason


def test_a_branch_on_every_input_stops_early_and_says_how_far_it_got():
    def branchy(rewards, values, next_values, terminated, truncated, gamma, lam):
        sum(1 for x in (*rewards, *values, *next_values) if x > 0)
        flags = {"terminated": terminated, "truncated": truncated}
        return on_lists.deque_and_casts(rewards, values, next_values, **flags, gamma=gamma, lam=lam)

    result = symtd.check_function(branchy, "gae", "python")
    assert (result.status, result.horizons) == ("undecided", (1, 2))
    assert "up_to=2 checks that much" in result.reason


def test_code_that_treats_symbols_differently_is_caught_on_floats():
    def two_faced(rewards, last_value, gamma):
        return returns(rewards, 0.0 if type(gamma) is float else last_value, gamma)

    assert check(two_faced).counterexample["T"] == 1


def test_state_between_calls_is_reported():
    carried = [0.0]

    def stateful(rewards, last_value, gamma):
        out = returns(rewards, last_value + carried[0], gamma)
        carried[0] = out[0]
        return out

    assert "keeps state or is random" in check(stateful).reason


def test_changing_an_argument_is_mentioned():
    def in_place(rewards, last_value, gamma):
        rewards[:] = returns(rewards, last_value, gamma)
        return rewards

    assert (
        "changes the caller's rewards"
        in assert_implements(in_place, "discounted-return", "python").reason
    )


t, k, T = symbols("t k T", integer=True)
R, v, G, gamma = *map(IndexedBase, "RvG"), Symbol("gamma")


def test_own_spec_with_other_names_and_positions():
    where = [Eq(G[T], v[T]), Eq(G[t], R[t + 1] + gamma * G[t + 1])]
    spec = Spec(G[t], where, arguments={"rewards": R[t + 1], "last_value": v[T], "gamma": gamma})
    assert symtd.check_function(returns, spec, "python").status == "checked"
    assert symtd.check_function(on_lists.window_of_five, spec, "python").counterexample["T"] == 6


def test_own_spec_passes_sequences_under_their_names():
    spec = Spec(G[t], [Eq(v[T], 0), Eq(G[t], R[t] + v[t + 1])])

    def targets(R, v):
        return [r + ahead for r, ahead in zip(R, [*v[1:], 0.0], strict=True)]

    assert symtd.check_function(targets, spec, "python").status == "checked"


def test_own_spec_is_not_held_against_a_function_where_it_divides_by_zero():
    spec = Spec(R[t] / Sum(R[k], (k, 0, T - 1)))
    assert (
        symtd.check_function(lambda R: [r / sum(R) for r in R], spec, "python", 3).status
        == "checked"
    )


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((returns, "gea"), "one of gae, lambda-return"),
        ((returns, "gae", "tensorflow"), "arrays must be one of"),
        ((returns, "gae", "python", 10**6), "from 1 to 256"),
        ((returns, "n-step-return", "python"), "depends on n"),
        ((3, "gae", "python"), "needs a function"),
        ((lambda r, gamma: r, "gae", "python"), "the function needs r"),
        ((lambda *args, **kwargs: 0, "gae", "python"), "takes none of them by name"),
        ((lambda rewards: (rewards, rewards), "gae", "python"), "returns a tuple"),
        ((returns, Spec("G[t]"), "python"), "must be SymPy expressions"),
        ((lambda R: R, Spec(R[t], given=[R[t] > v[k]]), "python"), "one index that runs"),
    ],
)
def test_bad_input(arguments, words):
    with pytest.raises(InputError, match=words):
        symtd.check_function(*arguments)


def test_lists_need_no_framework():
    script = """
import sys, symtd
def one_step(rewards, last_value, gamma): return [rewards[0] + gamma * last_value]
assert symtd.check_function(one_step, "discounted-return", "python", 1).status == "checked"
assert not {"numpy", "torch", "jax"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
