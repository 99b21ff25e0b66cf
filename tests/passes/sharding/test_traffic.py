"""The ledger: what is left of the collectives after XLA's GPU pipeline, and how it is shown."""

import pytest

from inspector.errors import OptionError
from inspector.model.document import Document
from inspector.passes.exhibits import Table
from tests.support.sharded import DOT, codes, hlo, shardy

LOWERED = """HloModule step, num_partitions=4
ENTRY main {
  x = f32[64,8] parameter(0), sharding={devices=[4,1]<=[4]}
  ROOT y = f32[64,8] copy(x), sharding={replicated},
    metadata={op_name="jit(step)/mlp/copy" source_file="/src/model.py" source_line=7}
}"""
COMPILED = """HloModule step, is_scheduled=true, num_partitions=4
ENTRY main_spmd {
  x = f32[16,8] parameter(0)
  all = f32[64,8] all-gather(x), dimensions={0}, channel_id=1, replica_groups={{0,1,2,3}},
    use_global_device_ids=true
  ROOT y = f32[64,8] negate(all),
    metadata={op_name="jit(step)/mlp/neg" source_file="/src/model.py" source_line=7}
}"""
ONE_GATHER = {"count": 1, "bytes": 1536}


def by_kind(result):
    return result.extra_json()["traffic"]["by_kind"]


def sliced_product(**options):
    return shardy(
        '%a: t<32x16> s[{}, {"m"}], %b: t<16x8> s[{"m"}, {}]',
        f"%0 = {DOT.format('%a', '%b', '32x16', '16x8', '32x8')}\nreturn %0 : t<32x8>",
        't<32x8> s[{"m"}, {}]',
        **options,
    )


def test_a_sum_that_is_only_sliced_becomes_a_reduce_scatter():
    result = sliced_product()
    assert by_kind(result) == {"reduce-scatter": {"count": 1, "bytes": 768}}
    assert [reshard["collective"] for reshard in result.extra_json()["reshards"]] == ["all-reduce"]
    assert [label.text for label in result.edge_labels()] == ["reduce-scatter · 768 B"]
    assert result.communication() == 768


def test_a_value_that_two_ops_gather_is_gathered_once_and_dead_code_not_at_all():
    result = hlo(
        """x = f32[64,8] parameter(0), sharding={devices=[4,1]<=[4]}
        w = f32[64,8] parameter(1), sharding={devices=[4,1]<=[4]}
        a = f32[64,8] negate(x), sharding={replicated}
        b = f32[64,8] abs(x), sharding={replicated}
        dead = f32[64,8] abs(w), sharding={replicated}
        ROOT c = f32[64,8] add(a, b), sharding={replicated}""",
        "num_partitions=4",
    )
    assert by_kind(result) == {"all-gather": ONE_GATHER}


def test_a_lookup_of_row_numbers_along_a_batching_dimension():
    result = hlo(
        """x = f32[8,8] parameter(0), sharding={devices=[8,1]<=[8]}
        rows = s32[8,1] iota(), iota_dimension=0
        ROOT y = f32[8] gather(x, rows), offset_dims={}, collapsed_slice_dims={1},
          start_index_map={1}, operand_batching_dims={0}, start_indices_batching_dims={0},
          index_vector_dim=1, slice_sizes={1,1}, sharding={devices=[8]<=[8]}"""
    )
    assert (result.verdict, by_kind(result)) == ("accepted", {})


@pytest.mark.parametrize("pass_name", ["sharding", "collectives"])
def test_a_collective_without_a_source_line_takes_its_readers(pass_name):
    result = Document.from_text(COMPILED).run(pass_name)
    traffic = result.extra_json()["traffic"]
    assert traffic["by_source"] == {"model.py:7": ONE_GATHER}
    assert traffic["by_scope"] == {"mlp": ONE_GATHER}
    assert result.scope_badge(range(len(result.graph.ops))) == "receives 1.5 KiB"


def test_collectives_that_xla_has_merged_go_to_the_scope_of_the_first():
    result = Document.from_text(COMPILED.replace("mlp/neg", "layer/(mlp/neg:norm/sum)"))
    traffic = result.run("collectives").extra_json()["traffic"]
    assert traffic["by_scope"] == {"layer/mlp": ONE_GATHER}


def test_a_loop_of_unknown_length_is_counted_once_and_named():
    before = """body {
      s = f32[64,8] parameter(0), sharding={devices=[4,1]<=[4]}
      whole = f32[64,8] negate(s), sharding={replicated}
      ROOT next = f32[64,8] abs(whole), sharding={devices=[4,1]<=[4]}
    }
    test {
      s = f32[64,8] parameter(0)
      ROOT go = pred[] custom-call(), custom_call_target="go"
    }"""
    body = "x = f32[64,8] parameter(0)\nROOT loop = f32[64,8] while(x), condition=test, body=body"
    body += ", sharding={devices=[4,1]<=[4]}"
    result = hlo(body, "num_partitions=4", before)
    assert by_kind(result) == {"all-gather": ONE_GATHER}
    assert "traffic-loop-unknown" in codes(result.findings)


@pytest.fixture
def dump(tmp_path):
    """The first and the last stage of a module, as XLA names them."""
    stages = ("before_optimizations", "sm_9.0_gpu_after_optimizations")
    paths = [tmp_path / f"module_0003.jit_step.{stage}.txt" for stage in stages]
    for path, text in zip(paths, (LOWERED, COMPILED), strict=True):
        path.write_text(text)
    return paths


def test_a_dump_folder_puts_the_actual_traffic_beside_the_prediction(dump):
    result = Document.open(dump[0]).run("sharding")
    table = next(shown for shown in result.overview() if isinstance(shown, Table))
    assert table.rows == [("all-gather", "1.5 KiB", "1.5 KiB", "1", "1")]
    assert [other.rows[0][0] for other in table.regroupings] == ["a", "mlp", "model.py:7"]
    assert all(len(other.rows) == 1 for other in table.regroupings)


def test_a_compiled_module_without_reduce_scatters_may_be_for_cpus(dump):
    dump[1].write_text(
        COMPILED.replace("partitions=4", "partitions=8").replace("3}}", "3},{4,5,6,7}}")
    )
    titles = [shown.title for shown in sliced_product(compiled=str(dump[1])).overview()]
    assert "The compiled module has no reduce-scatter" in titles


def test_a_pin_or_a_broken_last_stage_leaves_the_prediction_alone(dump):
    pinned = Document.open(dump[0]).run("sharding", {"pin": ("y=[a, -]",)})
    assert pinned.extra_json()["actual_traffic"] is None
    dump[1].write_text(COMPILED[:150])
    assert Document.open(dump[0]).run("sharding").extra_json()["actual_traffic"] is None


def test_the_compiled_module_may_be_named_and_must_be_compiled(dump):
    document = Document.from_text(LOWERED)
    result = document.run("sharding", {"compiled": str(dump[1])})
    assert result.extra_json()["actual_traffic"]["bytes"] == 1536
    with pytest.raises(OptionError, match="not a module that XLA has compiled"):
        document.run("sharding", {"compiled": str(dump[0])})
