"""Steps with expectations, sums over states, derivatives and matrices."""

import pytest

VALUES = r"""
Let $G_t \doteq \sum_{k=0}^{\infty} \gamma^k R_{t+k+1}$,
$v_\pi(s) \doteq \mathbb{E}_\pi[G_t \mid S_t = s]$ and
$q_\pi(s, a) \doteq \mathbb{E}_\pi[G_t \mid S_t = s, A_t = a]$.

"""
GIVEN = r"\mid S_t = s]"
MEAN, ACTIONS = r"\mathbb{E}_\pi[", r"\sum_a \pi(a \mid s)"
OUTCOMES = r"\sum_{s', r} p(s', r \mid s, a)"
SCORE = r"\nabla_\theta \log \pi_\theta(a \mid s)"
IN_AN_MDP = [
    rf"v_\pi(s) = {MEAN} R_{{t+1}} + \gamma G_{{t+1}} {GIVEN}",
    rf"v_\pi(s) = {MEAN} R_{{t+1}} + \gamma v_\pi(S_{{t+1}}) {GIVEN}",
    rf"v_\pi(s) = {ACTIONS} {OUTCOMES} [r + \gamma v_\pi(s')]",
    rf"{MEAN} G_t {GIVEN} = {ACTIONS} \sum_{{s'}} \sum_r p(s', r \mid s, a)"
    rf" [r + \gamma {MEAN} G_{{t+1}} \mid S_{{t+1}} = s']]",
    rf"v_\pi(s) = {ACTIONS} q_\pi(s, a)",
    r"v_\pi(s) = \mathbb{E}_{a \sim \pi(\cdot \mid s)} [q_\pi(s, a)]",
    r"q_\pi(s, a) = r(s, a) + \gamma \sum_{s' \in \mathcal{S}} P(s' | s, a) v_\pi(s')",
    rf"q_\pi(s, a) = {OUTCOMES} [r + \gamma \sum_{{a'}} \pi(a' | s') q_\pi(s', a')]",
    r"q_\pi(s, a) = r(s, a) + \gamma \mathbb{E}_{s' \sim p(\cdot | s, a)} [v_\pi(s')]",
    rf"\mathbb{{E}}_b[\frac{{\pi(A_t | S_t)}}{{b(A_t | S_t)}} R_{{t+1}} {GIVEN}"
    rf" = {MEAN} R_{{t+1}} {GIVEN}",
    rf"{MEAN} b(S_t) \nabla \log \pi(A_t \mid S_t)] = 0",
    r"\nabla v_\pi(s) = \sum_a [\nabla \pi(a | s) q_\pi(s, a) + \pi(a | s) \nabla q_\pi(s, a)]",
    r"\nabla q_\pi(s, a) = \gamma \sum_{s'} p(s' | s, a) \nabla v_\pi(s')",
]
IN_ANY_MODEL = [
    r"\mathbb{E}[X + \gamma Y] = \mathbb{E}[X] + \gamma \mathbb{E}[Y]",
    r"\mathbb{E}[(x - \mathbb{E}[x])^2] = \mathbb{E}[x^2] - \mathbb{E}[x]^2",
    r"\mathbb{E}[\sum_{k=0}^{n} \gamma^k x_k] = \sum_{k=0}^{n} \gamma^k \mathbb{E}[x_k]",
    rf"\sum_a \nabla_\theta \pi_\theta(a | s) f(a) = \sum_a \pi_\theta(a | s) f(a) {SCORE}",
    rf"\mathbb{{E}}_{{a \sim \pi_\theta}} [b(s) {SCORE}] = 0",
    r"\nabla_\theta \int p_\theta(\tau) R(\tau) d\tau"
    r" = \mathbb{E}_{\tau \sim p_\theta} [R(\tau) \nabla_\theta \log p_\theta(\tau)]",
    r"\mathbb{E}_{x \sim p}[f(x)] = \mathbb{E}_{x \sim q}[\frac{p(x)}{q(x)} f(x)]",
    r"\frac{d}{dx} [f(x) g(x)] = g(x) \frac{df(x)}{dx} + f(x) \frac{d}{dx} g(x)",
    r"\mathbb{E}_p[f(x)] = \mathbb{E}_q[\frac{p(x)}{q(x)} f(x)]",
    r"\frac{d}{dx} x^3 = 3 x^2",
    r"\log \prod_{t=0}^{T} c_t = \sum_{t=0}^{T} \log c_t",
    r"D (I - \gamma P) = D - \gamma D P",
    r"(I - \gamma P)^{-1} - I = \gamma P (I - \gamma P)^{-1}",
    r"(\mathbf{A} \mathbf{x})^\top \mathbf{y} = \mathbf{x}^\top \mathbf{A}^\top \mathbf{y}",
]
# Each would hold if a random factor left its expectation, or a sum or a matrix were a number.
FALSE = [
    r"\mathbb{E}[x y] = \mathbb{E}[x] \mathbb{E}[y]",
    r"\mathbb{E}[x_t^2] - \mathbb{E}[x_t]^2 = 0",
    r"\mathbb{E}[\rho_t x_t] = \rho_t \mathbb{E}[x_t]",
    r"\mathbb{E}[\log x] = \log \mathbb{E}[x]",
    r"\mathbb{E}[\frac{1}{x}] = \frac{1}{\mathbb{E}[x]}",
    r"2 \mathbb{E}_\pi[Q(s, a)] = 2 Q(s, a)",
    r"\mathbb{E}_{s \sim \mu}[V(s)] - V(s) = 0",
    r"\mathbb{E}_t[\gamma^t] = \gamma^t",
    r"\mathbb{E}_\pi[R_{t+1} | S_t] = \mathbb{E}_b[R_{t+1} | S_t]",
    r"\mathbb{E}[x_t | S_t] = \mathbb{E}[x_t]",
    r"\mathbb{E}_{a \sim \pi(\cdot | s)}[f(s) \delta_t] = f(s) \delta_t",
    r"\sum_a \gamma = \gamma",
    r"\sum_s \pi(a | s) = 1",
    r"\sum_{s \in U} f(s) = \sum_{s \in W} f(s)",
    r"\sum_a f(a) g(a) = (\sum_a f(a)) (\sum_a g(a))",
    r"\sum_a \sum_{a'} f(a, a') = \sum_a \sum_{a'} f(a, a)",
    r"\int_0^1 p(x) dx = 1",
    r"\lim_{n \to \infty} \gamma^n = \gamma^n",
    rf"\sum_a \pi_\theta(a | s) b(s, a) {SCORE} = 0",
    r"\nabla_\theta \sum_a \pi_\theta(a | s) Q(s, a) = \sum_a Q(s, a) \nabla \pi_\theta(a | s)",
    r"2 \nabla_\theta p(\tau) = 2 \nabla_\theta \log p(\tau)",
    r"\nabla_w (2 V(S_t)) = 0",
    r"\frac{d}{dx} 2^x = x 2^{x-1}",
    r"(A B)^{-1} = A^{-1} B^{-1}",
    r"(\mathbf{A} \mathbf{B})^\top = \mathbf{A}^\top \mathbf{B}^\top",
    r"\mathbf{x} \mathbf{y}^\top \mathbf{A} = \mathbf{y} \mathbf{x}^\top \mathbf{A}",
]


def last(check, step, before=""):
    return check(f"{before}Then\n\n$${step}$$\n").steps[-1]


@pytest.mark.parametrize("step", IN_AN_MDP)
def test_what_holds_in_every_mdp_is_proved(step, check):
    assert last(check, step, VALUES).status == "proved"


@pytest.mark.parametrize("step", IN_ANY_MODEL)
def test_what_follows_from_linearity_is_proved(step, check):
    assert last(check, step).status == "proved"


@pytest.mark.parametrize("step", FALSE)
def test_a_false_step_is_not_proved(step, check):
    assert not last(check, step).holds


@pytest.mark.parametrize(
    ("step", "change"),
    [
        (IN_AN_MDP[1].replace(r"\gamma", ""), None),
        (IN_AN_MDP[1].replace("v_\\pi(S_{t+1})", "v_\\pi(S_t)"), "S_{t} should be S_{t+1}"),
        (
            IN_AN_MDP[2].replace("r +", "r -"),
            r"- \gamma v_{\pi}(s') should be + \gamma v_{\pi}(s')",
        ),
        (IN_AN_MDP[2].replace("(s')", "(s)"), "s should be s'"),
        (IN_ANY_MODEL[0].replace(r"\gamma \mathbb", r"\mathbb"), None),
        (IN_ANY_MODEL[11].replace("D -", "D +"), r"+ \gamma DP should be - \gamma DP"),
    ],
)
def test_a_slip_is_refuted_with_its_mend(step, change, check):
    found = check(f"{VALUES}Then\n\n$${step}$$\n")
    mend = found.steps[-1].mend
    assert found.exit_status == 1 and mend.change in str(found)
    assert change is None or change in mend.change
    assert last(check, mend.latex, VALUES).status == "proved"


def test_a_value_that_the_note_defines_otherwise_is_not_the_textbooks(check):
    other = r"Let $v_\pi(s) \doteq \mathbb{E}_\pi[R_{t+1} \mid S_t = s]$. "
    assert not last(check, IN_AN_MDP[2], other).holds
    assert "textbook" in last(check, IN_AN_MDP[2]).reason


def test_a_value_is_not_defined_by_another_that_has_no_definition(check):
    assert last(check, IN_AN_MDP[4]).status == "proved"
    assert last(check, IN_AN_MDP[4].replace(r"\pi(a \mid s)", "")).status == "definition"
    assert last(check, r"A_\pi(s, a) = q_\pi(s, a) - v_\pi(s)").status == "definition"


def test_a_defined_expectation_is_no_number_inside_another(check):
    mean = r"Let $\bar x \doteq \mathbb{E}[x_t]$. "
    assert not last(check, r"\bar x \bar x - \mathbb{E}[x_t^2] = 0", mean).holds
    assert last(check, r"2 \bar x = \mathbb{E}[2 x_t]", mean).holds


def test_the_answer_to_one_exercise_proves_nothing_in_the_next(check):
    answer = "# Exercise 1\n\n$$G_t = -\\gamma^{T-t}$$\n\n# Exercise 2\n\n"
    assert not last(check, r"\gamma \mathbb{E}[x_t G_{t+1}] = \mathbb{E}[x_t G_t]", answer).holds


def test_a_case_of_a_symbol_is_no_rule_for_all_of_it(check):
    case = r"Let $G_{t:t+n} \doteq G_t$ for $t+n \ge T$. "
    assert not last(check, r"\mathbb{E}[G_{t:t+n}] = \mathbb{E}[G_t]", case).holds


def test_a_counterexample_shows_its_mdp_whatever_the_states_are_called(check):
    step = IN_AN_MDP[2].replace("s'", r"\bar s").replace("r +", "r -")
    assert "in an MDP with" in str(check(f"$${step}$$"))


def test_an_argument_goes_into_a_definition_whole(check):
    product = r"Let $d(p, q) \doteq p \cdot (1 - q)$. "
    right, wrong = (rf"\mathbb{{E}}[d(p, q - c)] = \mathbb{{E}}[p - p q {s} p c]" for s in "+-")
    assert last(check, right, product).holds and not last(check, wrong, product).holds
