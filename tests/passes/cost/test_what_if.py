"""Changes and fixes are judged by memory and time, beside traffic."""

import pytest

from inspector.diff.difference import compare
from inspector.diff.rows import summaries
from inspector.errors import OptionError
from inspector.files.bundled import EXAMPLES
from inspector.model.document import Document
from inspector.passes.price import Price
from inspector.passes.sharding.explanation import fixes
from tests.support import hlo
from tests.support.costs import H100, example

COLLIDING = EXAMPLES / "sharding" / "accidental_all_gather.mlir"
TRANSPOSED = EXAMPLES / "sharding" / "transposed_spec.mlir"
REPLICATED_EMBEDDING = ('*.down=P("model", "data")', "params.embedding=P()")


def device_with(memory, folder):
    path = folder / f"device_{memory}.toml"
    path.write_text(f"memory_gib={memory / 2**30}\nbandwidth_gb_s=3000\nbf16_tflops=900")
    return str(path)


def remedy(document, **options):
    return document.run("sharding", options).findings[0].remedy


def test_a_difference_says_what_happens_to_the_fit():
    before, after = (example(n).run("cost", H100) for n in ("rematerialised", "saved_activations"))
    *_, memory, time = summaries(compare(before, after))
    assert memory.endswith("so it no longer fits the H100.")
    assert time.startswith("Time on the H100 falls")


def test_a_fix_states_its_whole_price():
    assert "Time on the H100 falls" in Document.open(COLLIDING).run("sharding").findings[0].help


def test_a_graph_of_any_size_gets_a_fix(monkeypatch):
    monkeypatch.setattr(fixes, "_MOST_OPS_RERUN", 1)
    assert remedy(Document.open(COLLIDING)) is not None


def test_more_memory_is_worse_only_if_it_no_longer_fits():
    before = Price(peak=70, seconds=2.0, hardware="H100", capacity=80, is_chosen=True)
    assert not before._replace(peak=80, seconds=1.0).is_worse_than(before)
    assert before._replace(peak=81, seconds=1.0).is_worse_than(before)


def test_less_memory_is_worth_more_time_only_if_it_then_fits():
    before = Price(peak=90, seconds=1.0, hardware="H100", capacity=80, is_chosen=True)
    assert not before._replace(peak=80, seconds=2.0).is_worse_than(before)
    assert before._replace(peak=81, seconds=2.0).is_worse_than(before)


def test_a_fix_that_no_longer_fits_is_not_offered(tmp_path):
    """Replicating `x` removes the all-gather, but `x` is then whole when `z` makes the peak."""
    document = hlo.document(
        """x = f32[16777216] parameter(0), sharding={devices=[4]<=[4]}
        w = f32[8192,8192] parameter(1), sharding={replicated}
        y = f32[16777216] sort(x), dimensions={0}, to_apply=less
        s = f32[] reduce(y, zero), dimensions={0}, to_apply=sum
        b = f32[8192,8192] broadcast(s), dimensions={}
        h = f32[8192,8192] dot(b, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}
        g = f32[8192,8192] dot(h, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}
        z = f32[8192,8192] dot(g, h), lhs_contracting_dims={1}, rhs_contracting_dims={0}""",
        """less {
          a = f32[] parameter(0)
          b = f32[] parameter(1)
          ROOT c = pred[] compare(a, b), direction=LT
        }""",
    )
    peak = document.run("sharding").price().peak
    assert document.run("sharding", remedy(document, **H100).options).price().peak > peak
    assert remedy(document, hardware=device_with(peak, tmp_path)) is None


def test_a_departure_whose_fix_is_slower_says_so_and_offers_no_trial():
    result = Document.open(TRANSPOSED).run("sharding", {"pin": REPLICATED_EMBEDDING})
    finding = result.findings[0]
    assert (finding.code.name, finding.remedy) == ("sharding-large-replicated", None)
    assert "Peak memory falls" in finding.help
    assert "Time on the H100 rises" in finding.help
    assert "--pin" not in finding.help


def test_a_slower_fix_is_offered_if_it_makes_the_program_fit(tmp_path):
    document, options = Document.open(TRANSPOSED), {"pin": REPLICATED_EMBEDDING}
    least = document.run("sharding", options | {"hardware": device_with(1 << 20, tmp_path)})
    options["hardware"] = device_with(least.price().peak - 1024, tmp_path)
    before = document.run("sharding", options).price()
    after = document.run("sharding", options | remedy(document, **options).options).price()
    assert (before.fits, after.fits, after.seconds > before.seconds) == (False, True, True)


def test_a_fix_that_repeats_more_work_than_it_saves_is_not_offered():
    body = "x = bf16[16384,16384] parameter(0), sharding={devices=[8,1]<=[8]}\n"
    body += "w = bf16[16384,16384] parameter(1), sharding={replicated}\n"
    body += "h = bf16[16384,16384] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}\n"
    body += "t = bf16[16384,16384] tanh(h)\n"
    body += "y = bf16[16384,16384] reverse(t), dimensions={0}, sharding={replicated}"
    document = hlo.document(body)
    result = document.run("sharding")
    unsplit = document.run("sharding", {"pin": ("x=[-, -]",)})
    assert unsplit.communication() < result.communication()
    assert unsplit.price().seconds > result.price().seconds
    assert all("main/x=" not in finding.help for finding in result.findings)


def test_the_sharding_pass_refuses_unknown_hardware():
    with pytest.raises(OptionError, match="h100"):
        Document.open(COLLIDING).run("sharding", {"hardware": "h1"})
