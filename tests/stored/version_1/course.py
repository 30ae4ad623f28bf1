"""Three theorems that share their definitions and their ranges, one with a derivation."""

from sympy import Eq, IndexedBase, Sum, symbols

from symtd import Chain, Theorem

T, t, h, k = symbols("T t h k", integer=True)
gamma = symbols("gamma")
G, N, R, v, delta = symbols("G N R v delta", cls=IndexedBase)

where = [
    Eq(G[T], 0),
    Eq(G[t], R[t + 1] + gamma * G[t + 1]),
    Eq(N[h, h], v[h]),
    Eq(N[t, h], R[t + 1] + gamma * N[t + 1, h]),
    Eq(delta[t], R[t + 1] + gamma * v[t + 1] - v[t]),
]
given = [t >= 0, t <= h, h <= T]


def rewards(start):
    return Sum(gamma ** (k - start) * R[k + 1], (k, start, T - 1))


def errors(start, stop):
    return Sum(gamma ** (k - start) * delta[k], (k, start, stop - 1))


last = Chain("The end", G[t], [(rewards(t), "both are 0")], role="base", given=[t >= 0, Eq(t, T)])
earlier = Chain(
    "From $t+1$ back to $t$",
    G[t],
    [
        (R[t + 1] + gamma * G[t + 1], "the definition"),
        (R[t + 1] + gamma * rewards(t + 1), "the hypothesis"),
        (rewards(t), "one sum"),
    ],
    role="step",
    given=[t >= 0, t <= T - 1],
)

theorems = [
    Theorem(
        "return",
        claim=Eq(G[t], rewards(t)),
        where=where,
        given=[t >= 0, t <= T],
        derivation=[last, earlier],
        notation={"G": r"\tilde{G}_{#1}"},
        meanings={"R": "reward"},
    ),
    Theorem("n-step", claim=Eq(N[t, h] - v[t], errors(t, h)), where=where, given=given),
    Theorem("episode", claim=Eq(N[0, T] - v[0], errors(0, T)), where=where, given=given),
]
