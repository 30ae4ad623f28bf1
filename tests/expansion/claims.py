"""Small claims, put through the expansion and the search for counterexamples but no proof."""

from dataclasses import replace

from symtd.counterexample.refutation import probe, refute
from symtd.expansion import expand
from symtd.statement.from_sympy.reader import read_claim
from symtd.statement.to_sympy import to_sympy
from tests.cases.vocabulary import eq


def expanded(left, right, where=(), given=(), up_to=6):
    return expand(read_claim(eq(left, right), where, given).statement, up_to)


def agrees(*claim, **options):
    expansion = expanded(*claim, **options)
    return bool(expansion.horizons) and not (expansion.difference or expansion.stopped)


def refutation(left, right, where=(), given=(), up_to=6):
    reading = read_claim(eq(left, right), where, given)
    expansion = expand(reading.statement, up_to)
    if expansion.difference:
        found = refute(reading.statement, expansion.difference)
    else:
        found = probe(reading.statement, max(expansion.horizons, default=0))
    if found and found.residual:
        return replace(found, residual=to_sympy(found.residual, reading.names, evaluate=True))
    return found
