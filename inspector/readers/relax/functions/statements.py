"""Reads a Relax function's statements, and checks that it is well formed."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from inspector.graph.attributes import Attributes
from inspector.graph.dims import symbol
from inspector.graph.ir import Function, Problem, Value
from inspector.graph.order import captures
from inspector.graph.types import UNKNOWN, Type, opaque, tensor, tuple_of, types_clash
from inspector.readers.relax.functions.calls import CallEvaluator
from inspector.readers.relax.functions.context import ModuleContext
from inspector.readers.relax.functions.emitter import Emitter
from inspector.readers.relax.functions.form import faults_of_form, is_dataflow, option
from inspector.readers.relax.functions.repeats import RepeatedBindings
from inspector.readers.relax.functions.scope import RelaxScope
from inspector.readers.relax.syntax import callee, dotted, function_attributes, literal
from inspector.readers.relax.terms import FunctionSignature, OpaqueExpression, Scalar, Sizes, Term
from inspector.readers.relax.types import (
    common_type,
    defined_by,
    format_tuple,
    format_type,
    symbols_of,
    with_sizes,
)

_NOT_BINDINGS = ("R.func_attr", "R.func_name", "R.func_ret_struct_info", "R.func_ret_ty")


def declared_signature(definition: ast.FunctionDef, context: ModuleContext) -> FunctionSignature:
    """What a function's first line says, for the calls that are read before its body is."""
    scope = RelaxScope(context.names)
    types = CallEvaluator(context, scope, Emitter(context, scope, Function(definition.name)))
    parameters = [types.annotation(parameter.annotation) for parameter in definition.args.args]
    return FunctionSignature(
        parameters, types.annotation(definition.returns), option(definition, "pure", True)
    )


class FunctionReader:
    """Reads one `@R.function`, with the functions nested in it."""

    def __init__(self, context: ModuleContext, name: str) -> None:
        self._context = context
        self._scope = RelaxScope(context.names)
        self._emitter = Emitter(context, self._scope, Function(name))
        self._terms = CallEvaluator(context, self._scope, self._emitter)
        self._repeats = RepeatedBindings(self._terms)
        self._returned: Type | None = None
        self._outputs: list[str] = []

    def read(
        self, definition: ast.FunctionDef, is_last: bool
    ) -> tuple[Function, FunctionSignature]:
        """`is_last` says that the text ends with this function, and so may have been cut short."""
        function, attributes = self._emitter.function, function_attributes(definition)
        self._context.problems += faults_of_form(definition)
        signature = self._function(definition, is_last)
        function.attributes = Attributes.of(
            {key: ast.unparse(value) for key, value in attributes.items()},
            externals=self._emitter.externals,
            is_fused="Primitive" in attributes and "Codegen" not in attributes,
            never_fused="a function for another code generator" if "Codegen" in attributes else "",
        )
        return function, signature

    def _function(self, definition: ast.FunctionDef, is_last: bool = False) -> FunctionSignature:
        emitter, scope = self._emitter, self._scope
        attributes = function_attributes(definition)
        emitter.function.line = definition.lineno
        emitter.is_pure = option(definition, "pure", True) and "relax.force_pure" not in attributes
        parameters = self._parameters(definition)
        if isinstance(inputs := literal(attributes.get("num_input")), int):
            self._terms.packed.update(parameters[inputs:])
        declared = self._terms.annotation(definition.returns)
        scope.check_symbols(scope.mentioned, " where the result's type is declared")
        emitter.finish(definition)
        own = set(scope.defined)
        signature = FunctionSignature(
            [value.type for value in parameters], declared, option(definition, "pure", True)
        )
        if emitter.function.is_region:  # So that it can call itself.
            scope.names[definition.name] = Value(definition.name, self._callable(signature))

        self._returned = None
        self._statements(definition.body)
        returned = self._returned
        if returned is None:
            code = "file-cut-short" if is_last else "ill-formed"
            line = definition.end_lineno
            message = f"`{definition.name}` ends without a `return`."
            self._context.problems.append(Problem(code, message, line))
        elif types_clash(declared, returned):
            message = (
                f"`{definition.name}` is declared to return `{format_type(declared)}`, "
                f"but returns `{format_type(returned)}`."
            )
            line = emitter.function.return_line
            self._context.problems.append(Problem("shape-mismatch", message, line))
        elif declared is UNKNOWN:
            declared = _outside(returned, own)
        return FunctionSignature(signature.parameters, declared, signature.is_pure)

    def _parameters(self, definition: ast.FunctionDef) -> list[Value]:
        """Any parameter may define a symbol that an earlier one mentions."""
        emitter, scope = self._emitter, self._scope
        typed = []
        for node in definition.args.args:
            type_ = self._terms.annotation(node.annotation)
            if str(type_).startswith("R.Prim") and not symbols_of(type_):  # It is a symbol itself.
                type_ = opaque(str(type_), tensor("int64", (symbol(node.arg),)))
            typed.append((node, type_, scope.mentioned))
            scope.defined.update(defined_by(type_))
            scope.mentioned = []
        for node, type_, mentioned in typed:
            value = emitter.emit(node, "argument", "parameter", (), type_)
            emitter.function.parameters.append(emitter.function.ops[-1])
            value.name, scope.names[node.arg] = node.arg, value
            scope.check_symbols(mentioned)
            self._check_unshared(defined_by(type_))
            emitter.finish(node)
        return [op.results[0] for op in emitter.function.parameters]

    def _check_unshared(self, symbols: Sequence[str]) -> None:
        owners, function = self._context.shared_symbols, self._emitter.function.name
        for name in owners.keys() & symbols:
            if owners[name] not in (None, function):
                self._scope.report(
                    "ill-formed",
                    f"The variable `{name}` is defined in both `{owners[name]}` and `{function}`.",
                    f'Give each function its own: write `"{name}"` in quotes, or use a `TypeVar`.',
                )
            owners[name] = function

    def _statements(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            if statement.lineno % 256 == 0:
                self._context.progress("Reading", statement.lineno / self._context.line_count)
            self._statement(statement)

    def _statement(self, statement: ast.stmt) -> None:
        match statement:
            case ast.Assign(targets=[target], value=value):
                self._assign(statement, target, value, None)
            case ast.AnnAssign(target=target, value=ast.expr() as value):
                self._assign(statement, target, value, statement.annotation)
            case ast.Expr(value=ast.Call() as call):
                self._call_statement(statement, call)
            case ast.With() if is_dataflow(statement):
                self._dataflow(statement.body)
            case ast.If():
                self._conditional(statement)
            case ast.FunctionDef():
                self._nested(statement)
            case ast.Return():
                self._return(statement)
            case ast.Pass() | ast.Expr(value=ast.Constant()) | ast.AnnAssign():
                pass
            case _:
                message = "Relax has no such statement."
                self._context.problems.append(Problem("unreadable-line", message, statement.lineno))

    def _call_statement(self, statement: ast.stmt, call: ast.Call) -> None:
        if callee(call) == "R.output":
            self._outputs += map(dotted, call.args)
            values = map(self._terms.evaluate, call.args)
            self._emitter.externals.update(v for v in values if isinstance(v, Value))
            self._scope.check_bound_here(
                map(dotted, call.args) if self._emitter.in_dataflow else ()
            )
        elif callee(call) not in _NOT_BINDINGS:
            self._terms.evaluate(call)
        self._finish(statement)

    def _assign(
        self, statement: ast.stmt, target: ast.expr, node: ast.expr, annotation: ast.expr | None
    ) -> None:
        binding = self._repeats.binding(statement, target, node)
        if (binding and self._repeats.repeat(binding)) or self._terms.declare(target, node):
            return
        ops, problems = self._emitter.function.ops, self._context.problems
        op_count, problem_count = len(ops), len(problems)
        self._bind(statement, target, node, annotation)
        if len(ops) == op_count:  # It bound a Python value, which a size in quotes may name.
            self._repeats = RepeatedBindings(self._terms)
        elif binding and (len(ops), len(problems)) == (op_count + 1, problem_count):
            self._repeats.remember(binding, ops[-1])

    def _bind(
        self, statement: ast.stmt, target: ast.expr, node: ast.expr, annotation: ast.expr | None
    ) -> None:
        term = self._terms.evaluate(node)
        if isinstance(target, ast.Tuple | ast.List):
            for index, item in enumerate(target.elts):
                self._name(dotted(item), self._terms.item(node, term, index), node)
        elif isinstance(bound := self._name(dotted(target), term, node), Value) and annotation:
            self._annotate(bound, self._terms.annotation(annotation))
        self._finish(statement, dotted(target))
        if self._scope.undefined and callee(node) == "R.match_cast" and isinstance(term, Value):
            self._advise_moving_up(term, statement.lineno)

    def _advise_moving_up(self, cast: Value, line: int) -> None:
        """Correct the advice for the symbols that were used before this `match_cast` of them."""
        problems, start = self._context.problems, self._emitter.function.line or 0
        for name in self._scope.undefined.keys() & defined_by(cast.type):
            message = self._scope.undefined.pop(name)
            help_ = f"`{cast.name}` defines `{name}` too late, on line {line}. Move it up."
            problems[:] = (
                replace(p, help=help_) if p.message == message and (p.line or 0) > start else p
                for p in problems
            )

    def _name(self, name: str, term: Term, node: ast.expr) -> Term:
        """Bind a name. One that stands for Python, such as `cls` or a size, makes no op."""
        if _is_relax(term):
            term = self._terms.value_of(term, node)
            if term.name or term not in self._emitter.attributes_of:
                term = self._emitter.emit(
                    node,
                    "alias",
                    "opt_barrier",
                    [term],
                    term.type,
                    no_kernel="it only gives a value another name",
                )
            self._emitter.attributes_of[term].pop("inline", None)
            term.name = name
        self._scope.names[name] = term
        return term

    def _annotate(self, value: Value, declared: Type) -> None:
        if types_clash(declared, value.type):
            self._scope.report(
                "shape-mismatch",
                f"`{value.name}` is declared `{format_type(declared)}`, "
                f"but its value is `{format_type(value.type)}`.",
                "Correct the annotation, or leave it out.",
            )
        elif declared is not UNKNOWN and value.type not in self._terms.signatures:
            value.type = declared
            self._emitter.hidden.discard(value)
            self._emitter.attributes_of[value].pop("needs_type", None)

    def _finish(self, statement: ast.stmt, target: str = "") -> None:
        self._scope.check_symbols(self._scope.mentioned)
        self._emitter.finish(statement, target)

    def _dataflow(self, body: Sequence[ast.stmt]) -> None:
        emitter, scope = self._emitter, self._scope
        was_inside, emitter.in_dataflow, self._outputs = emitter.in_dataflow, True, []
        start = len(emitter.function.ops)
        with scope.block("dataflow block", keeps_symbols=True) as bound:
            self._statements(body)
            lasting = [
                n for n, t in bound.items() if n in self._outputs or not isinstance(t, Value)
            ]
            kept = {name: bound.pop(name) for name in lasting}
        scope.names.update(kept)
        emitter.in_dataflow = was_inside
        for op in (op for op in emitter.function.ops[start:] if op.kind == "closure"):
            hidden = set(bound.values()).intersection(captures(op))
            for name in sorted(value.name for value in hidden):
                message = (
                    f"A nested function reads `{name}`, which only its dataflow block can see."
                )
                help_ = f"Pass `{name}` as an argument, or list it in `R.output`."
                self._context.problems.append(Problem("ill-formed", message, op.line, op, help_))

    @contextmanager
    def _region(self, block: str, line: int) -> Iterator[Function]:
        emitter = self._emitter
        outer = emitter.function, emitter.in_dataflow, emitter.is_pure
        own = self._returned, self._outputs, self._repeats
        self._repeats = RepeatedBindings(self._terms)
        attributes = Attributes.of(never_fused=f"a {block}")
        region = Function(outer[0].name, attributes=attributes, line=line, is_region=True)
        emitter.function, emitter.in_dataflow = region, False
        with self._scope.block(block):
            yield region
        emitter.function, emitter.in_dataflow, emitter.is_pure = outer
        self._returned, self._outputs, self._repeats = own

    def _conditional(self, statement: ast.If) -> None:
        condition = self._terms.value_of(self._terms.evaluate(statement.test), statement.test)
        self._finish(statement, "if")
        branches: list[Function] = []
        for body in (statement.body, statement.orelse):
            with self._region("branch", statement.lineno) as branch:
                self._statements(body)
                branch.results = [op.results[0] for op in branch.ops[-1:]]
            branches.append(branch)
        results = [value for branch in branches for value in branch.results]
        # Branches that are run for their effects end in a call, and bind nothing.
        last = (*statement.body[-1:], *statement.orelse[-1:])
        binds = not all(isinstance(one, ast.Expr) for one in last)
        if len(results) != 2 or (binds and results[0].name != results[1].name):
            message = "The two branches of an `if` must end by binding the same name."
            self._scope.report("ill-formed", message, "End each with `result = …`.")
        if self._emitter.in_dataflow:
            message = "An `if` is not allowed in a dataflow block."
            self._scope.report("ill-formed", message, "End the block before the `if`.")
        types = [_outside(value.type, self._scope.defined) for value in results] or [UNKNOWN]
        type_ = common_type(types[0], types[-1])
        value = self._emitter.emit(statement, "if", "conditional", [condition], type_, branches)
        if results and binds:
            value.name, self._scope.names[results[0].name] = results[0].name, value
        self._finish(statement)

    def _nested(self, definition: ast.FunctionDef) -> None:
        with self._region("nested function", definition.lineno) as body:
            signature = self._function(definition)
        type_ = self._callable(signature)
        value = self._emitter.emit(definition, "R.function", "closure", (), type_, [body])
        value.name, self._scope.names[definition.name] = definition.name, value
        self._finish(definition)

    def _callable(self, signature: FunctionSignature) -> Type:
        parameters = format_tuple(map(format_type, signature.parameters))
        text = f"R.Callable({parameters}, {format_type(signature.result)}, {signature.is_pure})"
        self._terms.signatures[opaque(text)] = signature
        return opaque(text)

    def _return(self, statement: ast.Return) -> None:
        function, node = self._emitter.function, statement.value
        term = self._terms.evaluate(node) if node else ()
        is_tuple = type(term) is tuple
        items = term if is_tuple else (term,)
        function.results = [self._terms.value_of(item, node) for item in items] if node else []
        function.return_line = statement.lineno
        types = tuple(value.type for value in function.results)
        self._returned = tuple_of(types) if is_tuple else types[0]
        self._finish(statement, "result")


def _is_relax(term: Term) -> bool:
    if isinstance(term, Value | Sizes | Scalar):
        return True
    if isinstance(term, OpaqueExpression):
        return not (callee(term.node) or dotted(term.node)).startswith(("T.", "R.ExternFunc"))
    return isinstance(term, tuple) and (not term or any(map(_is_relax, term)))


def _outside(type_: Type, defined: set[str]) -> Type:
    """The type as it is known where only these symbols are defined."""
    return with_sizes(type_, dict.fromkeys(set(symbols_of(type_)) - defined))
