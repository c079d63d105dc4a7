import json
import re
import shutil
import subprocess

import numpy as np
import pytest
from samples import campaign
from scipy import stats

import orf_ir
from orf_ir.reports.leaderboard import PICTURES

RUNS, QRELS = campaign(0, noises=(3, 0.5, 0.52))


def test_runs_are_sorted_with_intervals_and_verdicts():
    board, values = (
        orf_ir.leaderboard(RUNS, QRELS, "AP"),
        orf_ir.evaluate(RUNS, QRELS, "AP", per_query=True)["AP"],
    )
    means = values.groupby("run").mean().sort_values(ascending=False)
    assert board.table["AP"].to_dict() == pytest.approx(means.to_dict())
    assert list(board.table.index) == list(means.index)
    interval = stats.ttest_1samp(values["system0"], 0).confidence_interval()
    assert list(board.table.loc["system0", ["AP ci_low", "AP ci_high"]]) == pytest.approx(
        list(interval)
    )
    assert board.table[["AP beats", "AP loses_to"]].to_numpy().tolist() == [[1, 0], [1, 0], [0, 2]]
    assert re.findall(r"\d([↑↓]\w+)", board.render()) == ["↑c", "↑c", "↓ab"]
    assert board.render("markdown", digits=2).count(f"**{means.iloc[0]:.2f}**") >= 1


@pytest.mark.parametrize(
    ("test", "theirs", "error"), [("t", "student", 1e-9), ("randomisation", "fisher", 0.02)]
)
def test_p_values_are_those_of_ranx(test, theirs, error):
    ranx = pytest.importorskip("ranx.statistical_tests")
    board = orf_ir.leaderboard(RUNS, QRELS, "AP", test=test)
    for pair in board.pairs.itertuples():
        sides = (
            board.per_query.loc[name, "AP"].to_numpy().copy() for name in (pair.first, pair.second)
        )
        function = (
            ranx.paired_student_t_test if theirs == "student" else ranx.fisher_randomization_test
        )
        assert pair.p == pytest.approx(
            function(*sides, *[10_000] * (theirs == "fisher"))[0], abs=error
        )


@pytest.mark.parametrize("kind", PICTURES)
def test_plots_keep_names_as_text(tmp_path, kind):
    orf_ir.leaderboard(RUNS | {r"_$\nonsense$": RUNS["system0"]}, QRELS).plot(
        tmp_path / "plot.svg", kind
    )
    assert r"_$\nonsense$" in (tmp_path / "plot.svg").read_text("utf-8")


@pytest.fixture
def suite(tmp_path):
    for seed, name in enumerate(("news", "web", "law")):
        runs, qrels = campaign(seed, n_queries=6 + seed)
        (tmp_path / name / "runs").mkdir(parents=True)
        orf_ir.read_qrels(qrels).to_csv(
            tmp_path / name / "qrels.txt", sep=" ", index=False, header=False
        )
        for system, run in runs.items():
            orf_ir.write_run(run, tmp_path / name / "runs" / f"{system}.{name}.gz")
    return sorted(tmp_path.iterdir())


def test_a_suite_has_each_collection_and_their_mean(cli, suite):
    alone = np.array(
        [orf_ir.evaluate(folder / "runs", folder / "qrels.txt", "AP")["AP"] for folder in suite]
    ).T
    expected = np.column_stack([alone, alone.mean(axis=1)])
    table = orf_ir.evaluate(suite=suite, measures="AP")["AP"]
    assert list(table) == ["law", "news", "web", "mean"]
    assert table.to_numpy() == pytest.approx(expected)
    assert orf_ir.leaderboard(suite=suite, measures="AP").by_collection.to_numpy() == pytest.approx(
        expected
    )
    compared = orf_ir.compare(suite=suite[0].parent, methods=["rrf"], measures="AP").by_collection[
        "AP"
    ]
    assert compared[:3].to_numpy() == pytest.approx(expected)
    printed = json.loads(cli("evaluate", "--suite", *suite, "-M", "AP", "--format", "json").out)
    assert printed["system0.gz"]["AP"]["mean"] == pytest.approx(expected[0, -1])


def test_one_model_is_fitted_across_a_suite(cli, suite, tmp_path):
    cli("fit", "--suite", *suite, "-o", tmp_path / "model.json")
    named = [f"system{run}.gz={suite[0]}/runs/system{run}.law.gz" for run in range(3)]
    (tmp_path / "fused").write_text(cli("fuse", *named, "--model", tmp_path / "model.json").out)
    learned, default = orf_ir.evaluate(
        [tmp_path / "fused", orf_ir.fuse(suite[0] / "runs")], suite[0] / "qrels.txt"
    )["AP"]
    assert learned > default + 0.05


def test_names_are_short_tags_or_given(cli, demo, tmp_path):
    for name in ("one", "two"):
        orf_ir.write_run(demo / "runs/lsa.trec", tmp_path / f"input.{name}.gz", tag=f"tag-{name}")
    command = ["evaluate", tmp_path, f"mine={demo}/runs/bm25.trec", "--qrels", demo / "qrels.txt"]

    def names(*options):
        return [line.split()[0] for line in cli(*command, *options).out.splitlines()[1:]]

    assert names() == ["one", "two", "mine"]
    assert names("--names", "tag") == ["tag-one", "tag-two", "mine"]
    assert list(json.loads(cli(*command, "--format", "json").out)) == [
        "input.one.gz",
        "input.two.gz",
        "mine",
    ]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_fits_a_two_column_page_at_a_readable_size(tmp_path):
    awkward = dict.fromkeys(("bm25-α", "a_b & c%", "[x]", "文", "long-name-" * 9), RUNS["system0"])
    many, _ = campaign(0, noises=np.linspace(0.5, 3, 63))
    reports = [
        orf_ir.compare(RUNS | awkward, QRELS),
        orf_ir.leaderboard(many, QRELS),
        orf_ir.inspect(RUNS | awkward),
    ]
    reports += [orf_ir.explain(many, "1", top=3), orf_ir.audit_pool(RUNS, QRELS)]
    tables = [report.render("latex", label=f"tab:{at}") for at, report in enumerate(reports)]
    assert all(r"\begin{table}" in table for table in tables[:2])
    body = "\n\\clearpage\n".join([*tables, reports[0].render("latex", columns=["all"])])
    start = r"\documentclass[twocolumn]{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "paper.tex").write_text(f"{start}\n{body}\n\\end{{document}}\n", "utf-8")
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper.tex"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout
    assert not re.search("Overfull|Float too large", done.stdout)
    assert min(map(int, re.findall(r"/cm[a-z]+(\d+)\.pfb", done.stdout.replace("\n", "")))) >= 8
