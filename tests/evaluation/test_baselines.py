"""Comparing runs with a baseline, and guarding against regressions."""

import json
import os
import threading

import pytest
from samples import campaign
from scipy import stats

import orf_ir


def test_a_baseline_by_path_among_the_runs_or_beside_them(cli, demo):
    runs, options = (
        sorted((demo / "runs").iterdir()),
        ["--qrels", demo / "qrels.txt", "-m", "rrf", "--format", "json"],
    )
    for given in (runs, runs[:2]):
        printed = json.loads(cli("compare", *given, *options, "--baseline", runs[2]).out)
        assert printed["baseline"] == "lsa.trec"
        fused = orf_ir.evaluate(orf_ir.fuse(given, "rrf", 20), demo / "qrels.txt")
        assert printed["systems"][-1]["AP"] == pytest.approx(fused["AP"].item())


@pytest.mark.parametrize(("given", "meant"), [("lsa", "lsa.trec"), ("rrf(k = 60)", "rrf")])
def test_a_baseline_by_short_name_or_another_spelling(demo, given, meant):
    assert (
        orf_ir.compare(
            demo / "runs", demo / "qrels.txt", ["combsum", "rrf"], baseline=given
        ).baseline
        == meant
    )


RUNS, QRELS = campaign(0, noises=(0.6, 0.8))
OLD, NEW = RUNS.values()


@pytest.fixture
def files(tmp_path):
    """An old and a worse new run of the same file name, and the qrels."""
    for name, run in {"old": OLD, "new": NEW}.items():
        (tmp_path / name).mkdir()
        orf_ir.write_run(run, tmp_path / name / "run.trec")
    orf_ir.read_qrels(QRELS).to_csv(tmp_path / "qrels.txt", sep=" ", index=False, header=False)
    return tmp_path / "old/run.trec", tmp_path / "new/run.trec", tmp_path / "qrels.txt"


def test_one_run_and_a_baseline_make_two_rows_and_one_test(files):
    old, new, qrels = files
    table = orf_ir.compare(new, qrels, baseline=old).table
    assert list(table.index) == [str(old), "run.trec"]
    values = orf_ir.evaluate(RUNS, QRELS, "AP", per_query=True)["AP"]
    expected = stats.ttest_rel(values["system0"], values["system1"]).pvalue
    assert table.loc["run.trec", "AP p_t_holm"] == pytest.approx(expected)


def test_a_flag_compares_runs_without_fusing_and_the_plot_shows_them(cli, demo, tmp_path):
    options = ["--qrels", demo / "qrels.txt", "--no-fusion", "--baseline", "bm25"]
    printed = cli("compare", demo / "runs", *options, "--format=json", "--plot", tmp_path / "p.svg")
    assert [row["kind"] for row in json.loads(printed.out)["systems"]] == ["run"] * 4
    assert "ngrams: mean" in (tmp_path / "p.svg").read_text("utf-8")
    assert "not to be fused" in cli("compare", demo / "runs", *options, "-m", "rrf", status=2).err


def test_a_mistyped_baseline_is_not_taken_for_the_run_of_that_file_name(files):
    old, new, qrels = files
    with pytest.raises(orf_ir.InputError, match="is not a file"):
        orf_ir.compare(new, qrels, baseline=old.parent / "typo" / "run.trec")


def test_a_regression_lists_the_topics_that_lost_most():
    values = orf_ir.evaluate(RUNS, QRELS, "AP", per_query=True)["AP"]
    losses = (values["system0"] - values["system1"]).sort_values(ascending=False)
    options = {"measures": "AP", "baseline": OLD}

    guarded = orf_ir.compare({"new": NEW}, QRELS, max_drop=losses.mean() - 0.001, **options)
    assert guarded.regressed
    assert list(guarded.regressions["qid"]) == list(losses.index[:10])
    worst = guarded.regressions.iloc[0]
    assert worst["drop"] == pytest.approx(losses.mean())
    assert worst["baseline"] - worst["value"] == pytest.approx(losses.iloc[0])

    allowed = orf_ir.compare({"new": NEW}, QRELS, max_drop=losses.mean() + 0.001, **options)
    assert not allowed.regressed
    assert allowed.regressions.empty


@pytest.mark.parametrize("style", ["table", "markdown", "tsv", "json", "latex"])
def test_the_command_exits_with_1_on_a_regression_only(cli, files, style):
    old, new, qrels = files
    options = ["--qrels", qrels, "--max-drop", 0.01, "--format", style]
    printed = cli("compare", new, "--baseline", old, *options, status=1)
    assert "lost most" in printed.out + printed.err
    printed = cli("compare", old, "--baseline", new, *options, status=0)
    assert "lost most" not in printed.out + printed.err


def test_a_drop_in_any_measure_or_from_shorter_lists_is_a_regression():
    shorter = {qid: dict(list(scores.items())[:10]) for qid, scores in OLD.items()}
    guarded = orf_ir.compare(shorter, QRELS, None, ["P@10", "R@50"], baseline=OLD, max_drop=0)
    assert set(guarded.regressions["measure"]) == {"R@50"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"max_drop": 0.01}, "give one"),
        ({"max_drop": -1, "baseline": OLD}, "0 or more"),
        ({"max_drop": 0.01, "baseline": "new"}, "only the baseline"),
    ],
)
def test_a_guard_that_could_never_fail_is_refused(options, cause):
    with pytest.raises(orf_ir.InputError, match=cause):
        orf_ir.compare({"new": NEW}, QRELS, **options)


def test_a_baseline_that_has_the_new_runs_file_name_is_the_file(tmp_path, monkeypatch):
    runs, qrels = campaign(0, noises=(0.3, 3))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "new").mkdir()
    orf_ir.write_run(runs["system0"], "run.trec")
    orf_ir.write_run(runs["system1"], "new/run.trec")
    guard = orf_ir.compare("new/run.trec", qrels, baseline="run.trec", max_drop=0.01)
    assert guard.baseline == "./run.trec"
    assert guard.regressed

    orf_ir.write_run(runs["system0"], "new/other.trec")
    with pytest.warns(orf_ir.Note, match="write ./run.trec for the file"):
        assert orf_ir.compare("new", qrels, baseline="run.trec", fuse=False).baseline == "run.trec"


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_the_baseline_may_come_through_a_pipe(tmp_path):
    pipe = tmp_path / "old"
    os.mkfifo(pipe)
    rows = "1 Q0 a 1 1 old\n2 Q0 a 1 1 old\n"
    threading.Thread(target=pipe.write_text, args=(rows,), daemon=True).start()
    new = {"1": {"a": 1.0}, "2": {"b": 1.0}}
    guard = orf_ir.compare([new], {"1": {"a": 1}, "2": {"a": 1}}, baseline=pipe, max_drop=0.1)
    assert list(guard.table["AP"]) == [1, 0.5]
