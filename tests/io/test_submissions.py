"""The rules of a TREC submission."""

import orf_ir


def test_check_names_each_breach_with_its_line(tmp_path):
    lines = [
        "\ufeffqid Q0 docno rank score tag",
        "# comment",
        "1 Q0 a 1 3 t",
        "1 0 b 2 2 t",
        "1 Q0 c 3 2.5 t",
        "1 Q0 a 4 1 t",
        "1 Q0 d 5.0 nan t",
        "1 Q0 e 6 0",
        "9 Q0 a 1 1 bad!tag",
    ]
    (tmp_path / "run").write_text("\n".join(lines), encoding="utf-8")
    assert [breach[:2] for breach in orf_ir.check(tmp_path / "run", topics=[1, 2], depth=3)] == [
        (1, "encoding"),
        (1, "header"),
        (2, "comment"),
        (4, "Q0"),
        (5, "order"),
        (6, "duplicate"),
        (7, "rank"),
        (7, "score"),
        (7, "depth"),
        (8, "columns"),
        (9, "tag"),
        (9, "tag"),
        (9, "unknown topic"),
        (None, "missing topic"),
    ]


def test_check_refuses_an_empty_file(tmp_path):
    (tmp_path / "run").touch()
    assert [breach.rule for breach in orf_ir.check(tmp_path / "run")] == ["empty"]


def test_tags_may_hold_dots_and_a_track_may_have_its_own_patterns(tmp_path):
    orf_ir.write_run({"1": {"a": 1}}, tmp_path / "a", "r5.fused")
    assert orf_ir.check(tmp_path / "a") == []
    assert [
        breach.rule for breach in orf_ir.check(tmp_path, tag_pattern=r"\w+", docno_pattern=r"\d+")
    ] == [
        "tag",
        "docno",
    ]


def test_check_prints_each_kind_of_breach_once_and_hints_at_padding(cli, save):
    path = save("".join(f"051 NF d{rank} {rank} {-rank} t\n\n" for rank in range(100)))
    lines = cli("check", path, "--topics", save("51\tx\n", "topics"), status=1).out.splitlines()
    assert len(lines) == 3
    assert "100 cases in all; next on lines 3, 5" in lines[0]
    assert "padded with zeros" in lines[2]


def test_two_submissions_may_not_share_a_tag(cli, save, tmp_path):
    first = save("1 Q0 a 1 1 mine\n", "first")
    second = save("1 Q0 b 1 1 mine\n", "second")
    save("1 Q0 b 1 1 other\n", "third")
    [breach] = orf_ir.check(tmp_path)
    assert breach[:2] == (1, "shared tag")
    assert breach.message.startswith("second: the tag 'mine'")
    assert f"{second}, line 1: the tag 'mine'" in cli("check", first, second, status=1).out
    assert "valid" in cli("check", first, first).out
