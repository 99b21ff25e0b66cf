"""The names of instances, as commands print them and options take them."""

from __future__ import annotations

import difflib
import re
from collections import Counter
from functools import cached_property
from itertools import islice

from inspector.errors import OptionError
from inspector.graph.instances import Instances
from inspector.graph.ir import Function, Value
from inspector.graph.order import nested_ops

_SIGILS = {"mlir": "%"}
_MOST_COMPARED = 40_000
_MOST_SUGGESTED = 3
_NUMBERED = re.compile(r"(.+)~([1-9][0-9]{0,8})", re.DOTALL)
_KEY = re.compile(r"\['(\w+)'\]")
"""JAX's `params['head']['kernel']` is easier to read and to type as `params.head.kernel`."""


class Names:
    """Names the instances of one graph, and finds them by name."""

    def __init__(self, graph: Instances) -> None:
        self._graph = graph
        self._sigil = _SIGILS.get(graph.module.format, "")
        self._model_names: dict[int, str] = {}

    def plain(self, value: int) -> str:
        """`FUNCTION/NAME`."""
        function = self._graph.frame_of[self._graph.producer[value]].function
        return f"{function.name}/{self._graph.written(value)[0].name}"

    def of_node(self, node: int) -> str | None:
        """The plain name of a node's first result, if it has one."""
        results = self._graph.ops[node].results
        return f"{self._graph.frame_of[node].function.name}/{results[0].name}" if results else None

    def of_result(self, node: int, result: Value) -> str:
        """`FUNCTION/NAME`, and `@LINE` if another value of the function has that name."""
        name = f"{self._graph.frame_of[node].function.name}/{result.name}"
        return f"{name}@{self._graph.ops[node].line}" if result in self._shadowed else name

    def local(self, value: int) -> str:
        """A name that tells the value from all others but its own other instances."""
        result, path = self._graph.written(value)
        return self.of_result(self._graph.producer[value], result) + _format_leaf(path)

    def full(self, value: int) -> str:
        """The local name after the calls that lead to it: `main/4>relu/2`."""
        return ">".join([*self.calls(self._graph.producer[value]), self.local(value)])

    def brief(self, value: int) -> str:
        """The full name without the outer calls that all instances of the value share."""
        return ">".join([*self.inner_calls(self._graph.producer[value]), self.local(value)])

    def inner_calls(self, node: int) -> list[str]:
        """The calls around a node, without the outer ones that all its op's instances share."""
        graph = self._graph
        frames = (graph.frame_of[each] for each in (*graph.callers(node), node))
        repeated = [f for f in frames if not f.function.is_region and self._uses[f.function] > 1]
        return self.calls(node)[-len(repeated) :] if repeated else []

    @cached_property
    def _uses(self) -> Counter[Function]:
        return Counter(frame.function for frame in self._graph.frames)

    def unique(self, value: int) -> str:
        """A name that `find` takes back to this very value.

        It is the full one, with `~2` for the second to have that: a loop's condition and its
        body declare their arguments on one line.
        """
        graph, name = self._graph, self.full(value)
        is_in_entry = graph.frame_of[graph.producer[value]] is graph.entry
        if is_in_entry and graph.written(value)[0] not in self._shadowed:
            return name  # This saves indexing every name of a large graph.
        place = self._bearers(name).index(value)
        return f"{name}~{place + 1}" if place else name

    def calls(self, node: int) -> list[str]:
        """The calls around a node, outermost first. A region is part of its function."""
        graph = self._graph
        callers = graph.callers(node)
        return [
            self.of_result(caller, graph.ops[caller].results[0])
            for caller, inner in zip(callers, [*callers, node][1:], strict=True)
            if not graph.frame_of[inner].function.is_region and graph.ops[caller].results
        ]

    def short(self, value: int) -> str:
        """What a sentence calls the value: an input's name in the model, or else the file's."""
        result, path = self._graph.written(value)
        return (self.model_name(value) or self._sigil + result.name) + _format_leaf(path)

    def distinct(self, value: int) -> str:
        """The short name, with its function where each function numbers its values afresh."""
        function = self._graph.frame_of[self._graph.producer[value]].function
        is_elsewhere = self._sigil and function.name != self._graph.module.entry.name
        return f"{function.name}/{self.short(value)}" if is_elsewhere else self.short(value)

    def short_of_node(self, node: int) -> str:
        op, outputs = self._graph.ops[node], self._graph.outputs[node]
        if op.name or not op.results:
            return op.name or op.opcode
        return (outputs and self.model_name(outputs[0])) or self._sigil + op.results[0].name

    def model_name(self, value: int) -> str:
        """What the model's author called an input of the entry function, if the file says."""
        if value in self._model_names:
            return self._model_names[value]
        node = self._graph.producer[value]
        op = self._graph.ops[node]
        if op.kind != "parameter" or self._graph.frame_of[node].caller is not None:
            return ""
        # TensorFlow and PyTorch give every argument one name, and JAX may give an op's path.
        name = op.origin_name
        is_generic = name in ("XLA_Args", "xla__device_data") or name.startswith(("jit(", "pjit("))
        return self._model_names.setdefault(value, "" if is_generic else dotted_keys(name))

    @cached_property
    def input_counts(self) -> Counter[str]:
        """How many of the entry function's inputs have each short name."""
        return Counter(map(self.short, self._graph.entry.parameters))

    def find(self, text: str) -> int:
        """The value that a user means: by any name above, or by one without its function."""
        for spelling in (text, text.replace("%", "").replace(">@", ">").removeprefix("@")):
            for name in (spelling, f"{self._graph.module.entry.name}/{spelling}"):
                if (value := self._lookup(name)) is not None:
                    return value
            elsewhere = [name for name in self._index if name.endswith(f"/{spelling}")]
            if len(elsewhere) == 1:
                return self._index[elsewhere[0]][0]
            if elsewhere:
                raise OptionError(
                    f"`{text}` could be {' or '.join(elsewhere[:4])}. Give the full name."
                )
        close = self._like(text)
        hint = f" Did you mean {' or '.join(close)}?" if close else ""
        raise OptionError(f"the graph has no value named `{text}`.{hint}")

    def _like(self, text: str) -> list[str]:
        """Names close to one that is wrong. A function's name would make all of its own close."""
        function, _, wanted = text.replace("%", "").rpartition("/")
        function = function or self._graph.module.entry.name
        known: dict[str, str] = {}
        for name in islice(self._index, _MOST_COMPARED):
            own_function, _, own = name.rpartition("/")
            if "@" not in own and (own not in known or own_function == function):
                known[own] = name
        begun = [own for own in known if own.startswith(wanted)][:_MOST_SUGGESTED]
        close = begun or difflib.get_close_matches(wanted, known, _MOST_SUGGESTED)
        return [known[own] for own in close]

    def _lookup(self, name: str) -> int | None:
        if found := self._bearers(name):
            return found[0]
        numbered = _NUMBERED.fullmatch(name)
        return (
            next(iter(self._bearers(numbered[1])[int(numbered[2]) - 1 :]), None)
            if numbered
            else None
        )

    def _bearers(self, name: str) -> list[int]:
        """The values that go by a name. A function's own may hold a `>`, as `<lambda>` does."""
        if name in self._index:
            return self._index[name]
        producer = self._graph.producer
        for arrow in re.finditer(">", name):
            calls, instances = name[: arrow.start()], self._index.get(name[arrow.end() :], ())
            paths = {v: ">".join(["", *self.calls(producer[v])]) for v in instances}
            if found := [v for v, path in paths.items() if path.endswith(f">{calls}")]:
                return found
        return []

    @cached_property
    def _index(self) -> dict[str, list[int]]:
        graph = self._graph
        index: dict[str, list[int]] = {}
        for node, op in enumerate(graph.ops):
            for result, values in graph.results_of(node):
                if not values:
                    continue
                name = self.of_result(node, result)
                spellings = {name, f"{name.rsplit('@', 1)[0]}@{op.line}", name.removesuffix("#0")}
                for spelling in spellings:
                    index.setdefault(spelling, []).append(values[0])
                for value in values:
                    if (local := self.local(value)) != name:
                        index.setdefault(local, []).append(value)
        for value in graph.entry.parameters:
            index.setdefault(self.short(value), [value])
        for value in range(len(graph.types)):
            index.setdefault(self.plain(value), [value])
            if name := graph.op_of(value).name:
                function = graph.frame_of[graph.producer[value]].function
                index.setdefault(f"{function.name}/{name}", [value])
        for key, value in zip(graph.module.output_keys, graph.entry.results, strict=False):
            index.setdefault(key, [value])
        return index

    @cached_property
    def _shadowed(self) -> set[Value]:
        """Values that share their name. The first outside any region keeps it as it is."""
        shadowed: set[Value] = set()
        for function in self._graph.module.functions:
            values = [value for op in nested_ops(function) for value in op.results]
            counts = Counter(value.name for value in values)
            if len(counts) < len(values):
                outer = {v.name: v for op in reversed(function.ops) for v in op.results}
                shared = (value for value in values if counts[value.name] > 1)
                shadowed.update(value for value in shared if outer.get(value.name) is not value)
        return shadowed


def dotted_keys(name: str) -> str:
    return _KEY.sub(lambda key: f".{key[1]}", name)


def _format_leaf(path: tuple[int, ...]) -> str:
    return "{" + ",".join(map(str, path)) + "}" if path else ""
