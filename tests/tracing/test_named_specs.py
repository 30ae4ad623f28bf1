"""Each spec accepts a loop that was written apart from it, and refutes one with a slip."""

import math
from functools import partial

import pytest

import symtd
from tests.tracing.plain_loops import gae, simple_gae, to_go

check = partial(symtd.check_function, arrays="python", up_to=3)


def token_return(rewards, mask, gamma, slip):
    out = [0.0]
    for reward, counts in zip(rewards[::-1], mask[::-1], strict=True):
        out.insert(0, reward + gamma * out[0] if counts else out[0] * (not slip))
    return out[:-1]


def token_lambda_return(rewards, values, mask, gamma, lam, slip):
    kept = [t for t in range(len(rewards)) if mask[t] or slip]
    steps = ([array[t] for t in kept] for array in (rewards, values))
    found = dict(zip(kept, simple_gae(*steps, 0.0, [0] * len(kept), gamma, lam), strict=True))
    return [found.get(t, 0.0) + value for t, value in enumerate(values)]


def rloo(rewards, slip):
    return [r - (sum(rewards) - r) / (len(rewards) - 1 + slip) for r in rewards]


def centred(rewards, slip=False):
    return [r - sum(rewards) / (len(rewards) + slip) for r in rewards]


def z_score(entries, ddof=1, spread=lambda var: math.sqrt(var) + 1e-4):
    gaps = centred(entries)
    return [gap / spread(sum(g * g for g in gaps) / (len(gaps) - ddof)) for gap in gaps]


def grpo(rewards, slip):
    return z_score(rewards, spread=lambda var: (var if slip else math.sqrt(var)) + 1e-4)


def vtrace(rewards, all_values, terminated, ratios, gamma, rho_bar, c_bar, slip):
    out = [all_values[-1]]
    for t in reversed(range(len(rewards))):
        discount, ahead = gamma * (1 - terminated[t]), all_values[t + 1]
        error = min(rho_bar, ratios[t]) * (rewards[t] + discount * ahead - all_values[t])
        trace = min(rho_bar if slip else c_bar, ratios[t])
        out.insert(0, all_values[t] + error + discount * trace * (out[0] - ahead))
    return out[:-1]


def vtrace_advantage(rewards, all_values, terminated, ratios, gamma, rho_bar, c_bar, slip):
    targets = vtrace(rewards, all_values, terminated, ratios, gamma, rho_bar, c_bar, False)
    ahead = all_values[1:] if slip else [*targets[1:], all_values[-1]]
    return [
        min(rho_bar, ratios[t]) * (reward + gamma * (1 - terminated[t]) * ahead[t] - all_values[t])
        for t, reward in enumerate(rewards)
    ]


def traces(rewards, values, next_values, visits, terminated, alpha, gamma, lam, slip):
    trace = total = 0.0
    for r, v, ahead, x, end in zip(rewards, values, next_values, visits, terminated, strict=True):
        trace = gamma * lam * trace + x
        total += alpha * trace * (r + gamma * (1 - end) * ahead - v)
        trace *= 1 if slip else 1 - end
    return total


def drops(rewards, values, last_value, terminated, truncated, gamma, lam, slip):
    path, out = [*values, last_value], [0.0]
    for t in reversed(range(len(rewards))):
        onward = gamma * (1 - terminated[t]) * (path[t + 1] + lam * out[0])
        out.insert(
            0, (1 - truncated[t]) * (rewards[t] - path[t]) + (1 - truncated[t] + slip) * onward
        )
    return out[:-1]


def merges(rewards, values, next_values, terminated, truncated, gamma, lam, slip):
    done = list(map(max, terminated, truncated))
    return gae(rewards, values, next_values, terminated if slip else done, done, gamma, lam)


def whitened(rewards, values, last_value, terminated, gamma, lam, slip):
    return z_score(simple_gae(rewards, values, last_value, terminated, gamma, 1 if slip else lam))


@pytest.mark.parametrize(
    ("function", "spec"),
    [
        (token_return, "token-return"),
        (token_lambda_return, "token-lambda-return"),
        (rloo, "rloo"),
        (centred, "group-baseline"),
        (grpo, "grpo"),
        (vtrace, "vtrace"),
        (vtrace_advantage, "vtrace-advantage"),
        (traces, "td-lambda"),
        (drops, "gae+drop-truncated"),
        (merges, "gae+terminal-time-limit"),
        (whitened, "gae+whitened"),
    ],
)
def test_spec(function, spec):
    result = check(partial(function, slip=False), spec)
    assert result.status == "checked", result
    assert check(partial(function, slip=True), spec).status == "refuted"


@pytest.mark.parametrize(
    ("ddof", "spread", "words"),
    [
        (
            1,
            lambda var: math.sqrt(var) + 1e-6,
            "(std + 1e-06), where the variance divides by n - 1",
        ),
        (
            0,
            lambda var: math.sqrt(var + 1e-8),
            "sqrt(var + 1e-08), where the variance divides by n.",
        ),
        (0, lambda var: max(math.sqrt(var), 3e-5), "max(std, 3e-05)"),
        (1, lambda var: math.sqrt(max(var, 1e-8)), "sqrt(max(var, 1e-08))"),
        (1, lambda var: var**0.5, "(x - mean) / std,"),
    ],
)
def test_the_verdict_says_which_z_score_it_is(ddof, spread, words):
    result = check(lambda rewards: z_score(rewards, ddof, spread), "grpo")
    assert (result.status, words in result.reason) == ("checked", True), result


def test_another_guard_against_zero_is_not_called_wrong():
    def guarded(rewards):
        return z_score(rewards, spread=lambda var: math.sqrt(var + 1e-9) + 1e-5)

    assert check(guarded, "grpo").status == "undecided"


@pytest.mark.parametrize(
    ("floor", "status"), [(0.0, "checked"), (-1.0, "checked"), (1.0, "refuted")]
)
def test_a_variance_may_be_computed_in_one_pass_and_clipped(floor, status):
    def standardized(rewards, gamma):
        entries = to_go(rewards, gamma)
        mean = sum(entries) / len(entries)
        variance = max(sum(x * x for x in entries) / len(entries) - mean * mean, floor)
        return [(x - mean) / math.sqrt(variance + 1e-5) for x in entries]

    assert check(standardized, "token-return+whitened").status == status


@pytest.mark.parametrize(
    ("quadratic", "status"),
    [
        (lambda x, y: x * x - 2 * x * y + y * y, "checked"),
        (lambda x, y: x * x - 2 * x * y + 2 * y * y - 2 * y + 1, "checked"),
        (lambda x, y: x * x - 2 * x * y + 2 * y * y - 2 * y + 0.999, "refuted"),
        (lambda x, y: x * x - 2.001 * x * y + y * y + 1, "refuted"),
        (lambda x, y: x * x + y + 1e9, "refuted"),
    ],
)
def test_only_a_sum_of_squares_is_known_not_to_be_negative(quadratic, status):
    def guarded(rewards):
        return [x + (quadratic(rewards[0], rewards[-1]) < 0) for x in centred(rewards)]

    assert check(guarded, "group-baseline").status == status


def test_a_refutation_on_a_path_that_depends_on_a_square_root():
    def shifted_back(rewards):
        mean = sum(rewards) / len(rewards)
        return [z + mean for z in z_score(rewards, 1, lambda var: math.sqrt(var + 1e-8))]

    assert check(shifted_back, "grpo").status == "refuted"


def test_groups_are_rows_but_whitening_is_over_the_batch():
    def by_row(rewards, gamma):
        return [z_score(row) for row in rewards]

    def over_all(rewards, gamma):
        flat, size = z_score([x for row in rewards for x in to_go(row, gamma)]), len(rewards[0])
        return [flat[:size], flat[size:]]

    options = {"batch": "BT", "up_to": 2}
    assert check(partial(by_row, gamma=0), "grpo", **options).status == "checked"
    assert check(partial(over_all, gamma=0), "grpo", **options).status == "refuted"
    options["given"] = "last_value == 0"
    assert check(over_all, "discounted-return+whitened", **options).status == "checked"


def test_a_z_score_under_a_mask():
    def masked(rewards, mask, gamma):
        returns = token_return(rewards, mask, gamma, slip=False)
        scores = iter(z_score([x for x, counts in zip(returns, mask, strict=True) if counts]))
        return [next(scores) if counts else 0.0 for counts in mask]

    def unmasked(rewards, mask, gamma):
        return z_score(token_return(rewards, mask, gamma, slip=False))

    assert check(masked, "token-return+whitened").status == "checked"
    found = check(unmasked, "token-return+whitened").counterexample
    assert (found["T"], sum(name.startswith("mask") for name in found)) == (3, 2)


@pytest.mark.parametrize("name", ["gae+", "rloo+drop-truncated", "gae+white"])
def test_an_unknown_variant_is_refused(name):
    with pytest.raises(symtd.InputError, match="can take"):
        check(to_go, name)
