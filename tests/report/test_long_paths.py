import inspector


def test_only_long_paths_after_the_first_hundred_findings_are_cut():
    lines = ["HloModule m", "ENTRY main {", "v0 = f32[8,4] parameter(0)"]
    for i in range(1, 103):
        lines += [f"v{i} = f32[8,4] tanh(v{i - 1})"]
        lines += [f"r{i} = f32[8,4] reverse(v{i}), dimensions={{0}}"]
    report = inspector.check("\n".join([*lines, "}"]))
    whole, cut = report.to_json()["findings"][99:101]
    assert (len(whole["path"]), "path_omitted" in whole) == (101, False)
    assert (cut["path"], cut["path_omitted"]) == (["main/v0", "main/r100"], 100)
    assert report.findings[100].path_omitted == 100
