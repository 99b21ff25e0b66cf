import inspector
from tests.support.hlo import module


def test_a_line_far_into_a_file_is_quoted():
    chain = [f"v{n + 1} = f32[4,2] negate(v{n})" for n in range(6000)]
    fault = "y = f32[4,2] reverse(v6000), dimensions={0}"
    text = module("\n".join(["v0 = f32[4,2] parameter(0)", *chain, fault]))
    report = inspector.check(text, "batch")
    line = report.findings[0].line
    assert fault in text.splitlines()[line - 1]
    assert f"{line} | {text.splitlines()[line - 1].strip()}\n" in str(report)


def test_a_finding_on_an_argument_quotes_that_argument_of_a_long_signature():
    arguments = ", ".join(f"%arg{n}: tensor<4xf32>" for n in range(20))
    text = f"""func.func @main({arguments},\
 %odd: tensor<4xf32> {{mhlo.sharding = "{{devices=[2,2]<=[4]}}"}}) -> tensor<4xf32> {{
      return %odd : tensor<4xf32>
    }}"""
    assert "1 | ... %odd: " in str(inspector.check(text, "sharding"))
