"""Reading qrels and judging tasks, and merging them."""

import csv
import json
import random
from collections import Counter

import pandas as pd
import pytest
from samples import orders

import orf_ir
from orf_ir.io import files


@pytest.mark.parametrize(
    "content",
    [
        "1 0 a 2\n1 0 b -1\n02 0 007 0\n",
        "\ufeff# judged\r\n1\t0.5\ta\t2\r\n1  Q0 b -1\r\n02 0 007 0.0\r\n1 0 a 2",
        "query-id\tcorpus-id\tscore\n1\ta\t2\n1\tb\t-1\n02\t007\t0\n",
        '{"1": {"a": 2, "b": -1}, "02": {"007": 0}}',
        "1 a 2\n1 b -1\n02 007 0\n",
        "1 a L2\n1 b -1\n02 007 L0\n",
        "".join(
            json.dumps({"query-id": qid, "corpus-id": docno, "score": label}) + "\n"
            for qid, docno, label in [["1", "a", 2], ["1", "b", -1], ["02", "007", 0]]
        ),
    ],
)
def test_qrels_formats(save, content):
    assert orf_ir.read_qrels(save(content)).to_numpy().tolist() == [
        ["1", "a", 2],
        ["1", "b", -1],
        ["02", "007", 0],
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("1 Q0 a 1 9.5 tag\n", "does not look like qrels"),
        ("1 0 a 1\n1 0 b yes\n", "line 2: the label 'yes'"),
        ("1 28 0 0\n1 35 0 0\n", "does not look like qrels"),
        ("1 0 a 1\n1 0 a 0\n", "two labels"),
        ("", "no rows"),
        ("qid,docno,text\n1,a,x\n", "has no label"),
        ("qid,docno,label\n1,a,\n", "every label is blank"),
        ("qid,docno,label\n1,a,1\n1,b,maybe\n", "line 3: the label 'maybe'"),
        ("qid\tdocno\tlabel\n1\ta\t1\n1\tc\t1\n1\tb\n", "line 4: 2 fields"),
        ("qid,docno,text,label\n1,a,x,1\n1,b,2\n", "line 3: 3 fields"),
        ('{"qid": 1, "docno": "a", "label": "maybe"}', "query 1, document a: the label"),
    ],
)
def test_bad_qrels(save, content, cause):
    with pytest.raises(orf_ir.InputError, match=cause):
        orf_ir.read_qrels(save(content))


def rows_of(source, **options):
    return orf_ir.read_qrels(source, **options).to_numpy().tolist()


@pytest.mark.parametrize(("rule", "label"), [("first", 0), ("majority", 1), ("max", 3)])
def test_a_rule_settles_different_labels(save, rule, label):
    # The second columns differ, but no file has subtopics.
    lines = ["1 0 a 0\n", "1 Q0 a 1\n1 Q0 b 2\n", "1 7 a 1\n", "1 4.5 a 3\n"]
    sources = [save(text, f"judge{number}") for number, text in enumerate(lines)]
    assert rows_of(sources, merge=rule) == [["1", "a", label], ["1", "b", 2]]
    with pytest.raises(orf_ir.InputError, match=r"two labels, 0 and 1.*--merge.*first, majority"):
        orf_ir.read_qrels(sources)


@pytest.mark.parametrize("seed", range(5))
def test_merging_equals_a_plain_count(seed):
    rng = random.Random(seed)
    judges = [
        {qid: {docno: rng.randint(-1, 2) for docno in rng.sample("abcdef", 4)} for qid in "123"}
        for _ in range(5)
    ]
    given = {}
    for judge in judges:
        for qid, labels in judge.items():
            for docno, label in labels.items():
                given.setdefault((qid, docno), []).append(label)
    rules = {
        "first": lambda labels: labels[0],
        "max": max,
        "majority": lambda labels: Counter(labels).most_common(1)[0][0],
    }
    for rule, settle in rules.items():
        expected = sorted([*pair, settle(labels)] for pair, labels in given.items())
        assert sorted(rows_of(judges, merge=rule)) == expected


def test_the_rule_reaches_evaluation_and_is_checked():
    run = {"1": {"a": 2, "b": 1}}
    human = {"1": {"a": 0}}
    model = {"1": {"a": 1, "b": 1}}
    assert orf_ir.evaluate([run], [human, model], "RR", merge="first")["RR"].item() == 0.5
    assert orf_ir.evaluate([run], [human, model], "RR", merge="max")["RR"].item() == 1
    with pytest.raises(orf_ir.InputError, match="merge must be one of"):
        orf_ir.read_qrels(human, merge="mean")


def test_subtopics_are_merged_one_by_one(save):
    first = save("1 1 a 0\n1 2 a 1\n", "first")
    second = save("1 1 a 2\n1 2 b 1\n", "second")
    assert rows_of([first, second], merge="first") == [
        ["1", "a", 0, "1"],
        ["1", "a", 1, "2"],
        ["1", "b", 1, "2"],
    ]
    with pytest.raises(orf_ir.InputError, match="first names subtopics"):
        orf_ir.read_qrels([first, {"1": {"a": 2}}], merge="first")


@pytest.mark.parametrize("rounds", [("0.5", "1"), ("1.5", "2"), ("4.5", "5"), ("3.0", "3.5")])
def test_rounds_of_judging_are_not_subtopics(save, rounds):
    path = save(f"1 {rounds[0]} a 2\n1 {rounds[1]} b 0\n")
    assert rows_of(path) == [["1", "a", 2], ["1", "b", 0]]


def test_qrels_that_spell_ids_differently_are_not_merged_in_silence():
    with pytest.warns(orf_ir.Note, match=r"'51' where qrels 1 has '051'.*padded"):
        orf_ir.read_qrels([{"051": {"a": 1}, "100": {"a": 1}}, {"51": {"b": 1}, "100": {"b": 1}}])
    with pytest.warns(orf_ir.Note, match=r"'42' where qrels 1 has '042'.*padded"):
        orf_ir.read_qrels([{"1": {"042": 1, "100": 1}}, {"1": {"42": 1, "100": 1}}])


TASKS = pd.DataFrame(
    [
        ("1", "007", "tides", "", None),
        ("1", "a", "tides", 'The "moon",\r\n\n# pulls\tthe sea;\n1,z,x,y,3', 2),
        ("1", "b", "tides", '"Plain text', 0),
        ("2", "a", "wind", "é中 " * 40, None),
        ("2", "c", "wind", "qid", 1),
    ],
    columns=["qid", "docno", "query", "text", "label"],
)
JUDGED = [["1", "a", 2], ["1", "b", 0], ["2", "c", 1]]


def records_without_blanks():
    return [row.dropna().to_dict() for _, row in TASKS.iterrows()]


SAVED_TASKS = {
    "csv": TASKS.to_csv(index=False),
    "tsv": TASKS.to_csv(index=False, sep="\t"),
    "a spreadsheet's csv": "\ufeff"
    + TASKS.to_csv(index=False, sep=";", lineterminator="\r\n", float_format="%d")
    + ";;;;\r\n",
    "all quoted": TASKS.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "label first": TASKS.iloc[:, ::-1].to_csv(index=False),
    "label first, with tabs": TASKS.iloc[:, ::-1].to_csv(index=False, sep="\t"),
    "null as a word": TASKS.to_csv(index=False, na_rep="null"),
    "no last tab": TASKS.assign(text="x").to_csv(index=False, sep="\t").replace("\t\n", "\n"),
    "tsv with no quoting": TASKS.assign(text=['"a', "b", 'c"', "d", "e"]).to_csv(
        index=False, sep="\t", quoting=csv.QUOTE_NONE
    ),
    "json lines": TASKS.to_json(orient="records", lines=True),
    "no key for a blank": "".join(json.dumps(row) + "\n" for row in records_without_blanks()),
    "json objects": "\n".join(json.dumps(row, indent=1) for row in records_without_blanks()),
}


@pytest.mark.parametrize("block", [files.BLOCK_BYTES, 70])
@pytest.mark.parametrize("form", SAVED_TASKS)
def test_judging_tasks_read_back_as_qrels(save, monkeypatch, form, block):
    monkeypatch.setattr(files, "BLOCK_BYTES", block)
    path = save(SAVED_TASKS[form])
    with pytest.warns(orf_ir.Note, match="blank in 2 of 5 rows"):
        assert rows_of(path) == JUDGED
    run = {"1": {"a": 3, "b": 2, "007": 1}, "2": {"a": 2, "c": 1}}
    assert orders(orf_ir.fuse([run], exclude=path)) == {"1": ["007"], "2": ["a"]}


def test_blank_labels_are_unjudged_in_frames_and_dicts_too(tmp_path):
    TASKS.to_parquet(tmp_path / "tasks")
    for source in (
        tmp_path / "tasks",
        TASKS,
        TASKS.astype({"label": "Int64"}),
        TASKS.assign(label=["", "2", "0", " ", "1"]),
        TASKS.assign(label=["", 2, 0, None, 1]),
        {"1": {"007": None, "a": 2, "b": 0}, "2": {"a": "", "c": 1}},
    ):
        assert rows_of(source) == JUDGED


def test_a_long_task_file_may_have_labels_in_only_some_blocks(save, monkeypatch):
    monkeypatch.setattr(files, "BLOCK_BYTES", 1000)
    tasks = [{"qid": "1", "docno": f"d{n}", "text": "line\n" * 200} for n in range(300)]
    tasks[250]["label"] = 1
    as_json = "".join(json.dumps(task) + "\n" for task in tasks)
    for content in (as_json, pd.DataFrame(tasks).to_csv(index=False, sep="\t")):
        with pytest.warns(orf_ir.Note, match="blank in 299 of 300 rows"):
            assert rows_of(save(content)) == [["1", "d250", 1]]
