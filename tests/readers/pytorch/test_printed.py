import pytest

import inspector
from inspector.errors import ReadError
from inspector.readers.load import load, load_text
from tests.support.fx import batch, errors, printed
from tests.support.reading import SAMPLES, ops_by_name, problems_in

CENTRED = printed(
    "p_weight: f32[4], x: f32[s7, 4], p_mask: f32[s7, 4]",
    "# File: model.py:12 in forward, code: h = x - x.mean(0)",
    "mean: f32[4] = aten.mean.dim(x, [0])",
    "sub: f32[s7, 4] = aten.sub.Tensor(x, mean);  x = mean = None",
    "return (sub,)",
)
AOT_GRAPH = """\
TRACED GRAPH
 ===== Forward graph 0 =====
 /lib/torch/fx/_lazy_graph_module.py class <lambda>(torch.nn.Module):
    def forward(self, arg0_1: "Sym(s7)", arg1_1: "f32[s7, 4][4, 1]cuda:0"):
        native_layer_norm = torch.ops.aten.native_layer_norm.default(arg1_1, [4], None, None, 1e-05)
        getitem: "f32[s7, 4][4, 1]cuda:0" = native_layer_norm[0];  native_layer_norm = None
        mul: "Sym(2*s7)" = arg0_1 * 2
        view: "f32[2*s7, 2][2, 1]cuda:0" = torch.ops.aten.view.default(getitem, [mul, -1])
        div: "f32[2*s7, 2][2, 1]cuda:0" = torch.ops.aten.div.Tensor(view, arg0_1)
        return (div,)
"""
DYNAMO_GRAPH = printed("L_x_: f32[3, 4]", "y: f32[3, 4] = L_x_.softmax(0)", "return (y,)")


def logged(text, compilation="0/0", tag="aot_graphs"):
    prefix = f"I0102 03:04:05.678000 42 torch/_functorch/graph.py:411] [{compilation}] [__{tag}] "
    return "".join(f"{prefix}{line}\n" for line in text.splitlines())


def input_names(text):
    return [op.results[0].name for op in load_text(text).modules[0].entry.parameters]


def test_a_finding_has_its_line_and_its_source():
    (finding,) = batch(CENTRED).findings
    assert (finding.at, finding.line, finding.source) == ("main/mean", 4, "model.py:12")


def test_one_batch_may_have_a_symbol_for_each_input():
    text = printed(
        "ids: i64[s72, 8], mask: b8[s43, 8]",
        "size: Sym(s72) = aten.sym_size.int(ids, 0)",
        "rows: i64[s72] = aten.arange(size)",
        "own: b8[s72, 8] = aten.index.Tensor(mask, [rows])",
        "mul: i64[s72, 8] = aten.mul.Tensor(ids, own)",
        "return (mul,)",
    )
    found = inspector.check(text, "batch").to_json()
    assert (found["verdict"], found["inputs"]) == ("accepted", [0, 0])


def test_a_mask_that_is_indexed_by_rows_and_positions_in_a_batch_of_one():
    text = printed(
        "mask: b8[1, 7]",
        "rows: i64[1] = aten.arange(1)",
        "column: i64[1, 1] = aten.unsqueeze(rows, 1)",
        "positions: i64[7] = aten.arange(7)",
        "row: i64[1, 7] = aten.unsqueeze(positions, 0)",
        "own: b8[1, 7] = aten.index.Tensor(mask, [column, row])",
        "return (own,)",
    )
    assert batch(text).verdict == "accepted"


def test_group_norm_is_told_the_batch_size():
    text = printed(
        "x: f32[s7, 4, 6]",
        "size: Sym(s7) = aten.sym_size.int(x, 0)",
        "norm = aten.native_group_norm(x, None, None, size, 4, 6, 2, 1e-05)",
        "getitem: f32[s7, 4, 6] = norm[0]",
        "return (getitem,)",
    )
    assert batch(text).verdict == "accepted"


def test_without_a_signature_only_the_leading_inputs_can_be_weights():
    assert input_names(CENTRED) == ["x", "p_mask"]


@pytest.mark.parametrize(
    "signature",
    [
        "Graph signature:\n# inputs\nw: BUFFER target='w' persistent=True\nb_x: USER_INPUT\n"
        "# outputs\nnew: BUFFER_MUTATION target='w'\nb_x: USER_OUTPUT\n",
        "Graph signature: ExportGraphSignature(input_specs=["
        "InputSpec(kind=<InputKind.BUFFER: 3>, arg=TensorArgument(name='w'), target='w'), "
        "InputSpec(kind=<InputKind.USER_INPUT: 1>, arg=TensorArgument(name='b_x'), target=None)], "
        "output_specs=[OutputSpec(kind=<OutputKind.BUFFER_MUTATION: 3>, "
        "arg=TensorArgument(name='new'), target='w'), OutputSpec(kind=<OutputKind.USER_OUTPUT: 1>, "
        "arg=TensorArgument(name='b_x'), target=None)])\n",
    ],
)
def test_a_signature_says_what_the_caller_passes_and_gets(signature):
    lines = ("new: f32[4] = aten.mean.dim(b_x, [0])", "return (new, b_x)")
    text = f"ExportedProgram:\n{printed('w: f32[4], b_x: f32[3, 4]', *lines)}{signature}"
    assert input_names(text) == ["b_x"]
    assert batch(text).to_json()["outputs"] == [0]


def test_a_log_with_strides_and_a_size_as_an_input():
    assert errors(inspector.check(logged(AOT_GRAPH))) == ["main/div"]


def test_a_log_of_several_compilations_and_of_dynamo():
    second = logged(AOT_GRAPH.replace("graph 0", "graph 1"), "0/0_1")
    file = load_text(logged(DYNAMO_GRAPH, tag="graph_code") + logged(AOT_GRAPH) + second)
    assert [(m.name, m.problems) for m in file.modules] == [
        ("Forward graph 0", []),
        ("Forward graph 1", []),
    ]
    assert "Skipped the graphs from Dynamo." in file.notes


def test_a_graph_from_dynamo_alone_says_what_to_log():
    with pytest.raises(ReadError, match="TORCH_LOGS=aot_graphs"):
        load_text(DYNAMO_GRAPH)


def test_a_header_with_an_input_on_each_line():
    header = '\n        self,\n        x: "f32[3, 4]",  # PlainAOTInput(idx=0)\n    ):'
    text = printed("", "y: f32[3, 4] = aten.relu(x)", "return y").replace("self, ):", header)
    assert (input_names(text), problems_in(text)) == (["x"], [])


def test_a_module_that_holds_its_weights():
    text = printed(
        "*inputs",
        "x: f32[3, 4]; ",
        "x, = fx_pytree.tree_flatten_spec(([inputs], {}), self._in_spec)",
        "w: f32[2, 4] = self.head.weight",
        "_guards_fn = self._guards_fn(x);  _guards_fn = None",
        "y: f32[3, 2] = aten.linear(x, w)",
        "return pytree.tree_unflatten((y,), self._out_spec)",
    )
    assert (input_names(text), batch(text).verdict) == (["x"], "accepted")


def test_bodies_are_nested_classes():
    module = load(SAMPLES / "control_flow.fx").modules[0]
    kinds = [op.kind for op in module.entry.ops if op.bodies]
    assert kinds == ["call", "call", "while", "while", "map_slices"]
    assert module.opcodes["aten.linear"] == 2


@pytest.mark.parametrize(
    ("call", "verdict"), [("aten.relu", "accepted"), ("my.kernel", "undecided")]
)
def test_a_value_whose_type_was_not_printed(call, verdict):
    text = printed("x: f32[3, 4]", f"h = {call}(x)", "y: f32[3, 4] = aten.neg(h)", "return y")
    assert (problems_in(text), batch(text).verdict) == ([], verdict)


def test_pieces_that_nothing_uses_still_count():
    lines = ("split = aten.split.Tensor(x, 2)", "first: f32[2, 4] = split[0]", "return first")
    text = printed("x: f32[3, 4]", *lines)
    assert str(ops_by_name(load_text(text))["first"].results[1].type) == "float32[1,4]"
    assert errors(batch(text)) == ["main/first"]


@pytest.mark.parametrize(
    ("old", "new", "problems", "verdict"),
    [
        ("        return (sub,)\n", "", [("file-cut-short", 5)], "undecided"),
        ("# File", "loss at 3: 0.5 # File", [("unreadable-line", 3)], "rejected"),
        ("Tensor(x, mean)", "Tensor(x, typo)", [("undefined-value", 5)], "rejected"),
    ],
)
def test_damage_is_a_finding_at_its_line(old, new, problems, verdict):
    text = CENTRED.replace(old, new)
    assert (problems_in(text), batch(text).verdict) == (problems, verdict)


def test_a_body_that_is_missing_leaves_the_pass_undecided():
    call = "cond = higher_order.cond(True, body, body, (x,))"
    text = printed("x: f32[3]", "body = self.body", call, "y: f32[3] = cond[0]", "return y")
    assert (problems_in(text), batch(text).verdict) == ([("undefined-function", 2)], "undecided")


def test_an_edited_type_is_a_mismatch():
    text = CENTRED.replace('mean: "f32[4]"', 'mean: "f32[1, 4]"')
    assert ("shape-mismatch", 4) in [(f.code, f.line) for f in batch(text).findings]


def test_calls_that_differ_only_in_names_read_their_own_values():
    ops = ops_by_name(
        load_text(
            printed(
                "x: f32[3, 4], y: f32[3, 4]",
                "a: f32[3, 4] = aten.sub.Tensor(x, x)",
                "b: f32[3, 4] = aten.sub.Tensor(y, a)",
                "c: f32[3, 4] = aten.rsub.Scalar(b, 1)",
                "d: f32[3, 4] = aten.rsub.Scalar(c, 1.0)",
                "return (d,)",
            )
        )
    )
    assert ops["a"].attributes is ops["b"].attributes
    assert [value.name for value in ops["b"].operands] == ["y", "a"]
    assert [value.name for value in ops["d"].operands] == ["d.other", "c"]
    assert [ops[f"{name}.other"].attributes["literal"].text for name in "cd"] == ["1", "1.0"]
