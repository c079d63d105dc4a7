"""What a table shows is what was measured, in every format."""

import io
import json
import re

import pandas as pd
import pytest
from samples import campaign

import orf_ir
from orf_ir.evaluation.systems import System
from orf_ir.reports.report import Records, View
from orf_ir.reports.tested import p_text

RUNS, QRELS = campaign(0, noises=(0.5, 0.55, 3))
SUITE = {name: campaign(seed, noises=(0.5, 0.55, 3)) for seed, name in enumerate(("news", "web"))}


def markdown_rows(report, **options):
    lines = [
        line[2:-2].split(" | ")
        for line in report.render("markdown", **options).splitlines()
        if line[:1] == "|"
    ]
    return [
        dict(zip(lines[0], (cell.replace("\\", "") for cell in line), strict=True))
        for line in lines[2:]
    ]


@pytest.fixture(scope="module")
def board():
    return orf_ir.leaderboard(RUNS, QRELS, "AP")


@pytest.fixture(scope="module")
def comparison():
    return orf_ir.compare(
        RUNS | {"copy": RUNS["system0"]}, QRELS, ["rrf"], ["AP"], baseline="system0"
    )


def test_a_leaderboards_cells_and_pairs_are_its_figures(board):
    best, second, worst = (board.table.iloc[row] for row in range(3))
    rows = markdown_rows(board, digits=3)
    assert [row["AP"] for row in rows] == [
        f"**{best['AP']:.3f}**<sup>↑c</sup>",
        f"{second['AP']:.3f}<sup>↑c</sup>",
        f"{worst['AP']:.3f}<sup>↓ab</sup>",
    ]
    assert rows[2]["95% CI"] == f"[{worst['AP ci_low']:.2f}, {worst['AP ci_high']:.2f}]"
    assert list(board.pairs["delta"]) == [
        a["AP"] - b["AP"] for a, b in ((best, second), (best, worst), (second, worst))
    ]
    assert list(board.pairs["significant"]) == [False, True, True]
    assert "Effectiveness on 20 topics. ↑↓: better or worse than these rows" in board.render("html")


def test_a_counts_interval_is_that_of_its_sum():
    row = orf_ir.leaderboard(RUNS, QRELS, "NumRelRet").table.iloc[-1]
    assert row["NumRet(rel=1) ci_low"] + row["NumRet(rel=1) ci_high"] == pytest.approx(
        2 * row["NumRet(rel=1)"]
    )


def test_a_comparisons_cells_are_its_figures(comparison):
    rows, figures = (
        {row["system"]: row for row in markdown_rows(comparison)},
        comparison.table.loc["system1"],
    )
    assert {
        name: rows["system1"][name] for name in ("change", "95% CI", "p (t)", "p (rand.)", "W/T/L")
    } == {
        "change": f"{figures['AP delta']:+.4f}",
        "95% CI": f"[{figures['AP ci_low']:+.3f}, {figures['AP ci_high']:+.3f}]",
        "p (t)": f"{figures['AP p_t_holm']:.3f}",
        "p (rand.)": f"{figures['AP p_rand_holm']:.3f}",
        "W/T/L": f"{figures['AP wins']}/0/{figures['AP losses']}",
    }
    assert (rows["copy"]["W/T/L"], rows["system0"]["change"], rows["copy"]["Judged@10"]) == (
        "0/20/0",
        "",
        "1.0000",
    )
    assert "better or worse than system0" in comparison.notes[0]
    assert "cross-validated" not in comparison.notes[0]


@pytest.mark.parametrize(
    ("p", "at_floor", "text"),
    [
        (0.0004, False, "<0.001"),
        (0.001, False, "0.001"),
        (0.2, False, "0.200"),
        (0.0042, True, "<0.005"),
        (1, True, "1.000"),
    ],
)
def test_p_values_are_rounded_without_claiming_more(p, at_floor, text):
    assert p_text(p, at_floor) == text


def test_tsv_and_json_keep_every_digit_and_leave_gaps_empty(comparison):
    tsv = pd.read_csv(io.StringIO(comparison.render("tsv")), sep="\t", index_col=0)
    pd.testing.assert_frame_equal(tsv, comparison.table.astype(tsv.dtypes), rtol=1e-11, atol=0)
    assert json.loads(comparison.render("json"))["systems"][0]["AP delta"] is None
    assert comparison.render("tsv", columns=["ap"]).split("\n")[0] == "system\tAP"
    gaps = Records([{"name": "a", "value": float("nan"), "other": None}])
    assert gaps.render("tsv").endswith("\na\t\t\n")
    assert json.loads(gaps.render("json")) == [{"name": "a", "value": None, "other": None}]
    assert markdown_rows(gaps) == [{"name": "a", "value": "", "other": ""}]


@pytest.mark.parametrize("job", [orf_ir.leaderboard, orf_ir.compare])
def test_a_suites_table_has_each_collections_own_tests(job):
    options = {"measures": "AP"} | (
        {"methods": ["rrf"], "baseline": "system0"} if job is orf_ir.compare else {}
    )
    report = job(suite=SUITE, **options)
    rows = markdown_rows(report)
    assert list(rows[0])[-3:] == ["news", "web", "mean"]
    if job is orf_ir.compare:
        assert [row["web"] for row in rows] == [
            row["AP"] for row in markdown_rows(job(*SUITE["web"], **options))
        ]
    means = list(report.by_collection["AP", "mean"])
    assert [re.search(r"[\d.]+", row["mean"])[0] for row in rows] == [
        f"{mean:.4f}" for mean in means
    ]
    assert list(
        pd.read_csv(io.StringIO(report.render("tsv")), sep="\t")["AP mean"]
    ) == pytest.approx(means)
    assert [row["AP mean"] for row in json.loads(report.render("json"))["collections"]] == means
    assert all(words in report.render("latex") for words in ("AP on 2 collections", "news", "mean"))
    assert report.per_query.loc["web"].loc["system2", "AP"].mean() == pytest.approx(
        report.by_collection["AP", "web"]["system2"]
    )


def test_latex_has_its_caption_label_marks_and_rule(board, comparison):
    latex = board.render("latex", digits=2, label="tab:main", caption="Søren's α-test, 50% é")
    assert r"\caption{S\o{}ren's $\alpha$-test, 50\% \'{e}}" + "\n" + r"\label{tab:main}" in latex
    assert re.search(rf"\\textbf{{{board.table['AP'].max():.2f}}} +& .*\$\\uparrow\$c", latex)
    assert (r"\small" in latex.split("smallskip")[1], r"\label" in board.render("latex")) == (
        True,
        False,
    )
    assert re.search(r"\\midrule\nrrf ", comparison.render("latex"))
    assert re.search(r"\\toprule\nsystem +& \S+{AP} +\\\\", comparison.render("latex"))


def test_a_long_or_wide_latex_table_loses_no_cell():
    records = [
        {"run": f"r{row}"} | {f"m{at}": 1000 * row + at + 0.5 for at in range(30)}
        for row in range(90)
    ]
    latex = Records(records).render("latex", digits=1, caption="All.", label="tab:all")
    assert sorted(map(float, re.findall(r"\d+\.5", latex))) == [
        value for row in records for value in list(row.values())[1:]
    ]
    assert (latex.count("All."), latex.count("tab:all"), latex.count("Continued.") > 1) == (
        1,
        1,
        True,
    )


@pytest.mark.parametrize(
    ("files", "labels"),
    [
        (["run.a.fiqa.trec.gz", "run.b.fiqa.trec.gz"], ["a", "b"]),
        (["rrf-10.trec", "rrf-60.trec"], ["rrf-10", "rrf-60"]),
        (["a-0.5", "b-0.5"], ["a-0.5", "b-0.5"]),
        (["a.trec", "a.trec.gz"], ["a.trec", "a.trec.gz"]),
        (["alone.trec"], ["alone"]),
    ],
)
def test_short_names_stay_meaningful_and_distinct(files, labels):
    assert View().labels([System(name, from_file_name=True) for name in files]) == labels


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("intervals", "95% interval"),
        ("boxes", "on each topic"),
        ("pairs", "row is better"),
        ("precision-recall", "recall"),
    ],
)
def test_each_kind_of_plot_is_the_one_asked_for(board, tmp_path, kind, words):
    board.plot(tmp_path / "plot.svg", kind)
    assert words in (tmp_path / "plot.svg").read_text("utf-8")


def test_chosen_columns_keep_the_ids_and_a_caption_stands_apart(cli, demo, board):
    options = ["--qrels", demo / "qrels.txt", "--per-query", "--format", "tsv", "--columns", "AP"]
    assert cli("evaluate", demo / "runs", *options).out.startswith("run\tqid\tAP\n")
    assert "|\n\nEffectiveness" in board.render("markdown")


@pytest.mark.parametrize(
    ("caption", "line"),
    [
        ("# of wins", r"\# of wins"),
        ("- or +", r"\- or +"),
        ("===", r"\==="),
        ("1. Main results", r"1\. Main results"),
        ("    indented", "indented"),
        ("> 5 topics", "&gt; 5 topics"),
        ("3.5 is a number", "3.5 is a number"),
        ("10-fold", "10-fold"),
    ],
)
def test_a_markdown_caption_stays_a_paragraph(caption, line):
    assert Records([{"run": "a"}]).render("markdown", caption=caption).splitlines()[-1] == line


def test_latex_prints_mathematical_signs():
    latex = Records([{"run": "a−b ≤ c"}]).render("latex")
    assert r"a$-$b $\leq$ c" in latex
