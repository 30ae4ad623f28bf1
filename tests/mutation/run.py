"""Mutation testing of the kernel: python -m tests.mutation.run [MODULE[:LINE,LINE] ...]

Makes one small change at a time, in memory, and prints each that the kernel's tests let through.
A mutant faces only the tests that run its statement.
"""

import ast
import copy
import gc
import os
import pickle
import resource
import signal
import sys
from collections import defaultdict
from multiprocessing import Value
from pathlib import Path
from types import CodeType, FunctionType

import pytest

ROOT = Path(__file__).parents[2]
KERNEL = ROOT / "symtd" / "kernel"
CPU_SECONDS, BYTES = 2, 2 << 30  # for one test
OPERATORS = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Add,
    ast.Div: ast.Mult,
    ast.And: ast.Or,
    ast.Or: ast.And,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.Is: ast.IsNot,
    ast.IsNot: ast.Is,
    ast.In: ast.NotIn,
    ast.NotIn: ast.In,
}
NAMES = {"all": "any", "any": "all", "min": "max", "max": "min", "ZERO": "UNIT", "UNIT": "ZERO"}


def changed(node, **fields):
    twin = copy.copy(node)
    vars(twin).update(fields)
    return twin


def replacements(node):
    if isinstance(node, ast.BinOp | ast.AugAssign | ast.BoolOp) and type(node.op) in OPERATORS:
        yield changed(node, op=OPERATORS[type(node.op)]())
    match node:
        case ast.Compare(ops=[op]):
            yield changed(node, ops=[OPERATORS[type(op)]()])
        case ast.BoolOp(values=values):
            for dropped in range(len(values)):
                rest = values[:dropped] + values[dropped + 1 :]
                yield rest[0] if len(rest) == 1 else changed(node, values=rest)
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value)) if value < 3:
            yield from (ast.Constant(value + 1), ast.Constant(value - 1))
        case ast.Name(id=name, ctx=ast.Load()) if name in NAMES:
            yield changed(node, id=NAMES[name])
        case ast.If() | ast.IfExp():
            yield from (changed(node, test=ast.Constant(value)) for value in (True, False))
        case ast.Expr(value=ast.Call() | ast.Yield() | ast.YieldFrom()):
            yield ast.Pass()


def mutants(path):
    """For each change: its line, the lines of its statement, a description and the module."""
    tree = ast.parse(path.read_text(encoding="utf-8"))
    functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    inside = dict.fromkeys(n for f in functions for part in f.body for n in ast.walk(part))
    statements = (node for node in ast.walk(tree) if isinstance(node, ast.stmt))
    span = {n: range(s.lineno, s.end_lineno + 1) for s in statements for n in ast.walk(s)}
    for node in inside:
        for new in replacements(node):
            (top,) = (each for each in tree.body if each.lineno <= node.lineno <= each.end_lineno)
            own = copy.deepcopy(top, {id(node): ast.copy_location(new, node)})
            mutated = changed(tree, body=[own if each is top else each for each in tree.body])
            before, after = (ast.unparse(n).splitlines()[0] for n in (node, new))
            code = compile(ast.fix_missing_locations(mutated), path, "exec")
            yield node.lineno, span[node], f"{node.col_offset + 1}: {before}  ->  {after}", code


def install(functions, module):
    """Give the functions that are already loaded the bodies that they have in `module`."""
    bodies, pending = {}, [module]
    while pending:
        code = pending.pop()
        bodies[code.co_qualname] = code
        pending += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    for function in functions:
        function.__code__ = bodies[function.__code__.co_qualname]


def loaded_from(path):
    functions = (each for each in gc.get_objects() if type(each) is FunctionType)
    return [f for f in functions if f.__code__.co_filename == str(path) and f.__name__[0] != "<"]


def call(test):
    test.function(**getattr(getattr(test, "callspec", None), "params", {}))


def lines_run(test):
    """Those of the kernel. It runs in a child process, so that no test fills another's caches."""
    read, write = os.pipe()
    if child := os.fork():
        os.close(write)
        with open(read, "rb") as pipe:
            lines = pickle.load(pipe)
        os.waitpid(child, 0)
        return lines
    lines = set()

    def trace(frame, *_):
        if frame.f_code.co_filename.startswith(str(KERNEL)):
            lines.add((frame.f_code.co_filename, frame.f_lineno))
            return trace
        return None

    try:
        sys.settrace(trace)
        call(test)
        with open(write, "wb") as pipe:
            pickle.dump(lines, pipe)
    finally:
        os._exit(0)


def first_failure(tests, functions, code):
    """Runs in a child process. None if every test passes; a hang or a crash counts as failure."""
    progress = Value("i", 0, lock=False)
    if child := os.fork():
        os.waitpid(child, 0)
        return progress.value if progress.value < len(tests) else None
    try:
        resource.setrlimit(resource.RLIMIT_AS, (BYTES, BYTES))
        install(functions, code)
        for test in tests:
            signal.setitimer(signal.ITIMER_VIRTUAL, CPU_SECONDS)
            call(test)
            progress.value += 1
    finally:
        os._exit(0)


class Mutator:
    def __init__(self, targets):
        self.targets = targets

    def pytest_runtestloop(self, session):
        tests, total, survivors = list(session.items), 0, 0
        unchanged = compile("", KERNEL, "exec")
        assert first_failure(tests, [], unchanged) is None
        runners = defaultdict(set)
        for test in tests:
            for place in lines_run(test):
                runners[place].add(test)
        for target in self.targets:
            module, _, lines = target.partition(":")
            path = KERNEL / f"{module}.py"
            functions = loaded_from(path)
            for line, span, description, code in mutants(path):
                if not lines or str(line) in lines.split(","):
                    total += 1
                    relevant = set().union(*(runners[str(path), number] for number in span))
                    chosen = [test for test in tests if test in relevant]
                    if (killer := first_failure(chosen, functions, code)) is None:
                        survivors += 1
                        print(f"{module}:{line}:{description}", flush=True)
                    else:
                        tests.remove(chosen[killer])
                        tests.insert(0, chosen[killer])  # likely to catch the next one too
        print(f"{total} mutants, {survivors} survived")
        return True


if __name__ == "__main__":
    modules = sys.argv[1:] or sorted(path.stem for path in KERNEL.glob("[a-z]*.py"))
    options = ["-qq", "-s", "-p", "no:faulthandler"]  # a mutant that aborts is just killed
    sys.exit(pytest.main([*options, str(ROOT / "tests" / "kernel")], plugins=[Mutator(modules)]))
