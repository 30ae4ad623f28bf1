"""Small true claims, one for each way in which a proof can go."""

from sympy import (
    Eq,
    IndexedBase,
    Max,
    Min,
    Or,
    Piecewise,
    Product,
    Rational,
    Sum,
    Symbol,
    log,
    oo,
    symbols,
)

from symtd import Theorem, Vector, VectorSequence, binary, dot

T, t, k, i = symbols("T t k i", integer=True)
gamma, lam = symbols("gamma lambda")
R, G, a, b, m = map(IndexedBase, "RGabm")
w, x, y = map(VectorSequence, "wxy")
u = Vector("u")
end, hat, K, cyrillic = map(IndexedBase, ["end", r"\hat{v}", "K", "цена"])


def claim(name, left, right, where=(), given=(T >= 1,)):
    return Theorem(name, Eq(left, right, evaluate=False), where=where, given=given)


EXPORTABLE = [
    claim("indices-as-values", Sum(2 * k - 1, (k, 1, T)), T**2),
    claim("fractions", Sum(Rational(1, 2) ** k, (k, 1, T)), 1 - Rational(1, 2) ** T),
    claim("geometric", Sum(gamma**k, (k, 0, T - 1)), (1 - gamma**T) / (1 - gamma)),
    claim(
        "negative-powers",
        Sum(gamma ** (k - T) * R[k], (k, 0, T)),
        Sum(gamma**k * R[k], (k, 0, T)) / gamma**T,
        given=[T >= 1, gamma > 0],
    ),
    claim(
        "scaled", Product(-2 * a[k] / 3, (k, 1, T)), Rational(-2, 3) ** T * Product(a[k], (k, 1, T))
    ),
    claim("ratios", Product(a[k + 1] / a[k], (k, 0, T - 1)), a[T] / a[0]),
    claim("mean", Sum(R[k] + 1, (k, 1, T)) / T, Sum(R[k], (k, 1, T)) / T + 1),
    claim("normalised", (1 - lam) * Sum(lam**k, (k, 0, T - 1)) / (1 - lam**T), 1),
    claim(
        "shifted-maps",
        w[T + 1],
        y[T],
        where=[
            *(Eq(w[1], u), Eq(w[t + 1], w[t] - gamma * dot(x[t - 1], w[t]) * x[t - 1])),
            *(Eq(y[0], u), Eq(y[t + 1], y[t] - gamma * dot(x[t], y[t]) * x[t])),
        ],
    ),
    claim("reversed", Sum(R[T - k], (k, 0, T)), Sum(R[k], (k, 0, T))),
    claim("flags", Sum(m[k] * (1 - m[k]) * R[k], (k, 0, T)), 0, given=[T >= 1, binary(m)]),
    claim(
        "functions",
        Sum(Min(a[k], b[k]) + log(Max(1, a[k])), (k, 1, T)),
        Sum(Min(b[k + 1], a[k + 1]) + log(Max(1, a[k + 1])), (k, 0, T - 1)),
    ),
    claim(
        "regions",
        Sum(Piecewise((R[k], k <= t), (0, True)), (k, 0, T)),
        Sum(R[k], (k, 0, t)),
        given=[T >= 2, Or(Eq(t, 0), Eq(t, T - 1))],
    ),
    claim(
        "mutual-recursion",
        a[T] + b[T],
        Sum(R[k], (k, 1, T)),
        where=[Eq(a[0], 0), Eq(b[0], 0), Eq(a[t], b[t - 1] + R[t]), Eq(b[t], a[t - 1])],
    ),
    claim(
        "linear-maps",
        dot(u, w[T + 1]),
        dot(u, w[T]) - gamma * dot(x[T], w[T]) * dot(u, x[T]),
        where=[Eq(w[0], u), Eq(w[t + 1], w[t] - gamma * dot(x[t], w[t]) * x[t])],
    ),
    claim(
        "end -/ «odd»\nname",
        Sum(end[k] * hat[k] * Symbol("j") + K[k] * cyrillic[k] * lam, (k, 1, T)),
        Symbol("j") * Sum(end[i] * hat[i], (i, 1, T)) + lam * Sum(K[i] * cyrillic[i], (i, 1, T)),
    ),
    claim("defined-denominator", a[T] * b[T] / G[T], a[T], where=[Eq(G[t], b[t])]),
    claim(
        "weighted-mean",
        G[T],
        Sum(a[k] * R[k], (k, 1, T)) / Sum(a[k], (k, 1, T)),
        where=[
            *(Eq(b[0], 0), Eq(b[t], b[t - 1] + a[t])),
            *(Eq(G[0], 0), Eq(G[t], G[t - 1] + a[t] / b[t] * (R[t] - G[t - 1]))),
        ],
    ),
    claim("no-rank", a[0], R[0], where=[Eq(a[0], R[0]), Eq(a[t], gamma * a[t - 1])]),
    claim("reciprocal", gamma * Sum((1 + gamma) ** -k, (k, 1, T)), 1 - (1 + gamma) ** -T),
    claim("three-arguments", Min(m[T], b[T], R[T]), Min(G[T], b[T], R[T]), [Eq(m[t], G[t])]),
    claim(
        "decided",
        Max(a[T], b[T], 1) - Min(a[T], b[T]),
        3,
        where=[Eq(a[T], Rational(1, 2)), Eq(b[T], -2)],
    ),
    claim(
        "no-memory",
        a[T],
        R[T] + Product(b[k], (k, 1, T)),
        where=[Eq(a[0], 1), Eq(a[t], R[t] + b[t] * a[t - 1]), Eq(b[t], 0)],
    ),
    claim(
        "premise",
        Sum(a[k + 1] - a[k], (k, 0, T - 1)),
        gamma * b[T],
        given=[T >= 1, Eq(a[T] - a[0], gamma * b[T])],
    ),
]

SAME_MAPS = claim(
    "same-maps",
    w[T],
    y[T],
    where=[
        *(Eq(own[0], u + 2 * x[0]) for own in (w, y)),
        *(Eq(own[t + 1], own[t] - gamma * dot(x[t], own[t]) * x[t]) for own in (w, y)),
    ],
)

LONGER_SUM = claim("longer-sum", Sum(a[k], (k, 2, T)), Sum(a[k], (k, 1, T + 1)) - a[1] - a[T + 1])

NOT_EXPORTABLE = {
    "infinite sum": claim(
        "infinite",
        Sum(gamma**k * R[k], (k, 0, oo)),
        R[0] + gamma * Sum(gamma**k * R[k + 1], (k, 0, oo)),
        given=(),
    ),
    "work out a Min": claim("settled", Min(1, gamma) * R[T], gamma * R[T], given=[gamma <= 1]),
    "hard to write out": claim(
        "logarithm",
        Sum(gamma / (gamma - log(b[k])) - log(b[k]) / (gamma - log(b[k])), (k, 1, T)),
        T,
    ),
    "exponent above": claim("high", gamma**250 * gamma**250 * R[T], R[T] * (gamma**2) ** 250),
}
