"""A Dask cluster gives the rankings, values and notes of one process."""

import os
import signal
import socket
import warnings

import numpy as np
import pandas as pd
import pytest
from samples import as_frame, random_runs

import orf_ir
from orf_ir import InputError, Note

dask = pytest.importorskip("dask")
dd = pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, distributed.Client(cluster) as client:
        yield client


@pytest.fixture(autouse=True)
def small_partitions(monkeypatch):
    """Small as they are, the runs here are cut into several partitions and shards."""
    monkeypatch.setattr("orf_ir.io.runs.partitions.PARTITION_BYTES", 3200)
    monkeypatch.setattr("orf_ir.io.runs.partitions._BLOCKS_IN_PARTITION", 2)
    monkeypatch.setattr("orf_ir.io.runs.shards.SHARD_ROWS", 450)


@pytest.fixture(scope="module")
def demo_runs(demo):
    return {path.name: orf_ir.read_run(path) for path in sorted((demo / "runs").iterdir())}


@pytest.fixture(scope="module")
def content(demo, tmp_path_factory):
    """A stored index that lacks five of the demo's documents, and the demo's vectors."""
    documents = pd.read_json(demo / "docs.jsonl", lines=True, dtype=str)
    folder = tmp_path_factory.mktemp("content") / "terms"
    return {
        "index": orf_ir.TermIndex.from_documents(documents[5:], folder),
        "vectors": orf_ir.Vectors(demo / "docs.jsonl", demo / "doc_vectors.npy"),
    }


@pytest.fixture
def folder(tmp_path):
    """Four runs in four formats, the last of which holds distances."""
    first, second, third = map(as_frame, random_runs(0, n_queries=40, n_docs=50, ties=True))
    first.sample(frac=1, random_state=0).to_parquet(tmp_path / "a.parquet", row_group_size=200)
    second.to_csv(tmp_path / "b.tsv", sep="\t", index=False, lineterminator="\r\n")
    third.to_csv(tmp_path / "c.csv.gz", index=False)
    lines = [f"{qid} Q0 d{rank} {rank} {rank} t\n" for rank in range(9) for qid in range(1, 41)]
    (tmp_path / "d").write_text("".join(lines))
    return tmp_path


def read_lazily(folder):
    runs = {"a.parquet": dd.read_parquet(folder / "a.parquet", split_row_groups=True)}
    for name in ("b.tsv", "c.csv.gz", "d"):
        runs[name] = orf_ir.read_run(folder / name, dask=True)
    assert runs["b.tsv"].npartitions > 2
    return runs


def scattered(runs):
    """Each frame as a Dask frame, with every query's rows spread over three partitions."""
    return {
        name: dd.from_pandas(run.sample(frac=1, random_state=0, ignore_index=True), npartitions=3)
        for name, run in runs.items()
    }


def with_notes(function, *arguments, **options):
    """The function's result as a pandas frame, and its notes."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", Note)
        result = function(*arguments, **options)
        if isinstance(result, dd.DataFrame):
            result = result.compute().reset_index(drop=True)
    return result, [str(warning.message) for warning in caught if warning.category is Note]


def assert_same(result, expected):
    """Dask may choose another type for text, but the rows and their order must be the same."""
    as_objects = {name: object for name in ("qid", "docno") if name in expected}
    pd.testing.assert_frame_equal(
        result.astype(as_objects), expected.astype(as_objects), check_exact=True
    )


def assert_dask_agrees(function, runs, *arguments, lazy=None, **options):
    """Compare the function on Dask frames and on plain runs, and return its notes."""
    expected, expected_notes = with_notes(function, runs, *arguments, **options)
    result, notes = with_notes(function, lazy or scattered(runs), *arguments, **options)
    assert len(expected)
    assert_same(result, expected)
    assert notes == expected_notes
    return "\n".join(notes)


def test_every_format_gives_the_result_of_one_process(client, folder):
    method = "rrf(weights=[1, 2, 3, 4])"
    notes = assert_dask_agrees(orf_ir.fuse, folder, method, lazy=read_lazily(folder), depth=20)
    assert "distances" in notes


def test_dask_needs_no_cluster_and_takes_other_runs_beside_its_own(folder):
    runs = {
        "a": pd.read_parquet(folder / "a.parquet"),
        "b": folder / "b.tsv",
        "c": {"1": {"d1": 1}},
    }
    lazy = runs | scattered({"a": runs["a"]})
    assert "c lacks 39 of 40 queries" in assert_dask_agrees(orf_ir.fuse, runs, lazy=lazy)


@pytest.mark.parametrize("sources", [["index"], ["vectors"], ["index", "vectors"]], ids="+".join)
def test_feedback_gives_the_result_of_one_process(client, demo_runs, content, sources):
    options = {source: content[source] for source in sources}
    notes = assert_dask_agrees(orf_ir.fuse, demo_runs, **options)
    assert ("the term index lacks" in notes) == ("index" in sources)


def test_a_fitted_model_brings_its_feedback(client, demo, demo_runs, content):
    model = orf_ir.fit(demo_runs, demo / "qrels.txt", **content)
    assert_dask_agrees(orf_ir.fuse, dict(reversed(demo_runs.items())), model, **content)
    with pytest.raises(InputError, match="fitted with feedback"):
        orf_ir.fuse(scattered(demo_runs), model)


def test_a_model_knows_files_by_name_and_notices_swapped_frames(client, demo, demo_runs):
    paths = [demo / "runs" / name for name in ("bm25.trec", "lsa.trec")]
    by_name = orf_ir.fit(paths, demo / "qrels.txt")
    lazy = [orf_ir.read_run(path, dask=True) for path in reversed(paths)]
    assert_dask_agrees(orf_ir.fuse, paths[::-1], by_name, lazy=lazy)

    frames = [demo_runs[path.name][["qid", "docno", "score"]].copy() for path in paths]
    for frame in frames:
        frame.attrs.clear()
    unnamed = orf_ir.fit(frames, demo / "qrels.txt")
    with pytest.raises(InputError, match="changed places"):
        orf_ir.fuse([dd.from_pandas(frame, npartitions=2) for frame in frames[::-1]], unnamed)


def awkward_runs():
    """Runs of passages for query variants, with repeats, a bad row, and a query's own id."""
    rng = np.random.default_rng(1)
    runs = {}
    for name in ("a", "b"):
        topics, variants, documents, passages = rng.integers(1, [20, 3, 25, 4], (900, 4)).T
        columns = {
            "qid": [f"{topic}-v{variant}" for topic, variant in zip(topics, variants, strict=True)],
            "docno": [f"{doc}#{passage}" for doc, passage in zip(documents, passages, strict=True)],
            "score": np.append(rng.normal(size=899).round(1), np.nan),
        }
        runs[name] = pd.DataFrame(columns)
    return runs


SPLIT_IDS = {"variants": "-", "passages": "#"}
FILTERS = {
    "bad rows": ({}, "skipped 1 bad row"),
    "topics": ({"topics": ["3-v1", "7-v2", "99"]}, "listed topics"),
    "variants": ({"variants": "-"}, "a-v2"),
    "passages": ({"passages": "#", "aggregate": "sum"}, "negative scores"),
    "no passages": ({"passages": "%"}, "no docno holds"),
    "nothing excluded": ({"exclude": ["x"]}, "holds no excluded document"),
    "a query emptied": (
        {"exclude": {"3": dict.fromkeys(map(str, range(25)), 0)}} | SPLIT_IDS,
        "drop",
    ),
    "all at once": (
        {"topics": range(2, 15), "exclude": ["4", "5"], "drop_self": True, "aggregate": "first"}
        | SPLIT_IDS,
        "excluded rows",
    ),
}


@pytest.mark.parametrize(("options", "expected_note"), FILTERS.values(), ids=FILTERS)
def test_filters_give_the_result_of_one_process(client, options, expected_note):
    runs = awkward_runs()
    assert expected_note in assert_dask_agrees(orf_ir.fuse, runs, skip_bad_rows=True, **options)


def test_evaluation_under_filters_gives_the_result_of_one_process(client):
    qrels = {str(topic): {str(doc): doc % 3 for doc in range(1, 15)} for topic in range(4, 23)}
    options = FILTERS["all at once"][0] | {"topics": range(2, 22), "skip_bad_rows": True}
    notes = assert_dask_agrees(orf_ir.evaluate, awkward_runs(), qrels, per_query=True, **options)
    assert "judged queries" in notes


def test_evaluation_notes_repeats_distances_and_strange_docnos(client, demo, demo_runs):
    bm25 = demo_runs["bm25.trec"]
    runs = {
        "repeats": pd.concat([bm25, bm25[:7]]),
        "distances": bm25.assign(score=-bm25["score"]),
        "upper case": bm25.assign(docno=bm25["docno"].str.upper()),
    }
    measures = ["AP", "nDCG@10", "Bpref", "NumRel", "NumRet", "gm_map"]
    notes = assert_dask_agrees(orf_ir.evaluate, runs, demo / "qrels.txt", measures)
    for expected in ("7 repeated documents", "scores rise", "shares no document"):
        assert expected in notes
    assert "shares no document with any other run" in assert_dask_agrees(orf_ir.fuse, runs)


def test_a_lazy_fusion_is_measured_without_being_collected(client, demo, demo_runs, content):
    plain = {"fused": orf_ir.fuse(demo_runs, **content)}
    lazy = {"fused": orf_ir.fuse(scattered(demo_runs), **content)}
    assert_dask_agrees(orf_ir.evaluate, plain, demo / "qrels.txt", lazy=lazy, per_query=True)


def test_one_fall_between_two_partitions_means_that_scores_are_no_distances(client):
    run = pd.DataFrame({"qid": "1", "docno": list("abcd"), "score": [2, 3, 0, 1], "rank": range(4)})
    runs = {"a": run, "b": run.assign(score=[0, 1, 2, 3])}
    lazy = {name: dd.from_pandas(frame, npartitions=2) for name, frame in runs.items()}
    assert assert_dask_agrees(orf_ir.fuse, runs, lazy=lazy).startswith("b: scores rise")


def test_runs_with_no_rows_give_an_empty_fusion(client, demo_runs):
    lazy = {name: run[run["rank"] < 0] for name, run in scattered(demo_runs).items()}
    assert orf_ir.fuse(lazy).compute().empty


def test_other_functions_collect_a_dask_frame(demo, demo_runs, tmp_path):
    orf_ir.write_run(orf_ir.fuse(demo_runs), tmp_path / "plain.trec")
    orf_ir.write_run(orf_ir.fuse(scattered(demo_runs)), tmp_path / "lazy.trec")
    assert (tmp_path / "lazy.trec").read_bytes() == (tmp_path / "plain.trec").read_bytes()

    qrels = orf_ir.read_qrels(demo / "qrels.txt")
    lazy_qrels = dd.from_pandas(qrels, npartitions=2)
    assert orf_ir.fit(scattered(demo_runs), lazy_qrels) == orf_ir.fit(demo_runs, qrels)


def test_read_run_takes_filters(client, demo):
    options = {"topics": ["2", "5"], "exclude": ["d07", "d21"]}
    expected, expected_notes = with_notes(orf_ir.read_run, demo / "runs/lsa.trec", **options)
    rows, notes = with_notes(orf_ir.read_run, demo / "runs/lsa.trec", dask=True, **options)
    assert_same(orf_ir.read_run(rows), expected)
    assert notes == expected_notes


def test_the_task_graph_holds_paths_and_not_the_collection(client, tmp_path):
    docnos = [f"d{number}" for number in range(20_000)]
    documents = pd.DataFrame({"docno": docnos, "text": [f"word {docno}" for docno in docnos]})
    index = orf_ir.TermIndex.from_documents(documents, tmp_path / "terms")
    np.save(tmp_path / "matrix.npy", np.random.default_rng(0).normal(size=(len(docnos), 4)))
    vectors = orf_ir.Vectors(tmp_path / "terms", tmp_path / "matrix.npy")
    runs = [dd.from_pandas(as_frame(run), npartitions=1) for run in random_runs(0)]

    def graph_size(**options):
        fused = orf_ir.fuse(runs, **options)
        return len(distributed.protocol.pickle.dumps(dict(fused.dask)))

    assert graph_size(index=index, vectors=vectors) - graph_size() < 2000


def test_content_that_workers_cannot_open_is_refused(client, demo, demo_runs, content):
    runs = scattered(demo_runs)
    with pytest.raises(InputError, match=r"index\.save"):
        orf_ir.fuse(runs, index=orf_ir.TermIndex.from_documents(demo / "docs.jsonl"))
    in_memory = orf_ir.Vectors(content["vectors"].docnos, content["vectors"].matrix)
    with pytest.raises(InputError, match=r"\.save\(folder\)"):
        orf_ir.fuse(runs, vectors=in_memory)


def test_an_index_or_a_run_that_changes_before_the_job_is_computed_is_an_error(
    client, demo, demo_runs, content, folder
):
    index = content["index"].save(folder / "terms")
    fused = orf_ir.fuse(scattered(demo_runs), index=index)
    orf_ir.TermIndex.from_documents(demo / "docs.jsonl", index.path, overwrite=True)
    with pytest.raises(InputError, match="built again"):
        fused.compute()

    fused = orf_ir.fuse(read_lazily(folder))
    (folder / "d").write_text("new Q0 d1 1 1 t\n")
    with pytest.raises(InputError, match="changed since"):
        fused.compute()


def test_errors_name_the_true_line_and_the_stray_run(client, folder):
    with pytest.raises(InputError, match="shares no query"):
        orf_ir.fuse(read_lazily(folder) | {"stray": {"other": {"a": 1}}})
    with (folder / "d").open("a") as file:
        file.write("1 Q0 x 1 nan t\n")
    with pytest.raises(InputError, match="line 361"):
        orf_ir.read_run(folder / "d", dask=True)


def test_commands_write_the_same_on_a_cluster(client, cli, demo, content):
    on_cluster = ["--scheduler", client.scheduler.address]
    fuse = ["fuse", demo / "runs", "--index", content["index"].path, "--topics", demo / "qrels.txt"]
    fuse += ["--vectors", demo / "doc_vectors.npy", "--docnos", demo / "docs.jsonl"]
    evaluate = ["evaluate", demo / "runs", "--qrels", demo / "qrels.txt", "--per-query"]
    for command in (fuse, evaluate):
        expected = cli(*command)
        with distributed.get_task_stream() as tasks:
            assert cli(*command, *on_cluster) == expected
        assert tasks.data


def test_a_scheduler_that_does_not_answer_is_named(cli, demo):
    with socket.socket() as silent, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        error = cli("fuse", demo / "runs", "--scheduler", address, status=2).err
    assert f"cannot reach a Dask scheduler at {address}" in error


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
def test_feedback_survives_a_worker_that_is_killed_midway(
    client, demo_runs, content, tmp_path, monkeypatch
):
    def die_on_the_second_shard(partition):
        """Each of the two files can be created only once, whichever worker tries."""
        for marker in (tmp_path / "first", tmp_path / "second"):
            try:
                marker.touch(exist_ok=False)
            except FileExistsError:
                continue
            if marker.name == "second":
                os.kill(os.getpid(), signal.SIGKILL)
            break
        return partition

    monkeypatch.setattr("orf_ir.io.runs.shards.SHARD_ROWS", 100)
    processes = set(client.run(os.getpid).values())
    fused = orf_ir.fuse(scattered(demo_runs), **content)
    assert fused.npartitions > 2
    result = fused.map_partitions(die_on_the_second_shard, meta=dd.utils.make_meta(fused)).compute()
    assert_same(result.reset_index(drop=True), orf_ir.fuse(demo_runs, **content))
    client.wait_for_workers(2)
    assert len(processes - set(client.run(os.getpid).values())) == 1
