"""Calls on floats share JAX's compiled code, and their work is counted rather than timed."""

import itertools
import time

import pytest

import symtd
from symtd.tracing.floats import long_rollouts
from symtd.tracing.monitoring.work_meter import WorkMeter
from tests import requirements
from tests.tracing.plain_loops import to_go

np = requirements.module("numpy")

# Each is run with several rates `g` and lengths, so a program that is wrongly shared would show.
PROGRAMS = [
    "jnp.where(x > 0, g * x, 1 - x) / 3",
    "(x[:, None] * x)[0] + (x > 0)",
    "(x * 40).astype('int8') * jnp.int8(3)",
    "jnp.where(x > 0, 1.0, g) * x.astype('float16')",
    "lax.scan(lambda c, r: (r + g * c, c - 2), 0.0, x, reverse=g > 0.6)[1]",
    "lax.scan(lambda c, r: (c * g + r if g > 0.6 else r * g + c, None), 1.0, x)[0]",
    "lax.scan(lambda c, _: (c + int(4 * g), x[c % len(x)]), 0, length=len(x))[1]",
    "lax.scan(lambda c, r: (lax.cond(r > 0, lambda: c * g, lambda: r),) * 2, 1.0, x)[1]",
    "jax.vmap(lambda y: lax.scan(lambda c, r: (r + g * c,) * 2, 0.0, y)[1])(jnp.stack([x, -x]))",
    "lax.while_loop(lambda s: s[1] < 3, lambda s: (s[0] * g, s[1] + 1), (x, 0))[0]",
    "jax.jit(lambda y: jnp.cumsum(y * np.full(len(y), g)))(x)",
    "jax.nn.relu(x) * g",
]


@pytest.mark.parametrize("program", PROGRAMS)
def test_sharing_programs_changes_no_result(program):
    jax = requirements.module("jax")
    from symtd.tracing.arrays.jax_programs import sharing_programs

    for length, g in [(3, 0.5), (3, 0.75), (2400, 0.25)]:
        x = jax.device_put(np.sin(np.arange(length, dtype="float32") * 5))
        names = {"jax": jax, "jnp": jax.numpy, "lax": jax.lax, "np": np, "x": x, "g": g}
        with sharing_programs(WorkMeter()):
            shared = eval(program, names)
        alone = eval(program, names)
        assert (type(shared), shared.dtype) == (type(alone), alone.dtype)
        np.testing.assert_allclose(shared, alone, rtol=1e-4, atol=1e-5)


def scanned(rewards, last_value, gamma):
    from jax.lax import scan

    return scan(lambda tail, r: (r + gamma * tail,) * 2, last_value, 1 * rewards, reverse=True)[1]


def test_a_scan_is_not_compiled_for_each_call(caplog):
    jax = requirements.module("jax")
    with jax.log_compiles():
        result = symtd.check_function(scanned, "discounted-return", "jax", 20)
    assert "at T = 64, 127, 129, 256 and 1,100" in result.reason
    assert "symbols only" not in result.reason
    assert 0 < caplog.text.count("Finished XLA compilation") < 10


def test_a_fault_in_the_sharing_refutes_nothing(monkeypatch):
    requirements.module("jax")
    from symtd.tracing.arrays import jax_programs

    monkeypatch.setattr(jax_programs, "_padded", lambda x, pad=jax_programs._padded: 0 * pad(x))
    assert symtd.check_function(scanned, "discounted-return", "jax", 2).status == "undecided"
    monkeypatch.setattr(jax_programs, "_padded", None)
    assert symtd.check_function(scanned, "discounted-return", "jax", 2).status == "checked"


def test_a_scan_that_fails_only_on_long_rollouts_is_refuted():
    requirements.module("jax")

    def capped(rewards, last_value, gamma):
        return scanned(rewards, last_value * (len(rewards) <= 1024), gamma)

    assert symtd.check_function(capped, "discounted-return", "jax").counterexample["T"] == 1025


def test_work_that_cannot_be_counted_is_timed(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "process_time", lambda: clock[0])

    def on_huge_arrays(rewards, gamma):
        clock[0] += len(rewards) ** 3 / 1e8
        return to_go(rewards, gamma)

    reason = symtd.check_function(on_huge_arrays, "token-return", "python").reason
    assert "129 and 256." in reason


def summed(rewards, last_value, gamma):
    path = [*rewards, last_value]
    return [sum(gamma**k * x for k, x in enumerate(path[t:])) for t in range(len(rewards))]


@pytest.mark.parametrize("speed", [0, 5])
def test_the_lengths_that_are_replayed_do_not_depend_on_the_clock(speed, monkeypatch):
    ticks = itertools.count()
    monkeypatch.setattr(time, "process_time", lambda: speed * next(ticks) / 1000)
    monkeypatch.setattr(long_rollouts, "_ONE_CALL", 200_000)
    reason = symtd.check_function(summed, "discounted-return", "python").reason
    assert "agrees at T = 19, 64, 127, 129 and 256." in reason
