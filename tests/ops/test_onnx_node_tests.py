"""Inference, folding and verification, against what ONNX's backend node tests record."""

import random

import numpy as np
import onnx

from inspector.graph.types import shapes_clash, tensor
from inspector.ops.folding import ConstantFolder
from inspector.ops.rulebook import RuleBook
from tests.support.onnx_models import document
from tools.verify_onnx_nodes.programs import node_tests


def disagreements(graph, value, expected):
    inferred = graph.types[value]
    if shapes_clash(inferred, tensor("?", expected.shape)):
        yield f"{inferred}, not {expected.shape}"
    is_common = expected.dtype.kind in "biuf" and expected.dtype.isbuiltin == 1
    if is_common and inferred.dtype not in ("?", expected.dtype.name):
        yield f"{inferred}, not {expected.dtype}"
    elements = ConstantFolder(graph).value(value).elements or ()
    if expected.dtype.kind in "biu" and any(
        element not in (None, real) for element, real in zip(elements, expected.flat, strict=False)
    ):
        yield f"{elements}, not {expected.ravel()}"


def test_types_and_folded_integers_agree_with_the_recorded_outputs():
    wrong, exact, count = [], 0, 0
    for name, model, _, outputs in node_tests():
        if "_to_BFLOAT16" in name and getattr(outputs[0], "dtype", None) == "uint16":
            continue  # Older releases of ONNX record a bfloat16 as its bits.
        graph = document(model).graph
        problems = [*graph.problems, *RuleBook(graph).problems()]
        wrong += (f"{name}: {problem.message}" for problem in problems)
        for value, expected in zip(graph.entry.results, outputs, strict=True):
            if isinstance(expected, np.ndarray | np.generic):
                wrong += (f"{name}: {how}" for how in disagreements(graph, value, expected))
                exact += graph.types[value].shape == expected.shape
                count += 1
    assert wrong == []
    assert exact > 0.95 * count > 1000


def damage(model, rng):
    """Change one node's inputs or attributes, or one input's shape or contents."""
    graph, node = model.graph, rng.choice(model.graph.node)
    match rng.randrange(7):
        case 0 if node.input:
            del node.input[rng.randrange(len(node.input))]
        case 1 if node.input:
            node.input.append(rng.choice([*node.input, ""]))
        case 2 if node.attribute:
            name = node.attribute.pop(rng.randrange(len(node.attribute))).name
            value = rng.choice([None, -9, -1, 0, 7, "", 0.5, [0], [3, 3, -1], [1.5]])
            node.attribute.extend(
                [] if value is None else [onnx.helper.make_attribute(name, value)]
            )
        case 3 if graph.input:
            del graph.initializer[:]
            sizes = rng.choice(graph.input).type.tensor_type.shape.dim
            del sizes[rng.randrange(len(sizes) + 1) :]
            for _ in range(rng.randrange(3)):
                sizes.add(**rng.choice([{}, {"dim_param": "n"}, {"dim_value": rng.randrange(4)}]))
        case 4 if graph.initializer:
            stored = rng.choice(graph.initializer)
            numbers = np.array(rng.choices([-9, -1, 0, 1, 2, 7], k=rng.randrange(5)))
            array = numbers.astype(rng.choice([np.int64, np.float32]))
            stored.CopyFrom(onnx.numpy_helper.from_array(array, stored.name))
        case 5:
            node.output.append("extra")
        case _:
            node.op_type = rng.choice(rng.choice(node_tests()).model.graph.node).op_type


def test_a_damaged_node_is_a_finding_or_undecided_and_never_a_crash(rounds=1500, seed=0):
    rng, rejected = random.Random(seed), 0
    small = [test.model for test in node_tests() if len(test.model.graph.node) < 4]
    for _ in range(rounds):
        model = onnx.ModelProto()
        model.CopyFrom(rng.choice(small))
        if rng.random() < 0.5:
            del model.graph.initializer[:1]
        damage(model, rng)
        opened = document(model)
        verdicts = [opened.run(name, {}).verdict for name in ("restore", "batch", "fusion")]
        rejected += verdicts[0] == "rejected"
    assert rejected > rounds / 5
