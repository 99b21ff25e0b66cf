"""Operators on text, and the classical models of `ai.onnx.ml`, which take one sample a row."""

from __future__ import annotations

from inspector.graph.dims import Dim, product, total
from inspector.ops.factors.rule import Mark
from inspector.ops.families.elementwise import Pointwise
from inspector.ops.families.library import Layer
from inspector.ops.flops import per_element
from inspector.ops.values import ANY_DTYPE, AbstractValue
from inspector.readers.onnx.operators import classical, standard
from inspector.readers.op_table import SourceOp

classical.add("Binarizer", "pointwise")


@classical.op("Imputer Scaler")
def per_feature(op: SourceOp) -> Pointwise | Layer:
    """Its attributes have one number for all features, or one for each."""
    dtype = "float32" if op.name == "Scaler" else None
    if all(len(each) < 2 for each in op.attributes.values() if isinstance(each, tuple)):
        return Pointwise(dtype=dtype)
    *rows, features = range(len(op.shape(at_least=1)))
    links = (*op.aligned(rows), *op.aligned([features], mark=Mark.RESIZED))
    return Layer(results=(op.like(),), dtype=dtype, links=links, work=per_element(op.shape()))


@standard.op("StringSplit")
def split_strings(op: SourceOp) -> Layer:
    """Each row is padded to the longest one's number of words."""
    return Layer(results=(op.like([*op.shape(), None]), op.like().with_dtype("int64")))


@standard.op("StringNormalizer")
def drop_words(op: SourceOp) -> Layer:
    return Layer(results=(op.like([*op.shape()[:-1], None]),))


@standard.op("TfIdfVectorizer")
def count_words(op: SourceOp) -> Layer:
    return _per_sample(op, max(op.get("ngram_indexes", ()), default=-1) + 1)


@classical.op("CategoryMapper LabelEncoder")
def relabel(op: SourceOp) -> Pointwise:
    return Pointwise(dtype=ANY_DTYPE)


@classical.op("Normalizer ZipMap")
def by_sample(op: SourceOp) -> Layer:
    return _per_sample(op, op.size(0, -1))


@classical.op("ArrayFeatureExtractor")
def pick_features(op: SourceOp) -> Layer:
    """Classifiers also use it to look each sample's label up in a list, which gives one row."""
    leading, count = op.shape()[:-1], product(op.shape(1))
    links = op.aligned(range(len(leading)))
    if not leading and op.shape(1)[:1] == (count,):
        links = (op.link({1: 0}, {0: 1}),)
    return Layer(results=(op.like([*(leading or (1,)), count]),), links=links)


@classical.op("FeatureVectorizer")
def join_features(op: SourceOp) -> Layer:
    rows = op.shape()[:-1][:1]
    result = AbstractValue("float32", (*(rows or (1,)), total(op.get("inputdimensions", ()))))
    return Layer(results=(result,), links=op.aligned(range(len(rows)), op.present))


@classical.op("CastMap DictVectorizer")
def from_map(op: SourceOp) -> Layer:
    """A map is one sample."""
    return Layer(results=(AbstractValue(ANY_DTYPE, (1, None)),))


@classical.op("OneHotEncoder")
def encode(op: SourceOp) -> Layer:
    count = len(op.get("cats_int64s", ()) or op.require("cats_strings", tuple))
    result = AbstractValue("float32", (*op.shape(), count))
    return Layer(results=(result,), links=op.aligned(range(op.rank())))


@classical.op("LinearRegressor SVMRegressor TreeEnsemble TreeEnsembleRegressor")
def regress(op: SourceOp) -> Layer:
    scores = _per_sample(op, op.get("n_targets", 0) or op.get("targets", 1))
    return scores.replace(dtype=op.input().dtype if op.name == "TreeEnsemble" else None)


@classical.op("LinearClassifier SVMClassifier TreeEnsembleClassifier")
def classify(op: SourceOp) -> Layer:
    rows = op.shape()[:-1] or (1,)
    labels = AbstractValue("string" if op.attributes.get("classlabels_strings") else "int64", rows)
    links = op.aligned(range(op.rank() - 1), outputs=(0, 1))
    return Layer(results=(labels, AbstractValue("float32", (*rows, None))), links=links)


def _per_sample(op: SourceOp, width: Dim) -> Layer:
    result = AbstractValue("float32", (*op.shape()[:-1], width))
    return Layer(results=(result,), links=op.aligned(range(op.rank() - 1)))
