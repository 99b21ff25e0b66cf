"""Reads TVMScript into modules."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from inspector.errors import LimitError, ReadError
from inspector.graph.ir import File, Module
from inspector.graph.order import topological_sort
from inspector.limits import Limits
from inspector.progress import Progress
from inspector.readers.relax.functions.context import ModuleContext
from inspector.readers.relax.functions.scope import RelaxScope
from inspector.readers.relax.functions.statements import FunctionReader, declared_signature
from inspector.readers.relax.functions.statics import StaticEvaluator
from inspector.readers.relax.kernels.blocks import Kernel
from inspector.readers.relax.metadata import constant_types
from inspector.readers.relax.source import TvmScript, find_scripts
from inspector.readers.relax.syntax import callee, decorator, dotted, elements
from inspector.readers.relax.terms import ModuleMember


def read_text(text: str, name: str, limits: Limits, progress: Progress) -> File:
    constants, line_count = constant_types(text), text.count("\n") + 1
    around = StaticEvaluator(RelaxScope({}), limits)
    modules: list[Module] = []
    damage = ""
    for script in find_scripts(text, name):
        context = ModuleContext(
            limits, progress, script.lines, line_count, constants, {}, problems=script.problems
        )
        try:
            _run_preamble(script, around, context)
            modules += _read_module(script, context)
        except RecursionError:
            raise LimitError(
                f"{name}: an expression after line {script.definition.lineno} nests too deeply. "
                "Bind its inner parts to names."
            ) from None
        damage = damage or next((f" Line {p.line}: {p.message}" for p in script.problems), "")
    if not modules:
        raise ReadError(f"{name} is TVMScript, but has no `@R.function`.{damage}")
    return File(name, "relax", modules, text)


def _run_preamble(script: TvmScript, around: StaticEvaluator, context: ModuleContext) -> None:
    """Bind the sizes, dtypes and types that the Python before a module names."""
    for assignment in script.preamble:
        target, value = assignment.targets[0], assignment.value
        if around.declare(target, value):
            # Each function binds a `TypeVar` afresh. Any other variable is one object for all.
            if not callee(elements(value)[0]).endswith("TypeVar"):
                context.shared_symbols |= dict.fromkeys(map(dotted, elements(target)))
            continue
        term = around.evaluate(value)
        if isinstance(target, ast.Name):
            around.scope.names[target.id] = term
        elif isinstance(term, tuple):
            around.scope.names.update(zip(map(dotted, elements(target)), term, strict=False))
    context.names |= around.scope.names
    if isinstance(script.definition, ast.ClassDef):
        context.names[script.definition.name] = ModuleMember()


def _read_module(script: TvmScript, context: ModuleContext) -> Iterator[Module]:
    """Yield the module, if it has a Relax function."""
    definition = script.definition
    statements = definition.body if isinstance(definition, ast.ClassDef) else [definition]
    definitions: dict[str, ast.FunctionDef] = {}
    for statement in statements:
        if isinstance(statement, ast.Assign):  # `f = R.ExternFunc("f")`.
            context.members.update(map(dotted, statement.targets))
        elif isinstance(statement, ast.FunctionDef):
            context.members.add(statement.name)
            if decorator(statement, "prim_func"):
                context.kernels[statement.name] = Kernel(statement)
            elif decorator(statement, "function"):
                definitions[statement.name] = statement
                context.signatures[statement.name] = declared_signature(statement, context)
    for name in _callees_first(definitions):
        is_last = script.is_last and definitions[name].end_lineno == definition.end_lineno
        read = FunctionReader(context, name).read(definitions[name], is_last)
        context.functions[name], context.signatures[name] = read
    if functions := [context.functions[name] for name in definitions]:
        called = {body for function in functions for op in function.ops for body in op.bodies}
        roots = [f for f in functions if f not in called and not f.attributes["is_fused"]]
        entry = context.functions.get("main") or (roots or functions)[0]
        problems = sorted(context.problems, key=lambda problem: problem.line or 0)
        module = Module(definition.name, "relax", functions, entry, context.opcodes)
        module.problems, module.line = problems, definition.lineno
        module.defaults = {"compiler": "TVM"}
        yield module


def _callees_first(definitions: dict[str, ast.FunctionDef]) -> list[str]:
    """A call's type may have to be inferred from the callee's body. A cycle is cut anywhere."""

    def callees(name: str) -> list[str]:
        nodes = ast.walk(definitions[name]) if len(definitions) > 1 else ()
        paths = (callee(node).split(".") for node in nodes if isinstance(node, ast.Call))
        return [path[-1] for path in paths if path[0] != "R" and path[-1] in definitions]

    return topological_sort(list(definitions), callees)
