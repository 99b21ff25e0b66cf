"""The rules of well-formedness that a function's text shows, whatever its values are."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from inspector.graph.ir import Problem
from inspector.readers.relax.syntax import callee, decorator, function_attributes, literal

_BLOCKS = (ast.With, ast.If, ast.FunctionDef)


def option(definition: ast.FunctionDef, name: str, default: bool) -> bool:
    """An argument of `@R.function(…)`."""
    keywords = getattr(decorator(definition, "function"), "keywords", ())
    return next((bool(literal(k.value)) for k in keywords if k.arg == name), default)


def is_dataflow(statement: ast.stmt) -> bool:
    items = statement.items if isinstance(statement, ast.With) else ()
    return [callee(item.context_expr) for item in items] == ["R.dataflow"]


def faults_of_form(definition: ast.FunctionDef) -> Iterator[Problem]:
    name, public = definition.name, literal(function_attributes(definition).get("global_symbol"))
    if public not in (None, name):
        message = f"The `global_symbol` of `{name}` is `{public}`, not its name."
        yield _fault(definition, message, "Make the `global_symbol` match the name.")
    elif public and option(definition, "private", False):
        message = f"`{name}` is private, but has a `global_symbol`."
        yield _fault(definition, message, "Remove one or the other.")
    for parameter in definition.args.args:
        if parameter.annotation is None:
            message = f"The parameter `{parameter.arg}` has no type."
            yield _fault(parameter, message, 'Give it one, such as `R.Tensor((4, 8), "float32")`.')
    yield from _misplaced_outputs(definition.body, in_block=False)


def _misplaced_outputs(statements: Sequence[ast.stmt], in_block: bool) -> Iterator[Problem]:
    for statement, following in zip(statements, [*statements[1:], None], strict=False):
        if isinstance(statement, _BLOCKS):
            if in_block and is_dataflow(statement):
                message = "A dataflow block cannot be nested in another."
                yield _fault(statement, message, "Merge the two blocks.")
            yield from _misplaced_outputs(statement.body, is_dataflow(statement))
            yield from _misplaced_outputs(getattr(statement, "orelse", ()), in_block=False)
        elif isinstance(statement, ast.Expr) and callee(statement.value) == "R.output":
            if not in_block:
                message = "`R.output` stands outside any dataflow block."
                yield _fault(statement, message, "Indent it into its block, or remove it.")
            elif following and not isinstance(following, ast.Return):
                message = "`R.output` ends a dataflow block, but more follows it."
                yield _fault(following, message, "List all outputs in one `R.output`, at the end.")


def _fault(node: ast.stmt | ast.arg, message: str, help_: str) -> Problem:
    return Problem("ill-formed", message, node.lineno, help=help_)
