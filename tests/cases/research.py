"""More model-labelled claims about expectations, phrased as a researcher would, from memory.

Sums are often recursions, the names are other ones, and several policies meet in one claim.
"""

from sympy import (
    Eq,
    Function,
    IndexedBase,
    KroneckerDelta,
    Max,
    Min,
    Product,
    Sum,
    log,
    oo,
    symbols,
)

from symtd.mdp import A, Action, Policy, R, Reward, S, State, p, r, sum_over
from tests.cases.case import Case

target, mu, old = Policy("target"), Policy("mu"), Policy("old")
x, y, u, rew = State("x"), State("y"), Action("u"), Reward("rew")
T, h, j, m, n = symbols("T h j m n", integer=True)
gamma, lam, cap = symbols("gamma lambda cap")
critic, qhat, phi, cost, adv = symbols("critic qhat phi cost adv", cls=Function)
ret, w, W, err, est, tr = symbols("ret w W err est tr", cls=IndexedBase)
CASES = []


def eq(left, right):
    return Eq(left, right, evaluate=False)


def true(name, left, right, where=(), given=()):
    CASES.append(Case(name, eq(left, right), list(where), list(given), True, None, "from memory"))


def false(name, fails_at, left, right, where=(), given=()):
    case = Case(name, eq(left, right), list(where), list(given), False, fails_at, "from memory")
    CASES.append(case)


def score(step, policy=target):
    return policy.score(A[step], S[step])


def error(value):
    return eq(err[h], R[h + 1] + gamma * value(S[h + 1]) - value(S[h]))


def backwards(name, last, step):
    return [eq(name[T], last), eq(name[h], step)]


def mean_of(values, state, policy=target):
    return sum_over(u, policy(u, state) * values(state, u))


now, step, episode = [h >= 0], [h >= 0, h < T], [T >= 1]
from_x = Eq(S[0], x)
weight = eq(w[h], target(A[h], S[h]) / mu(A[h], S[h]))
to_go = backwards(ret, 0, R[h + 1] + gamma * ret[h + 1])
so_far = [eq(W[-1], 1), eq(W[h], W[h - 1] * w[h])]
advantage = eq(adv(x, u), target.q(x, u) - target.v(x))
forever = eq(ret[h], Sum(gamma**j * R[h + j + 1], (j, 0, oo)))

# Values
true("values.advantage_has_mean_zero", mean_of(adv, x), 0, [advantage])
onward = sum_over(y, sum_over(rew, p(y, rew, x, u) * (rew + gamma * target.v(y))))
true("values.q_from_v", target.q(x, u), onward)
two_steps = R[h + 1] + gamma * R[h + 2] + gamma**2 * target.v(S[h + 2])
true("values.two_steps", target.v(S[h]), target.E(two_steps, S[h]), [], now)
n_steps = Sum(gamma**j * R[h + j + 1], (j, 0, n - 1)) + gamma**n * target.q(S[h + n], A[h + n])
true(
    "values.n_step_sarsa", target.E(n_steps, S[h], A[h]), target.q(S[h], A[h]), [], [h >= 0, n >= 1]
)
true(
    "values.return_from_the_start",
    target.E(ret[0]) + gamma**T * target.E(target.v(S[T])),
    target.E(target.v(S[0])),
    to_go,
    episode,
)
true(
    "values.mean_rewards",
    target.E(ret[h], S[h]),
    target.E(Sum(gamma ** (j - h) * r(S[j], A[j]), (j, h, T - 1)), S[h]),
    to_go,
    step,
)
shaped = backwards(est, 0, R[h + 1] + gamma * phi(S[h + 1]) - phi(S[h]) + gamma * est[h + 1])
true(
    "values.shaping",
    mu.E(est[h] - ret[h], S[h], A[h]),
    gamma ** (T - h) * mu.E(phi(S[T]), S[h], A[h]) - phi(S[h]),
    [*to_go, *shaped],
    step,
)
true(
    "values.chapman_kolmogorov",
    mu.E(KroneckerDelta(S[h + 1], y), Eq(S[h], x)),
    sum_over(u, mu(u, x) * p(y, x, u)),
    [],
    now,
)
second = (
    R[h + 1] ** 2
    + 2 * gamma * R[h + 1] * mu.E(ret[h + 1], S[h + 1])
    + gamma**2 * mu.E(ret[h + 1] ** 2, S[h + 1])
)
true("values.second_moment", mu.E(ret[h] ** 2, S[h]), mu.E(second, S[h]), to_go, step)
true(
    "values.errors_are_uncorrelated",
    target.E(err[h] * err[j]),
    0,
    [error(target.v)],
    [h >= 0, j > h],
)
true("values.stationary", mu.E(R[h + 2], Eq(S[h], x)), mu.E(R[2], from_x), [], now)
visits = sum_over(y, mu.E(Sum(KroneckerDelta(S[j], y), (j, 0, T - 1))) * cost(y))
true("values.occupancy", mu.E(Sum(cost(S[j]), (j, 0, T - 1))), visits, [], episode)
false(
    "values.reward_and_next_state_are_independent",
    None,
    mu.E(R[h + 1] * phi(S[h + 1]), S[h], A[h]),
    r(S[h], A[h]) * mu.E(phi(S[h + 1]), S[h], A[h]),
    [],
    now,
)
false(
    "values.mean_of_a_max", None, mu.E(Max(R[h + 1], 0), S[h], A[h]), Max(r(S[h], A[h]), 0), [], now
)

# Off-policy
true(
    "off.per_decision_recursion",
    mu.E(est[h], S[h]),
    target.E(ret[h], S[h]),
    [weight, *to_go, *backwards(est, 0, w[h] * (R[h + 1] + gamma * est[h + 1]))],
    step,
)
true(
    "off.cumulative_weights",
    mu.E(Sum(gamma**j * W[j] * R[j + 1], (j, 0, T - 1))),
    target.E(ret[0]),
    [weight, *so_far, *to_go],
    episode,
)
true(
    "off.whole_episode",
    mu.E(W[T - 1] * ret[0]),
    target.E(ret[0]),
    [weight, *so_far, *to_go],
    episode,
)
robust = Sum(
    gamma**j * (W[j] * (R[j + 1] - qhat(S[j], A[j])) + W[j - 1] * mean_of(qhat, S[j])),
    (j, 0, T - 1),
)
true(
    "off.doubly_robust_as_a_sum", mu.E(robust), target.E(ret[0]), [weight, *so_far, *to_go], episode
)
true(
    "off.action_values",
    mu.E(Product(w[j], (j, h + 1, T - 1)) * ret[h], S[h], A[h]),
    target.E(ret[h], S[h], A[h]),
    [weight, *to_go],
    step,
)
other = Product(target(A[j], S[j]) / old(A[j], S[j]), (j, 0, T - 1))
true(
    "off.two_behaviours",
    mu.E(W[T - 1] * phi(S[T])),
    old.E(other * phi(S[T])),
    [weight, *so_far],
    episode,
)
tree = R[h + 1] + gamma * (
    mean_of(target.q, S[h + 1])
    + lam * target(A[h + 1], S[h + 1]) * (est[h + 1] - target.q(S[h + 1], A[h + 1]))
)
true(
    "off.tree_backup",
    mu.E(est[h], S[h], A[h]),
    target.q(S[h], A[h]),
    backwards(est, target.q(S[T], A[T]), tree),
    step,
)
vtrace = target.v(S[h]) + w[h] * err[h] + gamma * Min(cap, w[h]) * (est[h + 1] - target.v(S[h + 1]))
true(
    "off.vtrace_unclipped_error",
    mu.E(est[h], S[h]),
    target.v(S[h]),
    [weight, error(target.v), *backwards(est, target.v(S[T]), vtrace)],
    step,
)
corrected = mu.E(Min(cap, w[h]) * qhat(S[h], A[h]), S[h]) + target.E(
    Max(0, w[h] - cap) / w[h] * qhat(S[h], A[h]), S[h]
)
true("off.truncation_with_bias_correction", corrected, mean_of(qhat, S[h]), [weight], now)
true("off.second_moment_of_a_ratio", mu.E(w[h] ** 2, S[h]), target.E(w[h], S[h]), [weight], now)
divergence = sum_over(u, target(u, x) * log(target(u, x) / mu(u, x)))
true("off.divergence", mu.E(w[h] * log(w[h]), Eq(S[h], x)), divergence, [weight], now)
clipped = (
    target.v(S[h])
    + Min(1, w[h]) * err[h]
    + gamma * Min(1, w[h]) * (est[h + 1] - target.v(S[h + 1]))
)
false(
    "off.vtrace_clipped_error",
    1,
    mu.E(est[h], S[h]),
    target.v(S[h]),
    [weight, error(target.v), *backwards(est, target.v(S[T]), clipped)],
    step,
)
false(
    "off.weights_lag",
    1,
    mu.E(Sum(gamma**j * W[j - 1] * R[j + 1], (j, 0, T - 1))),
    target.E(ret[0]),
    [weight, *so_far, *to_go],
    episode,
)

# Gradients
slope = target.gradient(target.E(ret[0]))
scores = [eq(tr[-1], 0), eq(tr[h], tr[h - 1] + score(h))]
true(
    "slope.gpomdp",
    slope,
    target.E(Sum(gamma**j * R[j + 1] * tr[j], (j, 0, T - 1))),
    [*to_go, *scores],
    episode,
)
true(
    "slope.off_policy",
    slope,
    mu.E(W[T - 1] * tr[T - 1] * ret[0]),
    [weight, *so_far, *to_go, *scores],
    episode,
)
true(
    "slope.surrogate",
    target.gradient(mu.E(w[h] * qhat(S[h], A[h]), S[h])),
    target.E(score(h) * qhat(S[h], A[h]), S[h]),
    [weight],
    now,
)
entropy = -sum_over(u, target(u, x) * log(target(u, x)))
true(
    "slope.entropy",
    target.gradient(entropy),
    -target.E(score(h) * log(target(A[h], S[h])), Eq(S[h], x)),
    [],
    now,
)
true(
    "slope.fisher_adds_up",
    target.E(tr[T - 1] ** 2),
    target.E(Sum(score(j) ** 2, (j, 0, T - 1))),
    scores,
    episode,
)
gae = backwards(est, 0, err[h] + gamma * lam * est[h + 1])
true(
    "slope.gae_actor",
    target.E(Sum(gamma**j * score(j) * est[j], (j, 0, T - 1))),
    target.E(Sum(gamma**j * score(j) * target.q(S[j], A[j]), (j, 0, T - 1))),
    [error(target.v), *gae],
    episode,
)
true(
    "slope.actor_critic",
    target.gradient(target.v(x)),
    target.E(Sum(gamma**j * score(j) * err[j], (j, 0, oo)), from_x),
    [error(target.v)],
)
false(
    "slope.any_critic",
    2,
    slope,
    target.E(
        Sum(
            gamma**j * score(j) * (R[j + 1] + gamma * critic(S[j + 1]) * (T - 1 - j)), (j, 0, T - 1)
        )
    ),
    to_go,
    episode,
)

# No horizon
true("endless.action_value", mu.q(x, u), mu.E(ret[h], Eq(S[h], x), Eq(A[h], u)), [forever], now)
true(
    "endless.residuals",
    mu.v(x) - critic(x),
    mu.E(Sum(gamma**j * err[j], (j, 0, oo)), from_x),
    [error(critic)],
)
true(
    "endless.per_decision",
    target.v(x),
    mu.E(Sum(gamma**j * Product(w[m], (m, 0, j)) * R[j + 1], (j, 0, oo)), from_x),
    [weight],
)
true(
    "endless.two_starts",
    target.E(target.v(S[0])) - old.E(old.v(S[0])),
    target.E(Sum(gamma**j * (old.q(S[j], A[j]) - old.v(S[j])), (j, 0, oo))),
)
false(
    "endless.old_states",
    None,
    target.v(x) - old.v(x),
    old.E(Sum(gamma**j * (mean_of(old.q, S[j]) - old.v(S[j])), (j, 0, oo)), from_x),
)
visits = mu.E(Sum(gamma**j * KroneckerDelta(S[j], y), (j, 0, oo)))
true("endless.occupancy_adds_up", sum_over(y, visits), 1 / (1 - gamma))
false("endless.occupancy_is_a_distribution", None, sum_over(y, visits), 1)
true(
    "endless.forward_and_backward",
    Sum(gamma**h * Sum((gamma * lam) ** j * est[h + j], (j, 0, oo)), (h, 0, oo)),
    Sum(gamma**h * est[h] * Sum(lam**j, (j, 0, h)), (h, 0, oo)),
)

# Martingales
centred = w[j] - 1
true(
    "martingale.centred_ratios",
    mu.E(Sum(centred, (j, 0, T - 1)) ** 2),
    mu.E(Sum(centred**2, (j, 0, T - 1))),
    [weight],
    episode,
)
momentum = [
    eq(tr[-1], 0),
    eq(tr[0], 0),
    eq(tr[h], tr[h - 1] + err[h - 1] + lam * (tr[h - 1] - tr[h - 2])),
]
true("martingale.momentum", mu.E(tr[T]), 0, [error(mu.v), *momentum], episode)
false("martingale.momentum_off_policy", 1, target.E(tr[T]), 0, [error(mu.v), *momentum], episode)
