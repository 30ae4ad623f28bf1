"""True claims from the RL literature, model-labelled and from memory: (name, claim, where, given).

They were written before any of them was run.
"""

from sympy import Eq, Function, IndexedBase, KroneckerDelta, Min, Product, Sum, oo, symbols

from symtd import Vector, VectorSequence, binary, dot, mdp
from tests.cases.vocabulary import STEP, TD_ERROR, eq

T, t, k, i, j, n, N, h = symbols("T t k i j n N h", integer=True)
gamma, lam, alpha, beta, tau, c0 = symbols("gamma lambda alpha beta tau c0")
A, C, F, G, H, L, M, Q, R, W = symbols("A C F G H L M Q R W", cls=IndexedBase)
c, m, r, u, v, x, y, z = symbols("c m r u v x y z", cls=IndexedBase)
delta, done, rho, theta = symbols("delta done rho theta", cls=IndexedBase)
xs, zs, w0 = VectorSequence("x"), VectorSequence("z"), Vector("w0")
V, q_hat, f = symbols("V Q f", cls=Function)
pi, b = mdp.Policy("pi"), mdp.Policy("b")
s, s2, a = mdp.State("s"), mdp.State("s2"), mdp.Action("a")
RETURN = [eq(G[T], 0), eq(G[t], R[t + 1] + gamma * G[t + 1])]


def ratio(step):
    return pi(mdp.A[step], mdp.S[step]) / b(mdp.A[step], mdp.S[step])


CLAIMS = [
    (
        "polyak",
        eq(
            theta[T],
            (1 - tau) ** T * c0 + tau * Sum((1 - tau) ** (T - 1 - k) * x[k], (k, 0, T - 1)),
        ),
        [eq(theta[0], c0), eq(theta[t + 1], tau * x[t] + (1 - tau) * theta[t])],
        [T >= 0],
    ),
    (
        "sample-mean",
        eq(Q[n], Sum(R[k], (k, 1, n)) / n),
        [eq(Q[1], R[1]), eq(Q[n], Q[n - 1] + (R[n] - Q[n - 1]) / n)],
        [n >= 1],
    ),
    (
        "weighted-is",
        eq(C[n] * Q[n], Sum(W[k] * G[k], (k, 1, n))),
        [
            eq(C[0], 0),
            eq(C[n], C[n - 1] + W[n]),
            eq(Q[1], G[1]),
            eq(Q[n], Q[n - 1] + W[n] / C[n] * (G[n] - Q[n - 1])),
        ],
        [n >= 1],
    ),
    (
        "unbiased-step-trace",
        eq(u[n], 1 - (1 - alpha) ** n),
        [eq(u[0], 0), eq(u[n], u[n - 1] + alpha * (1 - u[n - 1]))],
        [n >= 0],
    ),
    (
        "weights-sum-one",
        eq((1 - alpha) ** n + Sum(alpha * (1 - alpha) ** (n - i), (i, 1, n)), 1),
        [],
        [n >= 0],
    ),
    (
        "heavy-ball",
        eq(theta[T], c0 - alpha * Sum(x[k] * Sum(beta**j, (j, 0, T - 1 - k)), (k, 0, T - 1))),
        [
            eq(m[0], 0),
            eq(m[t + 1], beta * m[t] + x[t]),
            eq(theta[0], c0),
            eq(theta[t + 1], theta[t] - alpha * m[t + 1]),
        ],
        [T >= 0],
    ),
    (
        "heavy-ball-2nd",
        eq(y[T], theta[T]),
        [
            eq(m[0], 0),
            eq(m[t + 1], beta * m[t] + x[t]),
            eq(theta[0], c0),
            eq(theta[t + 1], theta[t] - alpha * m[t + 1]),
            eq(y[0], c0),
            eq(y[1], c0 - alpha * x[0]),
            eq(y[t + 1], y[t] - alpha * x[t] + beta * (y[t] - y[t - 1])),
        ],
        [T >= 0],
    ),
    (
        "flat-partial",
        eq(
            G[t],
            (1 - gamma) * Sum(gamma ** (h - t - 1) * Sum(R[k], (k, t + 1, h)), (h, t + 1, T - 1))
            + gamma ** (T - t - 1) * Sum(R[k], (k, t + 1, T)),
        ),
        RETURN,
        STEP,
    ),
    (
        "reward-shift",
        eq(A[t], G[t] + c0 * (1 - gamma ** (T - t)) / (1 - gamma)),
        [*RETURN, eq(A[T], 0), eq(A[t], R[t + 1] + c0 + gamma * A[t + 1])],
        STEP,
    ),
    (
        "reward-centering",
        eq(
            Sum(gamma ** (k - t) * (R[k + 1] - c0), (k, t, oo)),
            Sum(gamma ** (k - t) * R[k + 1], (k, t, oo)) - c0 / (1 - gamma),
        ),
        [],
        [t >= 0],
    ),
    (
        "differential",
        eq(
            Sum(R[k + 1] - c0, (k, t, t + n - 1)) + v[t + n] - v[t],
            Sum(delta[k], (k, t, t + n - 1)),
        ),
        [eq(delta[t], R[t + 1] - c0 + v[t + 1] - v[t])],
        [t >= 0, n >= 0],
    ),
    (
        "soft-nstep",
        eq(G[t] - v[t], Sum(gamma ** (k - t) * delta[k], (k, t, T - 1))),
        [
            eq(delta[t], R[t + 1] - tau * L[t] + gamma * v[t + 1] - v[t]),
            eq(G[T], v[T]),
            eq(G[t], R[t + 1] - tau * L[t] + gamma * G[t + 1]),
        ],
        STEP,
    ),
    (
        "per-decision",
        eq(G[t], Sum(gamma ** (k - t) * Product(rho[i], (i, t, k)) * R[k + 1], (k, t, T - 1))),
        [eq(G[T], 0), eq(G[t], rho[t] * (R[t + 1] + gamma * G[t + 1]))],
        STEP,
    ),
    (
        "emphasis",
        eq(
            M[T],
            lam * x[T]
            + (1 - lam) * Sum(gamma ** (T - k) * x[k] * Product(rho[i], (i, k, T - 1)), (k, 0, T)),
        ),
        [
            eq(F[0], x[0]),
            eq(F[t], gamma * rho[t - 1] * F[t - 1] + x[t]),
            eq(M[t], lam * x[t] + (1 - lam) * F[t]),
        ],
        [T >= 0],
    ),
    (
        "reward-to-go",
        eq(
            Sum(gamma**t * x[t] * G[t], (t, 0, T - 1)),
            Sum(gamma**k * R[k + 1] * Sum(x[t], (t, 0, k)), (k, 0, T - 1)),
        ),
        RETURN,
        [T >= 1],
    ),
    (
        "gae-chunks",
        eq(A[0], Sum((gamma * lam) ** k * delta[k], (k, 0, n - 1)) + (gamma * lam) ** n * A[n]),
        [TD_ERROR, eq(A[T], 0), eq(A[t], delta[t] + gamma * lam * A[t + 1])],
        [n >= 0, n <= T],
    ),
    (
        "dreamer",
        eq(
            G[t],
            v[t]
            + Sum(
                lam ** (k - t)
                * Product(gamma * c[i], (i, t, k - 1))
                * (R[k] + gamma * c[k] * v[k + 1] - v[k]),
                (k, t, T - 1),
            ),
        ),
        [eq(G[T], v[T]), eq(G[t], R[t] + gamma * c[t] * ((1 - lam) * v[t + 1] + lam * G[t + 1]))],
        STEP,
    ),
    (
        "truncated-nstep",
        eq(
            Sum(gamma ** (k - t) * R[k + 1], (k, t, Min(t + n, T) - 1))
            + gamma ** (Min(t + n, T) - t) * G[Min(t + n, T)],
            G[t],
        ),
        RETURN,
        [*STEP, n >= 1],
    ),
    (
        "rloo",
        eq(
            R[i] - (Sum(R[k], (k, 1, N)) - R[i]) / (N - 1),
            N / (N - 1) * (R[i] - Sum(R[k], (k, 1, N)) / N),
        ),
        [],
        [N >= 2, i >= 1, i <= N],
    ),
    (
        "grpo-zero",
        eq(Sum(A[i], (i, 1, N)), 0),
        [eq(A[i], (R[i] - Sum(R[k], (k, 1, N)) / N) / c0)],
        [N >= 1],
    ),
    (
        "welford",
        eq(M[n], Sum(x[k] ** 2, (k, 1, n)) - n * m[n] ** 2),
        [
            eq(m[n], Sum(x[k], (k, 1, n)) / n),
            eq(M[1], 0),
            eq(M[n], M[n - 1] + (x[n] - m[n - 1]) * (x[n] - m[n])),
        ],
        [n >= 1],
    ),
    (
        "kl-reward",
        eq(G[t], gamma ** (T - 1 - t) * c0 - beta * Sum(gamma ** (k - t) * L[k], (k, t, T - 1))),
        [
            eq(r[t], -beta * L[t] + KroneckerDelta(t, T - 1) * c0),
            eq(G[T], 0),
            eq(G[t], r[t] + gamma * G[t + 1]),
        ],
        STEP,
    ),
    (
        "rudder",
        eq(Sum(r[t], (t, 0, T)), Q[T]),
        [eq(r[0], Q[0]), eq(r[t], Q[t] - Q[t - 1])],
        [T >= 0],
    ),
    (
        "td-delta",
        eq(A[t], G[t] - H[t]),
        [
            *RETURN,
            eq(H[T], 0),
            eq(H[t], R[t + 1] + beta * H[t + 1]),
            eq(A[T], 0),
            eq(A[t], (gamma - beta) * H[t + 1] + gamma * A[t + 1]),
        ],
        STEP,
    ),
    (
        "successor-features",
        eq(G[t], dot(zs[t], w0)),
        [
            eq(G[t], Sum(gamma ** (k - t) * dot(xs[k], w0), (k, t, T))),
            eq(zs[T], xs[T]),
            eq(zs[t], xs[t] + gamma * zs[t + 1]),
        ],
        [t >= 0, t <= T],
    ),
    (
        "lstd-b",
        eq(
            Sum(R[t + 1] * zs[t], (t, 0, T - 1)),
            Sum(xs[t] * Sum((gamma * lam) ** (k - t) * R[k + 1], (k, t, T - 1)), (t, 0, T - 1)),
        ),
        [eq(zs[0], xs[0]), eq(zs[t], gamma * lam * zs[t - 1] + xs[t])],
        [T >= 1],
    ),
    (
        "replacing-trace",
        eq(z[T], Sum(done[k] * Product(gamma * lam * (1 - done[i]), (i, k + 1, T)), (k, 1, T))),
        [eq(z[0], 0), eq(z[t], done[t] + (1 - done[t]) * gamma * lam * z[t - 1])],
        [T >= 0, binary(done)],
    ),
    (
        "abel",
        eq(
            Sum(gamma**t * (v[t + 1] - v[t]), (t, 0, T - 1)),
            gamma ** (T - 1) * v[T]
            - v[0]
            + (1 - gamma) * Sum(gamma ** (t - 1) * v[t], (t, 1, T - 1)),
        ),
        [],
        [T >= 1],
    ),
    ("effective-horizon", eq((1 - gamma) ** 2 * Sum((k + 1) * gamma**k, (k, 0, oo)), 1), [], []),
    (
        "inf-lambda",
        eq(
            (1 - lam)
            * Sum(lam ** (n - 1) * Sum(gamma**k * delta[t + k], (k, 0, n - 1)), (n, 1, oo)),
            Sum((gamma * lam) ** k * delta[t + k], (k, 0, oo)),
        ),
        [],
        [t >= 0],
    ),
    (
        "q-bellman-sarsa",
        eq(
            pi.q(s, a),
            pi.E(
                mdp.R[t + 1] + gamma * pi.q(mdp.S[t + 1], mdp.A[t + 1]),
                Eq(mdp.S[t], s),
                Eq(mdp.A[t], a),
            ),
        ),
        [],
        [t >= 0],
    ),
    (
        "expected-sarsa-offpolicy",
        eq(
            b.E(
                mdp.R[t + 1]
                + gamma * mdp.sum_over(a, pi(a, mdp.S[t + 1]) * q_hat(mdp.S[t + 1], a)),
                mdp.S[t],
                mdp.A[t],
            ),
            pi.E(mdp.R[t + 1] + gamma * q_hat(mdp.S[t + 1], mdp.A[t + 1]), mdp.S[t], mdp.A[t]),
        ),
        [],
        [t >= 0],
    ),
    (
        "trpo-surrogate",
        eq(
            b.E(ratio(t) * (b.q(mdp.S[t], mdp.A[t]) - b.v(mdp.S[t])), mdp.S[t]),
            mdp.sum_over(a, pi(a, mdp.S[t]) * b.q(mdp.S[t], a)) - b.v(mdp.S[t]),
        ),
        [],
        [t >= 0],
    ),
    (
        "gae-unbiased-true-v",
        eq(
            pi.E(Sum((gamma * lam) ** (k - t) * delta[k], (k, t, oo)), mdp.S[t], mdp.A[t]),
            pi.q(mdp.S[t], mdp.A[t]) - pi.v(mdp.S[t]),
        ),
        [eq(delta[t], mdp.R[t + 1] + gamma * pi.v(mdp.S[t + 1]) - pi.v(mdp.S[t]))],
        [t >= 0],
    ),
    (
        "simulation",
        eq(
            pi.v(s) - V(s),
            pi.E(
                Sum(gamma**k * (mdp.R[k + 1] + gamma * V(mdp.S[k + 1]) - V(mdp.S[k])), (k, 0, oo)),
                Eq(mdp.S[0], s),
            ),
        ),
        [],
        [],
    ),
    (
        "martingale",
        eq(pi.E(delta[t] * delta[t + n], mdp.S[t]), 0),
        [eq(delta[t], mdp.R[t + 1] + gamma * pi.v(mdp.S[t + 1]) - pi.v(mdp.S[t]))],
        [t >= 0, n >= 1],
    ),
    (
        "baselines-sum",
        eq(pi.E(Sum(pi.score(mdp.A[t], mdp.S[t]) * V(mdp.S[t]), (t, 0, T - 1))), 0),
        [],
        [T >= 1],
    ),
    (
        "state-is",
        eq(
            b.E(Product(ratio(k), (k, 0, T - 1)) * f(mdp.S[T]), mdp.S[0]),
            pi.E(f(mdp.S[T]), mdp.S[0]),
        ),
        [],
        [T >= 0],
    ),
    (
        "pg-finite",
        eq(
            pi.gradient(pi.E(Sum(mdp.R[k + 1], (k, 0, T - 1)))),
            pi.E(
                Sum(pi.score(mdp.A[t], mdp.S[t]) * Sum(mdp.R[k + 1], (k, t, T - 1)), (t, 0, T - 1))
            ),
        ),
        [],
        [T >= 1],
    ),
    (
        "second-moment",
        eq(
            pi.E((mdp.R[t + 1] + gamma * V(mdp.S[t + 1]) - V(mdp.S[t])) ** 2, mdp.S[t]),
            pi.E((mdp.R[t + 1] + gamma * V(mdp.S[t + 1])) ** 2, mdp.S[t])
            - 2 * V(mdp.S[t]) * pi.E(mdp.R[t + 1] + gamma * V(mdp.S[t + 1]), mdp.S[t])
            + V(mdp.S[t]) ** 2,
        ),
        [],
        [t >= 0],
    ),
    (
        "chapman",
        eq(
            pi.E(KroneckerDelta(mdp.S[t + 2], s2), Eq(mdp.S[t], s)),
            pi.E(pi.E(KroneckerDelta(mdp.S[t + 2], s2), mdp.S[t + 1]), Eq(mdp.S[t], s)),
        ),
        [],
        [t >= 0],
    ),
    (
        "upgo-like",
        eq(
            G[t] - v[t],
            Sum(gamma ** (k - t) * Product(done[i], (i, t + 1, k)) * delta[k], (k, t, T - 1)),
        ),
        [
            TD_ERROR,
            eq(G[T], v[T]),
            eq(G[t], R[t + 1] + gamma * (done[t + 1] * G[t + 1] + (1 - done[t + 1]) * v[t + 1])),
        ],
        [*STEP, binary(done)],
    ),
]
