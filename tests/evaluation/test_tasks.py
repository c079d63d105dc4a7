"""The files that `pool` writes, and their way back as qrels."""

import csv
import gzip
import json

import pandas as pd
import pytest
from samples import campaign, ranking
from scipy import stats

import orf_ir

TEXTS = {
    "007": "=HYPERLINK(1)",
    "NA": ' \n@risk, "quoted"\tand\r\nbroken\0',
    "1e5": "-5 °C in Москва",
    "-3": "long " * 40_000,
}


@pytest.fixture
def arguments(save):
    run = "".join(f"01 Q0 {docno} {rank} {-rank} r\n" for rank, docno in enumerate(TEXTS, 1))
    documents = "".join(json.dumps({"id": key, "text": text}) + "\n" for key, text in TEXTS.items())
    return [
        *("pool", save(run), "--depth", 10),
        *("--documents", save(documents, "docs.jsonl")),
        *("--topics", save("01\t+tides\n", "topics.tsv")),
    ]


def read_table(path):
    separator = "," if path.suffix == ".csv" else "\t"
    return pd.read_csv(path, sep=separator, dtype=str, keep_default_na=False), separator


def labels_in(path):
    qrels = orf_ir.read_qrels(path)
    assert set(qrels["qid"]) == {"01"}
    return dict(zip(qrels["docno"], qrels["label"], strict=True))


def test_json_lines_hold_the_texts_whole_and_come_back_as_qrels(cli, arguments, save):
    tasks = [json.loads(line) for line in cli(*arguments).out.splitlines()]
    assert {task["docno"]: task["text"].strip() for task in tasks} == {
        docno: text.strip() for docno, text in TEXTS.items()
    }
    assert {(task["query"], task["label"]) for task in tasks} == {("+tides", None)}

    labels = {"007": 2, "NA": 0}
    filled = [json.dumps(task | {"label": labels.get(task["docno"])}) for task in tasks]
    assert labels_in(save("\n".join(filled), "filled.jsonl")) == labels


@pytest.mark.parametrize("name", ["tasks.csv", "tasks.tsv"])
def test_tables_stay_text_in_a_spreadsheet_and_come_back_as_qrels(cli, arguments, tmp_path, name):
    path = tmp_path / name
    cli(*arguments, "-o", path)
    tasks, separator = read_table(path)
    assert list(tasks) == ["qid", "docno", "query", "text", "label"]
    texts = dict(zip(tasks["docno"], tasks["text"], strict=True))
    assert texts["007"] == "'=HYPERLINK(1)"
    assert texts["NA"] == '\'@risk, "quoted" and broken'
    assert texts["1e5"] == "'-5 °C in Москва"
    assert set(tasks["query"]) == {"'+tides"}

    tasks["label"] = tasks["docno"].map({"007": "2", "NA": "0"})
    tasks.to_csv(path, sep=separator, index=False)
    assert labels_in(path) == {"007": 2, "NA": 0}
    second_round = cli(*arguments[:4], "--exclude", path).out
    assert sorted(second_round.splitlines()) == ["01 -3", "01 1e5"]


def test_an_id_that_a_spreadsheet_would_run_is_refused_in_a_table(cli, save, tmp_path):
    run = save("1 Q0 =1+1 1 1 r\n")
    assert ".jsonl" in cli("pool", run, "--depth", 1, "-o", tmp_path / "out.csv", status=2).err
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize("name", ["pool.jsonl", "pool.JSONL.gz", "pool.csv", "pool.tsv"])
def test_a_plain_pool_follows_its_files_name_and_can_be_excluded(cli, demo, tmp_path, name):
    command = ["pool", demo / "runs", "--budget"]
    expected = [line.split() for line in cli(*command, 20).out.splitlines()]
    path = tmp_path / name
    cli(*command, 10, "-o", path)
    data = path.read_bytes()
    lines = (gzip.decompress(data) if name.endswith(".gz") else data).decode().splitlines()
    if "jsonl" in name.lower():
        records = map(json.loads, lines)
    else:
        records = csv.DictReader(lines, delimiter="," if name.endswith("csv") else "\t")
    assert [[record["qid"], record["docno"]] for record in records] == expected[:10]
    second_round = cli(*command, 10, "--exclude", path).out
    assert [line.split() for line in second_round.splitlines()] == expected[10:]


def test_a_format_that_is_not_written_is_refused(cli, demo, tmp_path):
    error = cli("pool", demo / "runs", "--depth", 1, "-o", tmp_path / "p.parquet", status=2).err
    assert "use .jsonl, .csv or .tsv" in error


def test_tasks_are_grouped_by_topic_in_a_seeded_order_that_hides_the_ranks():
    runs, _ = campaign(0)
    sources = {
        "documents": [{"docno": f"d{number}", "text": f"text {number}"} for number in range(120)],
        "topics": pd.DataFrame({"qid": range(20), "query": "tides"}),
    }
    tasks = orf_ir.pool(runs, budget=300, **sources)
    chosen = orf_ir.pool(runs, budget=300).reset_index(names="priority")
    assert list(tasks["qid"]) == sorted(chosen["qid"], key=int)
    assert list(tasks["text"]) == [f"text {docno[1:]}" for docno in tasks["docno"]]
    assert tasks["label"].isna().all()

    joined = tasks.merge(chosen)
    assert len(joined) == 300
    assert abs(stats.spearmanr(joined.groupby("qid").cumcount(), joined["priority"])[0]) < 0.15
    assert tasks.equals(orf_ir.pool(runs, budget=300, **sources))
    assert not orf_ir.pool(runs, 3, **sources).equals(orf_ir.pool(runs, 3, seed=1, **sources))

    tasks.loc[:9, "label"] = 1
    assert len(orf_ir.read_qrels(tasks)) == 10


def test_documents_that_the_collection_lacks_are_reported():
    def pool(*docnos):
        documents = [{"docno": docno, "text": f"text {n}"} for n, docno in enumerate(docnos)]
        topics = pd.DataFrame({"qid": ["1"], "query": ["tides"]})
        return orf_ir.pool([ranking("a", "b")], 2, documents=documents, topics=topics)

    with pytest.warns(orf_ir.Note, match="lack 1 docno of the pool, such as 'b'"):
        assert sorted(pool("a")["text"]) == ["", "text 0"]
    with pytest.raises(orf_ir.InputError, match=r"shares no docno.*'a'.*'A'"):
        pool("A", "B")
    with pytest.raises(orf_ir.InputError, match="two different texts"):
        pool("a", "b", "a")


@pytest.mark.parametrize("topics", [None, ["1"]])
def test_tasks_need_the_queries(topics):
    with pytest.raises(orf_ir.InputError, match="give the topics too"):
        orf_ir.pool([ranking("a")], 1, documents=[{"docno": "a", "text": "x"}], topics=topics)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("tasks.csv", "qid,docno,query,text,label\n01,007,q,t,1\n01,NA,q,t,\n"),
        ("tasks.jsonl", '{"qid": "01", "docno": "007", "label": 0}\n'),
        ("pool.txt", "01 007 2\n"),
    ],
)
def test_pooling_again_replaces_blank_tasks_but_not_labels(cli, arguments, save, name, content):
    path = save("", name)
    cli(*arguments, "-o", path)
    cli(*arguments, "-o", path)
    save(content, name)
    assert "holds labels" in cli(*arguments, "-o", path, status=2).err
    assert path.read_text() == content


def test_the_queries_may_be_a_dict():
    documents = [{"docno": "a", "text": "the moon"}]
    tasks = orf_ir.pool([{"1": {"a": 1.0}}], 1, documents=documents, topics={1: "tides"})
    assert tasks.loc[0, ["query", "text"]].tolist() == ["tides", "the moon"]
