"""Saying what a function does compute, in a verdict and on the command line."""

import json
from functools import partial

import pytest

import symtd
from symtd.cli import main
from tests import requirements
from tests.tracing.plain_loops import gae, on_path, simple_gae, to_go, unmasked_gae

check = partial(symtd.check_function, arrays="python", up_to=3)


def merges(rewards, values, next_values, terminated, truncated, gamma, lam):
    done = list(map(max, terminated, truncated))
    return gae(rewards, values, next_values, done, done, gamma, lam)


def reads_starts(rewards, values, last_value, terminated, gamma, lam):
    return simple_gae(rewards, values, last_value, [*terminated[1:], 0.0], gamma, lam)


def reads_one_more(rewards, values, terminated, gamma, lam):
    return on_path(rewards, values, terminated, gamma, lam)


def reads_one_more_of_both(rewards, values, terminated, gamma, lam):
    return on_path(rewards, values, terminated[1:], gamma, lam)


def swaps(rewards, values, next_values, terminated, truncated, gamma, lam):
    return gae(rewards, values, next_values, truncated, terminated, gamma, lam)


def by_rows(rewards, all_values, terminated, gamma, lam):
    return [on_path(*row, gamma, lam) for row in zip(rewards, all_values, terminated, strict=True)]


@pytest.mark.parametrize(
    ("function", "spec", "words"),
    [
        (merges, "gae", "equal to the gae spec if a time limit counts as terminal"),
        (reads_starts, "gae", "if terminated marks an episode's start"),
        (reads_one_more, "gae", "if values has T + 1 entries"),
        (reads_one_more_of_both, "gae", "start and has T + 1 entries"),
        (swaps, "gae", "terminated stands for truncated"),
        (simple_gae, "lambda-return", "equal to the gae spec."),
        (to_go, "discounted-return", "if last_value == 0"),
        (by_rows, "gae", "if its arrays have the axes B, T"),
        (unmasked_gae, "token-gae", "mask[t+1] <= mask[t]"),
    ],
)
def test_the_hint_is_true(function, spec, words):
    result = check(function, spec)
    assert result.status != "checked"
    assert words in result.reason
    options = eval(f"dict({result.reason.partition('To check that, pass ')[2].splitlines()[0]})")
    assert check(function, **{"spec": spec, **options}).status == "checked"


def test_agreement_on_floats_is_not_enough_for_a_hint():
    def rarely_wrong(rewards, gamma):
        return to_go(rewards, gamma + (gamma == 0.123) + (rewards[0] == 77.7))

    assert "equal to" not in check(rarely_wrong, "discounted-return").reason


def test_unknown_names_come_with_the_meanings_that_fit():
    def renamed(rews, vals, dones, discount, gae_lambda):
        return on_path(rews, vals, dones, discount, gae_lambda)

    with pytest.raises(symtd.InputError, match="'vals': 'all_values', 'dones': 'terminated'"):
        check(renamed, "gae")


SOURCE = """
from .loops import to_go
print("loading")

def returns(rewards, gamma):
    return to_go(rewards, gamma)

def pair(rews, all_values, dones, gamma, lam):
    from tests.tracing.plain_loops import on_path
    return rews, on_path(rews, all_values, dones, gamma, lam)

def doubled(rewards):
    return [2 * reward for reward in rewards]

class Buffer:
    @staticmethod
    def joined(rewards, last_value, gamma):
        return to_go(rewards + [last_value], gamma)[:-1]

limit = 3
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    package = tmp_path / "agent"
    package.mkdir()
    (package / "__init__.py").touch()
    (package / "loops.py").write_text("from tests.tracing.plain_loops import to_go\n")
    (package / "code.py").write_text(SOURCE)
    monkeypatch.chdir(tmp_path)

    def call(name, *options):
        status = main(["check", f"agent/code.py{name}", "--T", "3", *options])
        return status, *capsys.readouterr()

    return call


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ([":Buffer.joined", "--spec", "discounted-return"], 0, "checked: joined equals"),
        ([":returns", "--spec", "discounted-return"], 1, "pass --given 'last_value == 0'"),
        ([":returns", "--spec", "discounted-return", "--given", "last_value == 0"], 0, "checked"),
        ([":returns", "--spec", "agent/loops.py:to_go"], 0, "returns equals to_go"),
        ([":returns"], 3, "--spec discounted-return --given 'last_value == 0'"),
        ([":pair"], 0, "--spec gae --names rews=rewards,dones=terminated --output 1"),
        (
            [":pair", "--spec", "gae", "--names", "rews=rewards,dones=terminated", "--output", "0"],
            1,
            "refuted: output 0 of pair",
        ),
        ([":doubled"], 3, "not found to equal any of"),
    ],
)
def test_command(run, arguments, status, words):
    found, out, _ = run(*arguments)
    assert (found, words in out, "loading" in out) == (status, True, False), out


def test_json(run):
    (found,) = json.loads(run(":Buffer.joined", "--json")[1])["functions"]
    assert [found[key] for key in ("status", "spec", "arrays", "horizons")] == [
        "checked",
        "discounted-return",
        "python",
        [1, 2, 3],
    ]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([""], "say which function"),
        ([":retruns"], "Did you mean returns?"),
        ([":limit"], "not a function"),
        ([":returns", "--names", "rewards"], "pairs such as"),
        ([":returns", "--spec", "gea"], "one of gae"),
        ([":returns", "--given", "gamma = 1"], "write =="),
    ],
)
def test_bad_command(run, arguments, words):
    status, _, err = run(*arguments)
    assert (status, words in err) == (2, True), err


def test_the_options_of_functions_are_not_for_notes(capsys):
    assert main(["check", "notes.md", "--spec", "gae"]) == 2
    assert "--spec is for FILE.py:FUNCTION" in capsys.readouterr().err


def test_the_framework_is_found(tmp_path, capsys):
    requirements.module("torch")
    path = tmp_path / "centre.py"
    path.write_text(
        "def centre(rewards):\n    return rewards.sub(rewards.mean(-1, keepdim=True))\n"
    )
    assert main(["check", f"{path}:centre", "--json", "--T", "3"]) == 0
    (found,) = json.loads(capsys.readouterr().out)["functions"]
    assert (found["spec"], found["arrays"]) == ("group-baseline", "torch")
