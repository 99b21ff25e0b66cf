"""Makes a `Statement` from an op's text, extracting the names that it uses and defines."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from inspector.graph.attributes import Attributes
from inspector.graph.ir import UNKNOWN_KIND
from inspector.graph.types import UNKNOWN
from inspector.readers.mlir.ops import opcodes
from inspector.readers.mlir.ops.templates import OpTemplate, TemplateCache
from inspector.readers.mlir.parsing.scanner import OpScanner
from inspector.readers.mlir.parsing.statements import BlockArgument, ParsedBlock, Region, Statement
from inspector.readers.mlir.syntax import (
    NAME,
    TYPE_ATTRIBUTES,
    USE,
    TokenTree,
    elements,
    symbol,
    tokenize,
)
from inspector.readers.mlir.types import CONTROL
from inspector.readers.scanning import STRING

_NAMES = re.compile(rf"{STRING}?|{USE}(\s*+=(?!=))?|\^({NAME})")
_RESULT = re.compile(rf"%({NAME})(?::(\d++))?")
DECLARES = re.compile(rf"\(\s*+%{NAME}\s*+:")
ARGUMENT = re.compile(rf"[\s,(]*+%({NAME})\s*+:")
_COMMON_ARGUMENT = re.compile(
    rf"[\s,(]*+%({NAME}): (tensor<[\w?]*+>)(?: ({TYPE_ATTRIBUTES}))?"
    rf"(?: loc\(({STRING}|\#\w++)\))?(?=[,)])"
)
_VISIBILITIES = ("public", "private", "nested")


@dataclass(slots=True)
class PendingOp:
    """An op whose text or regions are still being parsed."""

    scanner: OpScanner
    results: str
    """As written: `%a, %b:2`."""
    start: int
    line: int
    island: str | None = None
    """The control inputs of the `tf_executor.island` that wraps it, if one does."""
    regions: list[Region] = field(default_factory=list)


def make_statement(
    pending: PendingOp, end: int, last_line: int, templates: TemplateCache
) -> Statement:
    opcode, is_generic, text = (
        pending.scanner.opcode,
        pending.scanner.is_generic,
        pending.scanner.text,
    )
    has_arguments = not is_generic and (pending.regions or opcodes.is_function(opcode))
    found = list(tokenize(text)) if has_arguments or "loc" in text else []
    location = None
    if len(found) > 1 and found[-2].text == "loc":
        location, text, found = found[-1].text[1:-1], text[: found[-2].start], found[:-2]
    if opcodes.is_function(opcode) and not is_generic:
        template = _function(pending, text, found, templates)
        return Statement(template, (), (), pending.line, last_line, location, pending.regions)

    if pending.regions and not is_generic:
        text = _take_region_arguments(pending, text, found, templates)
        _add_implied_terminators(pending, last_line)
    text, operands, bound, successors = _take_names(text)
    results = _result_names(pending.results, most=end - pending.start)
    own_results = results if pending.island is None else results[:-1]
    template = templates.of(opcode, text.strip(), is_generic, len(own_results))
    if bound:
        _bind(pending, bound, template)
    if template.kind == "reduce" and not is_generic and ")" in text:
        operands = operands[::2] + operands[1::2]  # Each input is written beside its initial value.
    statement = Statement(
        template,
        own_results,
        operands,
        pending.line,
        last_line,
        location,
        pending.regions,
        successors,
    )
    statement.may_define = (
        bool(pending.regions) and not is_generic and template.kind == UNKNOWN_KIND
    )
    return statement if pending.island is None else _in_island(statement, results, pending.island)


def read_arguments(text: str, line: int, templates: TemplateCache) -> list[BlockArgument]:
    """Read `(%a: type {attributes} loc(…), …)`, which starts on `line`."""
    arguments = []
    position = 0
    while found := _COMMON_ARGUMENT.match(text, position) or ARGUMENT.match(text, position):
        line += text.count("\n", position, found.end())
        position = found.end()
        if found.re is _COMMON_ARGUMENT:
            type_, attributes = templates.type(found[2]), templates.dictionary(found[3] or "")
            arguments.append(BlockArgument(found[1], type_, line, found[4], attributes))
            continue
        words = []
        for token in tokenize(text, position):
            if token.text in (",", ")"):
                break
            words.append(token.text)
            position = token.end
        type_ = templates.type(words[0]) if words else UNKNOWN
        location = words[-1][1:-1] if words[-2:-1] == ["loc"] else None
        attributes = templates.dictionary(_first_dictionary(words))
        arguments.append(BlockArgument(found[1], type_, line, location, attributes))
        line += text.count("\n", found.end(), position)
    return arguments


def _first_dictionary(words: Sequence[str]) -> str:
    return next((word for word in words if word.startswith("{")), "")


def _result_names(text: str, most: int) -> list[str]:
    """`%2:2` defines `2#0` and `2#1`. No op has more results than its text has characters."""
    names: list[str] = []
    for name, digits in _RESULT.findall(text):
        count = min(int(digits[:9] or 1), most - len(names))
        names += [name] if count == 1 else [f"{name}#{index}" for index in range(count)]
    return names


def _take_names(text: str) -> tuple[str, list[str], list[str], list[str]]:
    """The text with `%` for each name, its operands, the `a` of each `%a = …`, and its labels."""
    operands: list[str] = []
    bound: list[str] = []
    labels: list[str] = []

    def take(found: re.Match[str]) -> str:
        name, equals, label = found.groups()
        if name:
            (bound if equals else operands).append(name)
        elif label:
            labels.append(label)
        return "%" if name else found[0]

    return _NAMES.sub(take, text) if "%" in text or "^" in text else text, operands, bound, labels


def _bind(pending: PendingOp, names: list[str], template: OpTemplate) -> None:
    """Make each `a` of `while(%a = %0)` an argument of the regions that declare none."""
    types = (
        template.result_types
        if len(template.result_types) == len(names)
        else [UNKNOWN] * len(names)
    )
    arguments = [
        BlockArgument(name, type_, pending.line) for name, type_ in zip(names, types, strict=True)
    ]
    for entry, *_ in pending.regions:
        entry.arguments = entry.arguments or arguments


def _take_region_arguments(
    pending: PendingOp, text: str, found: list[TokenTree], templates: TemplateCache
) -> str:
    """Give the region the `(%a: type)` lists that come before it, and return the other text."""
    lists: list[list[BlockArgument]] = []
    kept, position, line = [], 0, pending.line
    for before, token in zip([None, *found], found, strict=False):
        # `ins(%a : type)` and its like are operands.
        is_labelled = before and before.end == token.start and before.text.isidentifier()
        if DECLARES.match(token.text) and (not is_labelled or "reduce" in pending.scanner.opcode):
            line += text.count("\n", position, token.start)
            lists.append(read_arguments(token.text, line, templates))
            line += token.text.count("\n")
            kept.append(text[position : token.start])
            position = token.end
    # A reducer pairs each accumulator with its element, and the block has the accumulators first.
    columns = zip(*lists, strict=False)
    entry = pending.regions[0][0]
    entry.arguments = entry.arguments or [argument for column in columns for argument in column]
    return "".join([*kept, text[position:]])


def _add_implied_terminators(pending: PendingOp, line: int) -> None:
    if terminator := opcodes.IMPLIED_TERMINATORS.get(pending.scanner.opcode):
        for *_, block in pending.regions:
            if not block.statements or block.statements[-1].template.opcode != terminator:
                template = OpTemplate(terminator, UNKNOWN_KIND)
                block.statements.append(Statement(template, (), (), line, line, None))


def _function(
    pending: PendingOp, text: str, found: list[TokenTree], templates: TemplateCache
) -> OpTemplate:
    """Read `public @name(arguments) -> results attributes {…}`."""
    words = [token.text for token in found]
    written = {"sym_visibility": f'"{words[0]}"'} if words and words[0] in _VISIBILITIES else {}
    named = next((index for index, word in enumerate(words) if word.startswith("@")), len(words))
    if named + 1 >= len(words) or not words[named + 1].startswith("("):
        return OpTemplate(
            pending.scanner.opcode, UNKNOWN_KIND, error="it has no name and arguments"
        )
    name, arguments, *rest = words[named:]
    written["sym_name"] = name[1:] if name.startswith('@"') else f'"{symbol(name)}"'
    if pending.regions:
        entry = pending.regions[0][0]
        line = pending.line + text.count("\n", 0, found[named + 1].start)
        entry.arguments = entry.arguments or read_arguments(arguments, line, templates)
    if rest[:1] == ["->"] and rest[1:] and rest[1].startswith("(") and "{" in rest[1]:
        dictionaries = (_first_dictionary([i.text for i in tokenize(r)]) for r in elements(rest[1]))
        written["res_attrs"] = f"[{', '.join(each or '{}' for each in dictionaries)}]"
    written |= templates.dictionary(_first_dictionary(rest)).written
    listed = [] if rest[:1] != ["->"] or not rest[1:] else [rest[1]]
    listed = elements(listed[0]) if listed and listed[0].startswith("(") else listed
    returned = [
        templates.type(token.text) for each in listed for token in islice(tokenize(each), 1)
    ]
    return OpTemplate(pending.scanner.opcode, UNKNOWN_KIND, Attributes.of(written), returned)


def _in_island(inner: Statement, results: list[str], controls: str) -> Statement:
    """Expand `tf_executor.island wraps`: an island that yields its one op's results."""
    types = [*inner.template.result_types, CONTROL][: len(results)]
    yielded = OpTemplate("tf_executor.yield", UNKNOWN_KIND)
    end = Statement(yielded, (), inner.results, inner.last_line, inner.last_line, None)
    return replace(
        inner,
        template=OpTemplate(opcodes.ISLAND, "call", result_types=types, error=inner.template.error),
        results=results,
        operands=re.findall(USE, controls),
        regions=[[ParsedBlock(inner.line, statements=[inner, end])]],
    )
