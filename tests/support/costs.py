"""Small programs for the cost pass, and ways to read its results."""

from inspector.files.bundled import EXAMPLES
from inspector.model.document import Document
from tests.support import hlo

MIB, GIB = 1 << 20, 1 << 30
H100 = {"hardware": "h100"}
_STATE = "(s32[], f32[512,512])"


def example(name):
    return Document.open(EXAMPLES / "cost" / f"{name}.mlir")


def figures(document, **options):
    return document.run("cost", options).extra_json()


def codes(result):
    return [finding.code.name for finding in result.findings]


def square(steps):
    """Squares a matrix so many times, or with None until its counter reaches the number itself."""
    bound = f"constant({steps})" if steps else "multiply(i, i)"
    functions = f"""
    test {{
      s = {_STATE} parameter(0)
      i = s32[] get-tuple-element(s), index=0
      n = s32[] {bound}
      ROOT goes_on = pred[] compare(i, n), direction=LT
    }}
    step {{
      t = {_STATE} parameter(0)
      j = s32[] get-tuple-element(t), index=0
      m = f32[512,512] get-tuple-element(t), index=1
      one = s32[] constant(1)
      k = s32[] add(j, one)
      p = f32[512,512] dot(m, m), lhs_contracting_dims={{1}}, rhs_contracting_dims={{0}}
      ROOT next = {_STATE} tuple(k, p)
    }}
    """
    body = f"""
    x = f32[512,512] parameter(0)
    start = s32[] constant(0)
    first = {_STATE} tuple(start, x)
    loop = {_STATE} while(first), condition=test, body=step
    y = f32[512,512] get-tuple-element(loop), index=1
    """
    return hlo.document(body, functions)
