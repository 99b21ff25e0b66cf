"""Changes a graph's structure through its text, in ways that mostly leave its syntax whole.

Damage to single bytes seldom gets past a reader. These changes reach the ops and the passes.
"""

import re

_DEFINED = re.compile(r"^\s*(?:ROOT |[a-z0-9]+\[[^\]\n]*\] )?(%?[\w.\-]+)(?= = |:)", re.MULTILINE)
_DEFINED_IN_PROTO = re.compile(r'^\s*name: "([\w.\-]+)"', re.MULTILINE)
_WORD = re.compile(r"%?[\w.\-]+")
_OPCODE = re.compile(r"(?<== )\"?[A-Za-z][\w.]+\"?(?=[ (])|(?<=[\]})] )[a-z][a-z\-]+(?=\()")
_NUMBER = re.compile(r"(?:(?<=[\[{(<, =:])|(?<=\dx))-?\d{1,9}(?=[\]})>, :x\n])")
_LIST = re.compile(r"(?<=[\[{(])[^\[\]{}()\n]*(?=[\]})])")
_MLIR_SIZES = re.compile(r"(?<=tensor<)(?:[\d?]+x)*")
_SIZES = re.compile(r"(?<=\d\[)[\w, ]*(?=\])|(?<=Tensor\(\()[\w, ]*(?=\))|(?<=float\[)[\w,]*")
_ELEMENT_TYPE = re.compile(r"(?<![a-wyz_])(?:[fisu](?:1|16|32|64)|pred|float32|int64)\b")
_NOT_STRUCTURE = re.compile(r"loc\(.*|metadata=\{.*|^\s*(?:#|//|\d).*", re.MULTILINE)


def mutated(text, random):
    """The text, after one to three changes."""
    for _ in range(random.choice([1, 1, 2, 3])):
        text = random.choice(_MUTATIONS)(text, random)
    return text


def _replace(pattern, text, random, change, keep=lambda found: True):
    """Change one match. At times, change all that are spelt like it, so that they still agree."""
    structure = _NOT_STRUCTURE.sub(lambda found: " " * len(found[0]), text)
    matches = list(filter(keep, pattern.finditer(structure)))
    if not matches:
        return text
    chosen = random.choice(matches)
    new = change(chosen[0])
    if random.random() < 0.3:
        return pattern.sub(lambda found: new if found[0] == chosen[0] else found[0], text)
    return text[: chosen.start()] + new + text[chosen.end() :]


def changed_items(items, random):
    at = random.randrange(len(items) + 1)
    added = random.choice(items or ["1"])
    shuffled = random.sample(items, len(items))
    return random.choice([[], items[:at] + items[at + 1 :], [*items, added], shuffled])


def _operand(text, random):
    names = _DEFINED_IN_PROTO.findall(text) or _DEFINED.findall(text)
    return _replace(_WORD, text, random, lambda _: random.choice(names), lambda m: m[0] in names)


def changed_number(number, random):
    return random.choice([0, 1, -1, 7, number - 1, number + 1, number * 2, 1 << 40])


def _number(text, random):
    """A size, a dimension number, a stride or a device's id."""
    return _replace(_NUMBER, text, random, lambda old: str(changed_number(int(old), random)))


def _list(text, random):
    """Operands, dimension numbers or replica groups."""

    def change(old):
        return ",".join(changed_items(old.split(",") if old else [], random))

    return _replace(_LIST, text, random, change)


def _rank(text, random):
    def change_mlir(old):
        sizes = changed_items(old.split("x")[:-1], random)
        sizes = random.choice([sizes, sizes, ["*"], ["?", *old.split("x")[1:-1]]])
        return "".join(f"{size}x" for size in sizes)

    def change(old):
        return ",".join(changed_items(old.split(",") if old else [], random))

    if "tensor<" in text:
        return _replace(_MLIR_SIZES, text, random, change_mlir)
    return _replace(_SIZES, text, random, change)


def _swap(pattern):
    def mutation(text, random):
        return _replace(pattern, text, random, lambda _: random.choice(pattern.findall(text)))

    return mutation


def _line(text, random):
    """Drop, repeat or move an op."""
    lines = text.split("\n")
    at = random.randrange(len(lines))
    line = lines.pop(at)
    for place in random.choice([[], [at, at], [random.randrange(len(lines) + 1)]]):
        lines.insert(place, line)
    return "\n".join(lines)


_MUTATIONS = (*[_operand, _number, _list, _rank] * 2, _swap(_OPCODE), _swap(_ELEMENT_TYPE), _line)
