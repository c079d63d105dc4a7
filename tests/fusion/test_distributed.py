import time

import pandas as pd
import pytest
from samples import as_frame, random_runs

import orf_ir

dd = pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        yield client


@pytest.fixture
def folder(tmp_path):
    first, second, third = (
        as_frame(run) for run in random_runs(0, n_queries=40, n_docs=50, ties=True)
    )
    first.sample(frac=1, random_state=0).to_parquet(tmp_path / "a.parquet", row_group_size=200)
    second.to_csv(tmp_path / "b.tsv", sep="\t", index=False, lineterminator="\r\n")
    third.to_csv(tmp_path / "c.csv.gz", index=False)
    (tmp_path / "d").write_text(
        "".join(f"{q} Q0 d{r} {r} {r} t\n" for r in range(9) for q in range(1, 41))
    )
    return tmp_path


def lazy_runs(folder, monkeypatch):
    monkeypatch.setattr("orf_ir.io.runs.partitions.PARTITION_BYTES", 1500)
    files = [orf_ir.read_run(folder / name, dask=True) for name in ("b.tsv", "c.csv.gz", "d")]
    assert files[0].npartitions > 3
    return [dd.read_parquet(folder / "a.parquet", split_row_groups=True), *files]


def assert_same(result, expected):
    def tidy(frame):
        return frame.astype({"qid": object, "docno": object}).sort_values(
            ["qid", "rank"], ignore_index=True
        )

    pd.testing.assert_frame_equal(tidy(result), tidy(expected), check_exact=True)


@pytest.mark.parametrize("method", ["oiq_copula", "rrf(weights=[1, 2, 3, 4])"])
def test_a_cluster_gives_the_result_of_one_process(client, folder, monkeypatch, method):
    with pytest.warns(orf_ir.Note, match="distances"):
        fused = orf_ir.fuse(lazy_runs(folder, monkeypatch), method, depth=20)
    assert_same(fused.compute(), orf_ir.fuse(folder, method, depth=20))


def test_the_result_survives_a_worker_that_is_killed_part_way(
    client, folder, monkeypatch, tmp_path_factory
):
    marker = tmp_path_factory.mktemp("kill") / "done"

    def die_once(partition):
        import os
        import signal

        try:
            marker.touch(exist_ok=False)
        except FileExistsError:
            time.sleep(0.01)
            return partition
        return os.kill(os.getpid(), signal.SIGKILL)

    fused = orf_ir.fuse(lazy_runs(folder, monkeypatch))
    result = fused.map_partitions(die_once, meta=fused._meta).compute()
    assert marker.exists()
    assert_same(result, orf_ir.fuse(folder))


def test_errors_name_the_true_line_and_the_stray_run(client, folder, monkeypatch):
    with pytest.raises(orf_ir.InputError, match="shares no query"):
        orf_ir.fuse([*lazy_runs(folder, monkeypatch), {"other": {"a": 1}}])
    with (folder / "d").open("a") as file:
        file.write("1 Q0 x 1 nan t\n")
    with pytest.raises(orf_ir.InputError, match="line 361"):
        orf_ir.fuse(lazy_runs(folder, monkeypatch))
