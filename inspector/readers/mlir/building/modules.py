"""Groups a chunk's statements into modules, and links calls to their functions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from inspector.graph.attributes import Attributes
from inspector.graph.ir import UNKNOWN_KIND, Function, Module, Op, Problem
from inspector.graph.types import tuple_of, types_clash
from inspector.readers.mlir.building.functions import FunctionBuilder
from inspector.readers.mlir.ops import opcodes
from inspector.readers.mlir.ops.templates import TemplateCache
from inspector.readers.mlir.parsing.statements import Chunk, ParsedBlock, Statement
from inspector.readers.mlir.syntax import elements, symbol


@dataclass(slots=True)
class _ModuleBody:
    """What one module holds, less the modules nested in it."""

    line: int
    attributes: Mapping[str, str]
    functions: list[Statement] = field(default_factory=list)
    others: list[Statement] = field(default_factory=list)
    has_modules: bool = False


def build_modules(chunk: Chunk, report: Callable[[int], None]) -> list[Module]:
    """`report` is told the line that has been reached."""
    bodies = [
        body
        for body in _module_bodies(chunk.statements)
        if body.functions or body.others or not body.has_modules
    ]
    # An outer module with only declarations is not what the file is about.
    bodies.sort(key=lambda body: body.has_modules and not body.functions)
    modules = [_build(body, chunk, report) for body in bodies]
    _assign_problems(chunk.problems, modules)
    return modules


def _module_bodies(statements: list[Statement]) -> Iterator[_ModuleBody]:
    """Yield the module that the text implies around everything, then those in it, in order."""
    pending = [(_ModuleBody(statements[0].line, {}), statements)] if statements else []
    while pending:
        body, statements = pending.pop()
        nested = []
        for statement in statements:
            opcode = statement.template.opcode
            if opcodes.is_function(opcode):
                body.functions.append(statement)
            elif opcode == opcodes.MODULE or _holds_symbols(statement):
                inner = _ModuleBody(statement.line, statement.template.attributes.written)
                nested.append((inner, _contents(statement)))
                if opcode != opcodes.MODULE:
                    inner.others.append(replace(statement, regions=()))
            else:
                body.others.append(statement)
        body.has_modules = bool(nested)
        pending += reversed(nested)
        yield body


def _contents(statement: Statement) -> list[Statement]:
    return [inner for region in statement.regions for block in region for inner in block.statements]


def _holds_symbols(statement: Statement) -> bool:
    """Whether this is another dialect's kind of module."""
    held = (inner.template.opcode for inner in _contents(statement))
    return any(opcode == opcodes.MODULE or opcodes.is_function(opcode) for opcode in held)


def _build(body: _ModuleBody, chunk: Chunk, report: Callable[[int], None]) -> Module:
    builder = FunctionBuilder(chunk.locations.locator(body.line), report)
    builder.opcodes.update(statement.template.opcode for statement in body.functions)
    functions = [_function(s, builder, chunk.templates) for s in body.functions if s.regions]

    # Ops that were pasted without a function around them make one.
    loose = builder.build(
        "main", [ParsedBlock(body.line, None, (), body.others)], in_any_order=True
    )
    declarations = loose.ops
    if not functions and any(op.results or op.operands for op in declarations):
        loose.ops = [op for op in declarations if op.results or op.operands or op.bodies]
        declarations = [op for op in declarations if not (op.results or op.operands or op.bodies)]
        functions = [loose]

    external = {_name(statement) for statement in body.functions if not statement.regions}
    problems = builder.problems + list(_link(builder.callers, functions, external))
    functions = functions or [Function("main", line=body.line)]
    entry = _entry(functions, builder.callers)
    counts = {name: n for name, n in builder.opcodes.items() if name not in opcodes.UNCOUNTED}
    attributes = dict(body.attributes)
    name = symbol(attributes.pop("sym_name", "")) or entry.name
    return Module(
        name, "mlir", functions, entry, Counter(counts), attributes, declarations, problems,
        body.line,
    )  # fmt: skip


def _name(function: Statement) -> str:
    return symbol(function.template.attributes.written.get("sym_name", "")) or "main"


def _function(statement: Statement, builder: FunctionBuilder, templates: TemplateCache) -> Function:
    def each(name: str) -> list[Attributes]:
        listed = statement.template.attributes.written.get(name, "[]")
        return [templates.dictionary(dictionary) for dictionary in elements(listed)]

    function = builder.build(_name(statement), statement.regions[0])
    function.line, function.attributes = statement.line, statement.template.attributes
    function.result_attributes = each("res_attrs")
    for parameter, attributes in zip(function.parameters, each("arg_attrs"), strict=False):
        parameter.attributes = attributes
    declared, returned = statement.template.result_types, [v.type for v in function.results]
    if declared and returned and types_clash(tuple_of(tuple(declared)), tuple_of(tuple(returned))):
        wanted, given = (", ".join(map(str, types)) for types in (declared, returned))
        message = f"`@{function.name}` is declared to return `{wanted}`, but returns `{given}`."
        builder.problems.append(Problem("shape-mismatch", message, function.return_line))
    return function


def _link(callers: list[Op], functions: list[Function], external: set[str]) -> Iterator[Problem]:
    """Give calls their bodies. A call to a function that is only declared is an unknown op."""
    by_name: dict[str, Function] = {}
    for function in functions:
        if by_name.setdefault(function.name, function) is not function:
            message = f"`@{function.name}` is defined twice."
            yield Problem("ill-formed", message, function.line, help="Rename one.")
    for op in callers:
        written = op.attributes.written
        texts = (written.get(attribute, "") for attribute in opcodes.CALLEES[op.opcode])
        listed = (elements(text) if text.startswith("[") else [text] for text in texts)
        names = [symbol(reference) for references in listed for reference in references]
        missing = [name for name in names if name not in by_name]
        if not missing:
            op.bodies = [by_name[name] for name in names]
            continue
        op.kind = UNKNOWN_KIND
        # `@outer::@inner` is in another module.
        if missing[0] not in external and "::" not in missing[0]:
            message = f"`@{missing[0]}` is called, but the module does not define it."
            yield Problem("undefined-function", message, op.line, op)


def _entry(functions: list[Function], callers: list[Op]) -> Function:
    """`main`, or else the first function that looks most like an entry point."""
    called = {callee for op in callers for callee in op.bodies}

    def likeness(function: Function) -> tuple[bool, ...]:
        written = function.attributes.written
        return (
            function.name == "main",
            "tf.entry_function" in written,
            function not in called,
            written.get("sym_visibility") != '"private"',
            len(function.ops) > len(function.parameters),
        )

    return max(functions, key=likeness)


def _assign_problems(problems: list[Problem], modules: list[Module]) -> None:
    """Give each problem of the text to the last module that starts at or above it."""
    ordered = sorted(modules, key=lambda module: module.line or 0)
    index = 0
    for problem in sorted(problems, key=lambda problem: problem.line or 0) if modules else ():
        while index + 1 < len(ordered) and (ordered[index + 1].line or 0) <= (problem.line or 0):
            index += 1
        ordered[index].problems.append(problem)
    for module in modules:
        module.problems.sort(key=lambda problem: problem.line or 0)
