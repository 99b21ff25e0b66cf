"""Makes the op for each call: of an operator, a kernel, a packed function or a Relax function."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import Any

from inspector.graph.dims import symbol
from inspector.graph.ir import UNKNOWN_KIND, Value
from inspector.graph.types import (
    UNKNOWN,
    Leaf,
    Opaque,
    Tensor,
    Tuple,
    Type,
    leaves,
    tuple_of,
    types_clash,
)
from inspector.ops.errors import InvalidOpError
from inspector.readers.relax.functions.expressions import ExpressionEvaluator
from inspector.readers.relax.functions.kernel_calls import buffer_mismatch, overwrite_mismatch
from inspector.readers.relax.kernels.blocks import Kernel
from inspector.readers.relax.operators.decoding import (
    TypedCall,
    decode,
    decode_without_shapes,
    in_order,
)
from inspector.readers.relax.operators.elementwise import BINARY, COMPARISONS
from inspector.readers.relax.operators.table import OPERATORS, Operator
from inspector.readers.relax.operators.topi import find_topi
from inspector.readers.relax.syntax import argument, callee, dotted
from inspector.readers.relax.terms import (
    FunctionSignature,
    ModuleMember,
    OpaqueExpression,
    Term,
    format_call,
    symbols_named,
    values_in,
)
from inspector.readers.relax.types import (
    OBJECT,
    bound_symbols,
    defined_by,
    format_type,
    sizes_of,
    symbols_of,
    with_sizes,
)

_SUGAR: dict[object, str] = {
    ast.Add: "R.add",
    ast.Sub: "R.subtract",
    ast.Mult: "R.multiply",
    ast.Div: "R.divide",
    ast.FloorDiv: "R.floor_divide",
    ast.Mod: "R.mod",
    ast.Pow: "R.power",
    ast.MatMult: "R.matmul",
    ast.USub: "R.negative",
    ast.Lt: "R.less",
    ast.LtE: "R.less_equal",
    ast.Gt: "R.greater",
    ast.GtE: "R.greater_equal",
}
_KERNEL_CALLS = ("R.call_tir", "R.call_tir_inplace", "R.call_tir_with_grad")
_IMPURE = ("R.call_packed", "R.print", "R.assert_op", "R.invoke_closure")
_TYPE_KEYWORDS = ("out_ty", "out_sinfo", "ty_args", "sinfo_args")
_TYPE_POSITIONS = dict.fromkeys((*_KERNEL_CALLS, "R.call_dps_packed"), 2) | {_KERNEL_CALLS[1]: 3}
_FIXED_TYPES: dict[str, Type] = {
    **dict.fromkeys(("R.print", "R.assert_op"), tuple_of(())),
    **dict.fromkeys(("R.call_packed", "R.call_pure_packed", "R.null_value"), OBJECT),
    "R.make_closure": OBJECT,
}
_INLINE_SCALARS = frozenset({*BINARY, *COMPARISONS, "full", "full_like"})
"""The ops whose kernels hold a scalar constant as a literal, instead of taking it as an operand."""


class CallEvaluator(ExpressionEvaluator):
    """Evaluates every kind of expression, calls included."""

    def _operate(self, node: ast.expr, operator: object, operands: list[Term]) -> Term:
        if operator in _SUGAR and any(isinstance(term, Value) for term in operands):
            return self._apply(node, _SUGAR[operator], operands, {})
        return super()._operate(node, operator, operands)

    def _other(self, node: ast.expr) -> Term:
        match node:
            case ast.Compare(ops=[comparison], comparators=[right]):
                operands = [self.evaluate(node.left), self.evaluate(right)]
                return self._operate(node, type(comparison), operands)
            case ast.Call():
                return self._any_call(node)
        return super()._other(node)

    def _any_call(self, node: ast.Call) -> Term:
        name = callee(node)
        if name == "R.const":
            return self.constant(node)
        if name == "R.match_cast":
            return self._match_cast(node)
        if name == "R.emit" and node.args:
            return self.evaluate(node.args[0])
        if name.startswith("T.") or name in ("float", "int", "R.ExternFunc"):
            return OpaqueExpression(node)
        if name == "R.emit_te" and node.args:  # Its first argument is a Python function.
            arguments = [OpaqueExpression(node.args[0]), *map(self.evaluate, node.args[1:])]
        else:
            arguments = list(map(self.evaluate, node.args))
        keywords = {item.arg or "": self.evaluate(item.value) for item in node.keywords}
        if name == "R.TupleGetItem" and len(arguments) == 2:
            return self.item(node, *arguments)
        if name == "R.linear":
            return self._linear(node, arguments, keywords)
        if name.startswith("R."):
            return self._apply(node, name, arguments, keywords)
        if isinstance(node.func, ast.Attribute) and node.func.attr == "astype":
            return self._apply(node, "R.astype", [self.evaluate(node.func.value), *arguments], {})
        return self._function_call(node, self.evaluate(node.func), arguments)

    def _linear(self, node: ast.Call, arguments: list[Term], keywords: dict[str, Term]) -> Term:
        given = dict(zip(("data", "weight", "bias", "out_dtype"), arguments, strict=False))
        given |= keywords
        turned = self._apply(node, "R.permute_dims", [given.get("weight")], {})
        dtype = {key: given[key] for key in given.keys() & {"out_dtype"}}
        product = self._apply(node, "R.matmul", [given.get("data"), turned], dtype)
        bias = given.get("bias")
        return product if bias is None else self._apply(node, "R.add", [product, bias], {})

    def _match_cast(self, node: ast.Call) -> Term:
        if not (given := argument(node, 0, "value")):
            return OpaqueExpression(node)
        operand = self.value_of(self.evaluate(given), given)
        self.scope.check_symbols(self.scope.mentioned)
        type_ = self.annotation(argument(node, 1, "struct_info", "ty"))
        self.scope.defined.update(defined_by(type_))
        self.context.opcodes["R.match_cast"] += 1
        return self.emitter.emit(
            node,
            "R.match_cast",
            "match_cast",
            [operand],
            type_,
            no_kernel="a `match_cast` is a check at run time, not a kernel",
        )

    def _apply(
        self, node: ast.expr, name: str, arguments: list[Term], keywords: dict[str, Term]
    ) -> Value:
        """A call of something in `R`."""
        self.context.opcodes[name] += 1
        if name in _IMPURE:
            self._check_impure(name)
        first = arguments[0] if arguments else None
        operator, skipped = OPERATORS.get(name), 0
        if name == "R.emit_te" and isinstance(first, OpaqueExpression):
            operator, skipped = find_topi(dotted(first.node)), 1
        if operator:
            given, keywords = in_order(operator, arguments[skipped:], keywords)
            given = [self.fields.get(t, t) if isinstance(t, Value) else t for t in given]
            arguments = [*arguments[:skipped], *given]
            call = self._operator(name, operator, given, keywords)
        else:
            call = self._declared(name, arguments, keywords)
        operands = list(values_in([*arguments, *keywords.values()]))
        attributes: dict[str, Any] = {
            **call.attributes,
            "template": format_call(name, arguments, keywords),
            "symbols": tuple(symbols_named([*arguments, *keywords.values()])),
        }
        opcode = _opcode(name, first)
        return self.emitter.emit(node, opcode, call.kind, operands, call.type, **attributes)

    def _operator(
        self, name: str, operator: Operator, arguments: list[Term], keywords: dict[str, Term]
    ) -> TypedCall:
        operands = list(values_in([*arguments, *keywords.values()]))
        try:
            if hidden := self.emitter.hidden.intersection(operands):
                call = decode_without_shapes(operator, arguments, keywords, hidden)
            else:
                call = decode(operator, arguments, keywords)
        except InvalidOpError as error:
            self.scope.report(error.code, f"In this `{name}`, {error}.")
            return TypedCall(UNKNOWN_KIND, UNKNOWN, {"kernel": operator.kernel})
        if call is None:
            return TypedCall(UNKNOWN_KIND, UNKNOWN, {"unread": "its arguments are not understood"})
        attributes = {"kernel": operator.kernel, **call.attributes}
        literals = (v for v in operands if "inline" in self.emitter.attributes_of.get(v, ()))
        scalars = [v for v in literals if isinstance(v.type, Tensor) and v.type.shape == ()]
        if scalars and name[2:] in _INLINE_SCALARS:
            self.emitter.attributes_of[scalars[-1]]["is_inlined"] = True
            attributes["inlines_scalar"] = True
        return call._replace(attributes=attributes)

    def _declared(self, name: str, arguments: list[Term], keywords: dict[str, Term]) -> TypedCall:
        """A call that says its own type, if anything does."""
        position = _TYPE_POSITIONS.get(name, len(arguments))
        given = [*(keywords[k] for k in _TYPE_KEYWORDS if k in keywords), *arguments[position:]]
        type_ = _as_type(given[0]) if given else _FIXED_TYPES.get(name)
        first = arguments[0] if arguments else None
        if isinstance(first, ModuleMember) and not self._check_member(first):
            return TypedCall(UNKNOWN_KIND, type_ or UNKNOWN)
        if name in _KERNEL_CALLS and isinstance(first, ModuleMember) and type_:
            overwritten = keywords.get("inplace_indices", arguments[2:3])
            indices = _integers(overwritten) if "inplace" in name else None
            return self._kernel_call(first.name, arguments[1:2], type_, indices)
        if name == "R.emit_te":
            return TypedCall(UNKNOWN_KIND, UNKNOWN, {"unread": "its function is not understood"})
        if type_ is None:
            return TypedCall(UNKNOWN_KIND, UNKNOWN, {"needs_type": True})
        if isinstance(first, str) and name.startswith("R.call_"):
            return TypedCall(
                "custom_call",
                type_,
                {"target": first, "no_kernel": "it calls a function outside TVM"},
            )
        return TypedCall(UNKNOWN_KIND, type_)

    def _kernel_call(
        self, name: str, arguments: list[Term], type_: Type, in_place: list[int] | None
    ) -> TypedCall:
        kernel = self.context.kernels.get(name)
        if kernel is None:
            return TypedCall(UNKNOWN_KIND, type_)
        given = [leaf for value in values_in(arguments) for leaf in leaves(value.type)]
        if how := self._mismatch(kernel, given, leaves(type_), in_place):
            self.scope.report("shape-mismatch", f"The kernel `{name}` {how}.")
        buffers = [*given, *leaves(type_)]
        links = self.context.links(kernel) if len(buffers) == len(kernel.parameters) else None
        kind = UNKNOWN_KIND if links is None else "kernel"
        return TypedCall(kind, type_, {"kernel": name, "links": links, "pattern": kernel.pattern})

    def _mismatch(
        self, kernel: Kernel, given: list[Leaf], results: Sequence[Leaf], in_place: list[int] | None
    ) -> str:
        if in_place == []:  # Its indices could not be read.
            return ""
        if in_place:
            if how := overwrite_mismatch(given, results, in_place):
                return how
            results = [result for result, index in zip(results, in_place, strict=True) if index < 0]
        buffers = [b for b in (*given, *results) if isinstance(b, Tensor) and b is not UNKNOWN]
        if len(buffers) != len(given) + len(results):
            return ""
        if (key := (kernel, *buffers)) not in self.context.mismatches:
            self.context.mismatches[key] = buffer_mismatch(kernel, buffers, self.limits)
        return self.context.mismatches[key]

    def _function_call(self, node: ast.Call, target: Term, arguments: list[Term]) -> Value:
        name = callee(node) or "call"
        self.context.opcodes[name] += 1
        operands = [self.value_of(term, node) for term in arguments]
        attributes: dict[str, Any] = {"no_kernel": "it calls a function"}
        signature = body = None
        if isinstance(target, ModuleMember) and self._check_member(target):
            signature = self.context.signatures.get(target.name)
            body = self.context.functions.get(target.name)
        elif isinstance(target, Value):
            signature = self.signatures.get(target.type)
        if signature and not signature.is_pure:
            self._check_impure(name)
        fits = signature and self._check_arguments(name, signature, operands)
        type_ = _result_type(signature, operands, self.scope.defined) if signature else UNKNOWN
        if body and fits and len(leaves(type_)) == sum(len(leaves(v.type)) for v in body.results):
            return self.emitter.emit(node, name, "call", operands, type_, [body], **attributes)
        operands += [target] if isinstance(target, Value) else []
        return self.emitter.emit(node, name, UNKNOWN_KIND, operands, type_, **attributes)

    def _check_arguments(
        self, name: str, signature: FunctionSignature, given: Sequence[Value]
    ) -> bool:
        wanted = signature.parameters
        if len(wanted) != len(given):
            message = f"`{name}` takes {len(wanted)} argument(s), but is given {len(given)}."
            self.scope.report("shape-mismatch", message)
            return False
        for position, (parameter, value) in enumerate(zip(wanted, given, strict=True)):
            # Its symbols are its own, whatever the caller's are called.
            own = {each: symbol(f"{each}'") for each in symbols_of(parameter)}
            if types_clash(with_sizes(parameter, own), value.type):
                self.scope.report(
                    "shape-mismatch",
                    f"Argument {position} of `{name}` should be `{format_type(parameter)}`, "
                    f"but is `{format_type(value.type)}`.",
                )
                return False
        return True

    def _check_member(self, member: ModuleMember) -> bool:
        if member.name not in self.context.members:
            self.scope.report(
                "ill-formed",
                f"The module has no function `{member.name}`.",
                f"Add `{member.name}` to the module, or correct the name.",
            )
        return member.name in self.context.members

    def _check_impure(self, name: str) -> None:
        is_packed = name == "R.call_packed"
        pure = " If it has none, call it with `R.call_pure_packed`." if is_packed else ""
        if self.emitter.in_dataflow:
            message = f"`{name}` may have side effects, so it cannot be called in a dataflow block."
            self.scope.report("ill-formed", message, f"Move it out of the block.{pure}")
        elif self.emitter.is_pure:
            message = f"`{name}` may have side effects, but its function is declared pure."
            self.scope.report("ill-formed", message, f"Write `@R.function(pure=False)`.{pure}")


def _opcode(name: str, first: Term) -> str:
    """A call of a kernel goes by the kernel's name, which says more than `call_tir` does."""
    if name == "R.emit_te" and isinstance(first, OpaqueExpression):
        return dotted(first.node) or name
    return (
        f"cls.{first.name}" if name in _KERNEL_CALLS and isinstance(first, ModuleMember) else name
    )


def _integers(term: Term) -> list[int]:
    if isinstance(term, tuple | list):
        return [number for item in term for number in _integers(item)]
    return [term] if isinstance(term, int) else []


def _as_type(term: Term) -> Type:
    if isinstance(term, tuple | list):
        types = tuple(map(_as_type, term))
        return types[0] if len(types) == 1 else tuple_of(types)
    return term if isinstance(term, Tensor | Tuple | Opaque) else UNKNOWN


def _result_type(signature: FunctionSignature, operands: Sequence[Value], around: set[str]) -> Type:
    """The callee's result, in the caller's symbols."""
    own = {name for parameter in signature.parameters for name in defined_by(parameter)}
    sizes = bound_symbols(
        (sizes_of(wanted), sizes_of(given))
        for parameter, operand in zip(signature.parameters, operands, strict=False)
        for wanted, given in zip(leaves(parameter), leaves(operand.type), strict=False)
    )
    lost = (name for name in symbols_of(signature.result) if name in own or name not in around)
    return with_sizes(signature.result, dict.fromkeys(lost) | sizes)
