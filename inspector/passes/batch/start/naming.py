"""What the names of inputs and of their axes suggest."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import lru_cache

from inspector.graph.dims import Dim, Symbolic
from inspector.graph.types import Leaf, Shape, holds_floats
from inspector.passes.batch.start.uses import ApparentRole

_WEIGHT_WORDS = re.compile(
    r"\b(params?|parameters?|weights?|kernel|filters?|bias|scale|gamma|beta|table|variables"
    r"|running|moving|stats|opt|mu|nu|rng|seed|buffers?|cos|sin|freqs?|inv freq"
    r"|(cls|class|mask|distillation) token|pos(itions?|itional)? (emb\w*|encodings?)|pe)\b"
)
_WEIGHT_LETTERS = re.compile(r"\b(w[a-z]?|b)\b")
_DATA_WORDS = re.compile(
    r"\b(xs?|inputs?|images?|imgs?|pixels?|tokens|ids|text|audio|frames|features|batch|data"
    r"|labels|targets|obs|query|queries|logits|hidden|lengths|lens)\b"
)
_CACHE_WORDS = re.compile(r"\b(past|cached?|caches|kv|present)\b")
_DIGITS = re.compile(r"\d+")
_NUMBERED = re.compile(r"(p|param|parameter|arg)[\d._]*\d", re.IGNORECASE)
_ATTRIBUTE_PATH = re.compile(r"onnx::\w+_\d+|[A-Za-z_]\w*(\.\d+)*\.[A-Za-z_][\w.]*")
_BATCH_SYMBOL = re.compile(r"batch|^bs$|^bsz$", re.IGNORECASE)
_BATCH_LETTER = re.compile(r"[bn]", re.IGNORECASE)
_LENGTH_SYMBOL = re.compile(r"seq|len|time|frames|steps|tokens|height|width|^[hlstw]$", re.I)


def _words(name: str) -> str:
    return re.sub(r"[\W\d_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).lower()


def is_cache(name: str, type_: Leaf) -> bool:
    """Whether an input holds the keys or the values of earlier steps."""
    is_named = _CACHE_WORDS.search(words := _words(name)) and not _WEIGHT_WORDS.search(words)
    return bool(is_named) and len(type_.shape or ()) > 2


def is_half(name: str) -> bool:
    """Whether a cache is named as holding only the keys, or only the values."""
    return bool(re.search(r"\b(keys?|values?|k|v)\b", _words(name).replace("key values", "")))


def role_of(name: str, type_: Leaf, holds_weights: bool) -> ApparentRole:
    """In a model that `holds_weights`, an input is one only if its name clearly says so."""
    return _role_of(_DIGITS.sub("0", name), type_, holds_weights)


@lru_cache(maxsize=1024)  # The layers of a model have the same names but for their numbers.
def _role_of(name: str, type_: Leaf, holds_weights: bool) -> ApparentRole:
    if _NUMBERED.fullmatch(name) or is_cache(name, type_):
        return ApparentRole.UNCLEAR
    words, is_data = _words(name), _DATA_WORDS.search(_words(name.partition(".")[0]))
    is_random_key = "key" in words.split() and not holds_floats(type_) and "mask" not in words
    if _WEIGHT_WORDS.search(words) or is_random_key:
        return ApparentRole.WEIGHT
    # PyTorch names a buffer by its path in the model, such as `embeddings.position_ids`.
    if holds_weights and _ATTRIBUTE_PATH.fullmatch(name) and not is_data:
        return ApparentRole.WEIGHT
    if _WEIGHT_LETTERS.search(words) and not (holds_weights and "b" in words.split()):
        return ApparentRole.WEIGHT
    return ApparentRole.DATA if _DATA_WORDS.search(words) else ApparentRole.UNCLEAR


def is_length(size: Dim) -> bool:
    """Whether an open axis is named as a sequence's length or an image's side."""
    name = str(size).rpartition("_dim")[2] if isinstance(size, Symbolic) else ""
    return bool(_LENGTH_SYMBOL.search(name))


def named_batch_axes(shapes: Mapping[int, Shape]) -> dict[int, int]:
    """By input, the axis that is named as the batch. The `N` of `[1, N, 3]` counts points."""
    open_sizes = [(s, size) for s in shapes.values() for size in s if isinstance(size, Symbolic)]
    named = {size for _, size in open_sizes if _BATCH_SYMBOL.search(str(size))} or {
        size for shape, size in open_sizes if _BATCH_LETTER.fullmatch(str(size)) and shape[0] != 1
    }
    axes = {v: [a for a, size in enumerate(s) if size in named] for v, s in shapes.items()}
    return {value: found[0] for value, found in axes.items() if found}
