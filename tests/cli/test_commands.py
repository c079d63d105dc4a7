import fcntl
import json
import os
import resource
import shutil
import signal
import struct
import subprocess
import sys
import termios
import time
from pathlib import Path

import pytest
from samples import as_frame, random_runs

import orf_ir
from orf_ir.fusion.registry import all_methods

COMMAND = [sys.executable, "-m", "orf_ir"]


def test_from_a_folder_to_a_checked_submission_and_its_scores(cli, demo, tmp_path):
    fused = tmp_path / "fused.trec"
    assert cli("fuse", demo / "runs", "--tag", "mine", "--depth", 5, "-o", fused).out == ""
    assert cli("fuse", demo / "runs", "--tag", "mine", "--depth", 5).out == fused.read_text()
    assert "valid" in cli("check", fused, "--topics", demo / "topics.tsv", "--depth", 5).out
    assert "line 5: topic 1 lists 5 documents" in cli("check", fused, "--depth", 4, status=1).out
    frame = orf_ir.fuse(demo / "runs", depth=5)
    expected = orf_ir.evaluate(frame, demo / "qrels.txt")["AP"].item()
    evaluate = ["evaluate", fused, "--qrels", demo / "qrels.txt", "-M", "AP", "--format", "json"]
    assert json.loads(cli(*evaluate).out) == {"fused.trec": {"AP": expected}}
    per_query = json.loads(cli(*evaluate, "--per-query").out)["fused.trec"]
    assert sum(row["AP"] for row in per_query.values()) / 12 == pytest.approx(expected)


def test_a_fitted_model_fuses_its_own_runs_only(cli, demo, tmp_path):
    model = tmp_path / "model.json"
    cli("fit", demo / "runs", "--qrels", demo / "qrels.txt", "-o", model)
    files = sorted((demo / "runs").iterdir())
    in_order = cli("fuse", *files, "--model", model).out
    assert cli("fuse", *files[::-1], "--model", model).out == in_order
    assert "Missing: ngrams.trec" in cli("fuse", *files[:-1], "--model", model, status=2).err


@pytest.mark.parametrize("style", ["table", "tsv", "json", "markdown", "latex", "html"])
def test_every_table_in_every_format(cli, demo, style):
    runs, qrels = demo / "runs", ["--qrels", demo / "qrels.txt"]
    for arguments in (
        ["evaluate", runs, *qrels],
        ["compare", runs, *qrels, "-m", "rrf", "-m", "combsum"],
        ["inspect", runs],
        ["leaderboard", runs, *qrels],
        ["pool", runs, *qrels, "--depth", 3],
        ["explain", runs, "--qid", 1, "--docno", "d04"],
    ):
        out = cli(*arguments, "--format", style).out
        assert ("lsa.trec" if style in ("table", "tsv", "json") else "lsa") in out
        assert style != "json" or json.loads(out)


def test_long_work_shows_a_bar_on_a_terminal_only():
    code = (
        "import time; from orf_ir.messages import progress;"
        " [time.sleep(0.4) for _ in progress(range(4), 'fusing')]"
    )
    screen, terminal = os.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE) as piped:
        subprocess.run([sys.executable, "-c", code], stderr=terminal, check=True)
        assert piped.stderr.read() == b""
    os.write(terminal, b".")
    assert b"fusing" in os.read(screen, 4096)


def test_methods_lists_the_registry(cli):
    lines = cli("methods").out.splitlines()
    names = {line.split()[0] for line in lines if not line.startswith(" ")}
    assert names == set(all_methods())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("fuse nowhere", "nowhere: cannot be read"),
        ("fuse {runs} -m best", "no method 'best'"),
        ("fuse {runs} --depth 0", "depth"),
        ("fuse {runs} --tag=", "tag"),
        ("explain {runs} --qid 1 --top 0", "top must be"),
        ("pool {runs}", "a depth or a budget"),
        ("leaderboard {runs} --qrels {qrels} --columns speed", "no column 'speed'"),
        ("evaluate --suite {runs}", "is not a collection"),
        ("fuse {runs} --index {runs}", "holds no term index"),
        ("fuse {runs} --aggregate sum", "separator"),
        ("fuse {runs} -o {tmp}/missing/out", "cannot write"),
        ("fuse {runs} -o {tmp}", "cannot write"),
        ("fuse {runs} --model {qrels}", "not a model file"),
        ("fuse {runs} {qrels}", "does not look like a run"),
        ("evaluate {runs} --qrels {runs}/lsa.trec", "does not look like qrels"),
        ("evaluate {runs} --qrels {runs}", "cannot be read"),
        ("evaluate {runs} --qrels {qrels} -M Speed", "cannot use the measure"),
        ("evaluate {runs} --qrels {qrels} -M P@0", "1 or more"),
        ("evaluate {runs} --qrels irds:no-such-set", "no data set named"),
        ("compare {runs} --qrels {qrels} --folds 99", "needs 99 judged topics"),
        ("compare {runs} --qrels {qrels} --baseline nobody", "nor among the systems"),
        ("inspect {runs} --plot {tmp}/heat.txt", "must end in"),
        ("explain {runs} --qid 99", "no run has the query"),
        ("explain {runs} --qid 1 --docno nothing", "no run lists"),
        ("check nowhere", "cannot be read"),
    ],
)
def test_a_mistake_exits_2_with_one_message(cli, demo, tmp_path, arguments, cause):
    places = {"runs": demo / "runs", "qrels": demo / "qrels.txt", "tmp": tmp_path}
    out, err = cli(*(argument.format(**places) for argument in arguments.split()), status=2)
    assert (out, err.count("\n")) == ("", 1)
    assert cause in err


def test_an_output_that_is_an_input_is_refused(cli, tmp_path):
    folder = tmp_path / "runs"
    folder.mkdir()
    (folder / "a").write_text("1 Q0 a 1 1 t\n")
    (tmp_path / "link").symlink_to(folder / "a")
    for source, output in [
        (folder / "a", folder / "a"),
        (folder, tmp_path / "link"),
        (folder, folder / "new"),
    ]:
        assert "write it somewhere else" in cli("fuse", source, "-o", output, status=2).err
    assert [path.read_text() for path in folder.iterdir()] == ["1 Q0 a 1 1 t\n"]


def test_output_is_the_same_bytes_under_any_hash_seed_order_and_threads(tmp_path):
    outputs = set()
    for seed in range(3):
        files = []
        for index, run in enumerate(random_runs(0, n_queries=20, n_docs=40, ties=True)):
            files.append(tmp_path / f"{index}.csv")
            as_frame(run).sample(frac=1, random_state=seed).to_csv(files[-1], index=False)
        environment = os.environ | {"PYTHONHASHSEED": str(seed), "ORF_IR_THREADS": str(seed + 1)}
        outputs.add(
            subprocess.check_output(
                [*COMMAND, "fuse", *files[seed:], *files[:seed]], env=environment
            )
        )
    assert len(outputs) == 1


@pytest.mark.parametrize(
    ("arguments", "heavy"),
    [
        ("--help", {"scipy", "pandas", "numba", "pyterrier"}),
        ("fuse {demo}/runs", {"pandas", "numba", "scipy", "pyterrier"}),
        (
            "evaluate {demo}/runs --qrels {demo}/qrels.txt",
            {"pandas", "numba", "scipy", "pyterrier"},
        ),
    ],
)
def test_commands_import_only_what_they_need(demo, arguments, heavy):
    words = [word.format(demo=demo) for word in arguments.split()]
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *words], capture_output=True, text=True
    )
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "argparse" in imported
    assert not imported & heavy


@pytest.mark.parametrize("memory", ["0", "512"])
def test_a_full_disk_leaves_the_earlier_output(demo, tmp_path, memory):
    (tmp_path / "out").write_text("earlier")
    done = subprocess.run(
        [*COMMAND, "fuse", demo / "runs", "-o", tmp_path / "out"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        env=os.environ
        | {"ORF_IR_MEMORY_MB": memory, "TMPDIR": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "cannot write" in done.stderr) == (2, True)
    assert ("TMPDIR" in done.stderr) == (memory == "0")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_job_leaves_the_earlier_output(tmp_path, stop):
    (tmp_path / "out").write_text("earlier")
    with subprocess.Popen(
        [*COMMAND, "fuse", "/dev/stdin", "-o", tmp_path / "out"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as job:
        # This is more than a pipe holds, so afterwards the job is known to be reading.
        job.stdin.write(b"1 Q0 a 1 1 t\n" * 50_000)
        job.stdin.flush()
        time.sleep(0.05)
        job.send_signal(stop)
        assert b"Traceback" not in job.communicate()[1]
    assert job.returncode != 0
    assert (tmp_path / "out").read_text() == "earlier"
    assert stop == signal.SIGKILL or list(map(Path.is_file, tmp_path.iterdir())) == [True]


@pytest.mark.parametrize("name", ["AP", "map", "P@5"])
def test_a_measure_stays_one_beside_a_folder_of_its_name(cli, demo, tmp_path, monkeypatch, name):
    arguments = "evaluate", demo / "runs", "--qrels", demo / "qrels.txt", "-M", "nDCG@10", name
    expected = cli(*arguments).out
    shutil.copytree(demo / "runs", tmp_path / name)
    monkeypatch.chdir(tmp_path)
    printed = cli(*arguments)
    assert printed.out == expected
    assert f"write ./{name}" in printed.err


def test_the_column_of_a_matrixs_docnos_can_be_named(cli, demo, save):
    docnos = [json.loads(line)["docno"] for line in (demo / "docs.jsonl").read_text().splitlines()]
    table = save("year,key\n" + "".join(f"2020,{docno}\n" for docno in docnos), "rows.csv")
    fuse = "fuse", demo / "runs", "--vectors", demo / "doc_vectors.npy", "--docnos"
    assert cli(*fuse, table, "--id-field", "key").out == cli(*fuse, demo / "docs.jsonl").out
