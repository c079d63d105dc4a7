"""The command line among odd shells, pipes, signals and settings."""

import json
import os
import resource
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

import orf_ir
from orf_ir.threads import in_threads

COMMAND = [sys.executable, "-m", "orf_ir"]


def run(*arguments, settings=(), **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.run([*COMMAND, *arguments], env=os.environ | dict(settings), **options)


def test_a_pipe_gets_every_byte_though_the_job_is_stopped_and_continued(save):
    path = save("".join(f"{row // 1000} Q0 d{row} 1 {row} t\n" for row in range(100_000)))
    environment = os.environ | {"PYTHONUNBUFFERED": "1"}
    with subprocess.Popen(
        [*COMMAND, "fuse", path], stdout=subprocess.PIPE, env=environment, bufsize=0
    ) as job:
        start = job.stdout.read(10)
        for stop in (signal.SIGSTOP, signal.SIGCONT):
            job.send_signal(stop)
            time.sleep(0.05)
        assert (start + job.stdout.read()).count(b"\n") == 100_000
    assert job.returncode == 0


def test_a_limit_on_file_size_is_a_failure(demo, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    with (tmp_path / "out").open("wb") as out:
        settings = {"PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1"}
        assert (
            run("fuse", demo / "runs", stdout=out, preexec_fn=limit, settings=settings).returncode
            == 2
        )


def test_dev_stdout_appends(demo, save):
    with save("earlier\n").open("a+") as out:
        run("fuse", demo / "runs", "-o", "/dev/stdout", stdout=out, check=True)
        out.seek(0)
        assert out.read().startswith("earlier\n1 Q0 ")


def test_a_hangup_leaves_no_draft(tmp_path):
    options = {
        "stdin": subprocess.PIPE,
        "preexec_fn": lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    }
    for command, line in (("fuse", b"1 Q0 a 1 1 t\n"), ("index", b"1\ta text\n")):
        with subprocess.Popen(
            [*COMMAND, command, "/dev/stdin", "-o", tmp_path / "out"], **options
        ) as job:
            job.stdin.write(line * 400_000)
            job.stdin.flush()
            job.send_signal(signal.SIGHUP)
        assert (job.returncode, list(tmp_path.iterdir())) == (129, [])


def test_output_is_utf_8_under_any_locale_and_file_name(demo, tmp_path):
    (tmp_path / os.fsdecode(b"caf\xe9")).write_bytes((demo / "runs/lsa.trec").read_bytes())
    arguments = ["evaluate", f"α={demo}/runs/bm25.trec", tmp_path, "--qrels", demo / "qrels.txt"]
    assert (
        "α" in run(*arguments, settings={"PYTHONIOENCODING": "cp1252"}, check=True).stdout.decode()
    )
    assert len(json.loads(run(*arguments, "--format", "json").stdout)) == 2


@pytest.mark.parametrize(
    ("name", "value"), [("ORF_IR_MEMORY_MB", "2G"), ("ORF_IR_THREADS", "auto")]
)
def test_a_bad_setting_is_named(cli, demo, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    assert name in cli("fuse", demo / "runs", status=2).err


def test_a_closed_standard_output_is_a_message(demo):
    done = run("fuse", demo / "runs", preexec_fn=lambda: os.close(1))
    assert (done.returncode, b"Traceback" in done.stderr) == (2, False)


def test_kernels_run_where_numba_has_no_place_for_a_cache(demo):
    settings = {"NUMBA_CACHE_LOCATOR_CLASSES": "IPythonCacheLocator"}
    assert run(
        "fuse", *sorted((demo / "runs").iterdir())[:2], "-m", "uir", settings=settings, check=True
    ).stdout


def test_workers_give_up_when_their_caller_does(monkeypatch):
    monkeypatch.setenv("ORF_IR_THREADS", "2")
    started, done = threading.Event(), []

    def inner(step):
        started.set()
        time.sleep(0.01)
        done.append(step)

    def jobs():
        yield 0
        started.wait()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        list(in_threads(lambda _: list(in_threads(inner, range(1000))), jobs()))
    assert 0 < len(done) < 500


def test_files_in_a_folder_have_one_order_on_every_system(save, tmp_path):
    for name in ("a", "B"):
        save(f"1 Q0 {name} 1 1 t\n", f"runs/{name}")
    assert np.array_equal(
        orf_ir.fuse(tmp_path / "runs", "rrf(weights=[2, 1])")["docno"], ["B", "a"]
    )
