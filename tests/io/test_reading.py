"""Reading runs as people save them, and refusing what is not a run."""

import bz2
import gzip
import json
import lzma
import random
import uuid

import numpy as np
import pandas as pd
import pytest
from samples import as_frame, orders, random_runs

import orf_ir
from orf_ir.io import files

ROWS = [
    ("2", "x", 1, 9.5),
    ("2", "y", 2, 3.0),
    ("2", "w", 3, -1.0),
    ("10", "y", 1, 0.002),
    ("10", "z", 2, 0.001),
]
ORDER = {"2": ["x", "y", "w"], "10": ["y", "z"]}


def lines(pattern, rows=ROWS, shift=0):
    return "".join(pattern.format(q=q, d=d, r=r + shift, s=s) for q, d, r, s in rows)


CLEAN = lines("{q} Q0 {d} {r} {s} tag\n")
AS_SAVED = {
    "tabs": lines("{q}\tQ0\t{d}\t{r}\t{s}\ttag\n"),
    "tabs and spaces": lines("{q}\tQ0\t{d} \t{r}\t  {s}\ttag\n"),
    "padded": lines("  {q}   Q0 {d}   00{r}  {s} tag  \n"),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "joined files": "\ufeff"
    + lines("{q} Q0 {d} {r} {s} t\n", ROWS[:3])
    + "\ufeff"
    + lines("{q} Q0 {d} {r} {s} t\n", ROWS[3:]),
    "blank lines": "\n \n" + CLEAN.replace("\n", "\n\n"),
    "no last newline": CLEAN.strip(),
    "comments": "# made by hand\n" + CLEAN + "#2 Q0 gone 4 99 tag\n",
    "a commented row": CLEAN + "#2 Q0 gone 4 99 tag\n",
    "header": "qid Q0 docno rank score tag\n" + CLEAN,
    "header twice": "qid Q0 docno rank score tag\n" + CLEAN + "qid Q0 docno rank score tag\n",
    "unsorted": lines("{q} Q0 {d} {r} {s} tag\n", [ROWS[i] for i in (4, 1, 3, 2, 0)]),
    "ranks from 0": lines("{q} Q0 {d} {r} {s} tag\n", shift=-1),
    "ranks all 0": lines("{q} 0 {d} 0 {s} tag\n"),
    "no tag": lines("{q} iter {d} {r} {s}\n"),
    "extra columns": lines("{q} Q0 {d} {r} {s} my run, v2\n"),
    "exponents": lines("{q} Q0 {d} {r}.0 {s:+E} tag\n"),
    "tevatron": lines("{q}\t{d}\t{s}\n"),
    "score before rank": lines("{q} {d} {s} {r}\n"),
    "ntcir": "<SYSDESC>BM25, and nothing\nelse</SYSDESC>\n" + lines("{q} 0 {d} {r} {s} tag\n"),
    "json lines": lines('{{"qid": {q}, "docid": "{d}", "score": {s}}}\n'),
    "rank_llm": "".join(
        json.dumps(
            {
                "query": {"qid": q},
                "candidates": [{"docid": d, "score": s} for i, d, _, s in ROWS if i == q],
            }
        )
        + "\n"
        for q in ORDER
    ),
    "mteb": json.dumps(
        {
            "mteb_model_meta": {},
            "default": {"test": {q: {d: s for i, d, _, s in ROWS if i == q} for q in ORDER}},
        }
    ),
    "colbert": lines("{q}\t{d}\t{r}\t{s}\n"),
    "csv": "Query ID,Doc ID,Score\n" + lines("{q},{d},{s}\n") + ",,\n",
    "csv with spaces": "qid, docno, score\n" + lines("{q}, {d}, {s}\n"),
    "csv with text": ",qid,docid,docno,rank,score,query\n"
    + lines('0,{q},7,"{d}",{r},{s},"a, ""b""\nc"\n'),
    "csv without header": lines("{q},Q0,{d},{r},{s},tag\n"),
    "semicolons": "docno;qid;score\n" + lines("{d};{q};{s}\n"),
    "tsv with text": "qid\tquery\tdocno\tscore\n" + lines('{q}\ta "b c\t{d}\t{s}\n'),
    "json": json.dumps(
        {q: {d: s for qid, d, _, s in ROWS[::-1] if qid == q} for q in ORDER}, indent=1
    ),
}


@pytest.mark.parametrize("block", [files.BLOCK_BYTES, 70])
@pytest.mark.parametrize("habit", AS_SAVED)
def test_a_run_as_people_save_it_reads_as_the_clean_one(save, monkeypatch, habit, block):
    clean = orf_ir.read_run(save(CLEAN, "clean"))
    assert orders(clean) == ORDER
    assert list(clean["rank"]) == [0, 1, 2, 0, 1]
    monkeypatch.setattr(files, "BLOCK_BYTES", block)
    pd.testing.assert_frame_equal(orf_ir.read_run(save(AS_SAVED[habit])), clean)


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
@pytest.mark.parametrize("named", [True, False])
def test_compressed_runs(save, compress, named):
    ending = (
        {gzip.compress: ".gz", bz2.compress: ".bz2", lzma.compress: ".xz"}[compress]
        if named
        else ""
    )
    packed = compress(CLEAN.encode())
    assert orders(orf_ir.read_run(save(packed, "run (1)+x" + ending))) == ORDER
    with pytest.raises(orf_ir.InputError, match=r"cut.*cannot be read"):
        orf_ir.read_run(save(packed[:-12], "cut" + ending))


def test_parquet_and_ms_marco(save, tmp_path):
    frame = pd.DataFrame(ROWS, columns=["q_id", "doc_id", "rank", "score"]).astype(
        {"q_id": int, "doc_id": "category"}
    )
    frame.to_parquet(tmp_path / "run.data")
    assert orders(orf_ir.read_run(tmp_path / "run.data")) == ORDER
    assert (
        orders(orf_ir.read_run(save(lines("{q}\t{d}\t{r}\n", [ROWS[i] for i in (4, 1, 3, 0, 2)]))))
        == ORDER
    )


def test_ids_are_text(save):
    ids = ["007", "7", "NA", "null", "1e5", '"x', "d#1", "1.10", "1.1", "é中", "a,b"]
    text = "".join(f"001 Q0 {docno} {rank} {-rank} t\n" for rank, docno in enumerate(ids))
    assert orders(orf_ir.read_run(save(text))) == {"001": ids}
    assert orders(orf_ir.read_run(save("# slow path\n" + text))) == {"001": ids}


@pytest.mark.parametrize("block", [files.BLOCK_BYTES, 50])
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("10 Q0 v 3 nan tag", "score 'nan'"),
        ("10 Q0 v 3 1,5 tag", "score '1,5'"),
        ("10 Q0 v 3 0x1 tag", "score '0x1'"),
        ("10 Q0 v 0.93 3 tag", "rank '0.93'"),
        ("10 Q0 v 3", "4 fields"),
        ("10 Q0 v 3 0.", "5 fields"),
        ("10 Q0  3 0.5 tag", "5 fields"),
        ("10 Q0 my doc 3 0.5 tag", "7 fields"),
        ("10 Q0 v 3 0.5 tag10 Q0 u 4 0.1 tag", "11 fields"),
    ],
)
def test_a_bad_row_is_named_or_skipped(save, monkeypatch, row, cause, block):
    monkeypatch.setattr(files, "BLOCK_BYTES", block)
    path = save(f"\n{CLEAN}{row}\n", "broken.run")
    with pytest.raises(orf_ir.InputError, match=f"broken.run, line 7: .*{cause}"):
        orf_ir.read_run(path)
    with pytest.warns(orf_ir.Note, match="skipped 1 bad row"):
        assert orders(orf_ir.read_run(path, skip_bad_rows=True)) == ORDER


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no rows"),
        ("# nothing\n\n", "no rows"),
        ("qid,docno,score\n", "no rows"),
        ("{}", "no rows"),
        ("1 0 a 1\n1 0 b 0\n", "does not look like a run"),
        ("1 0 17 1\n", "does not look like a run"),
        ("1 a 1\n1 b 1\n1 c 1\n", "does not look like a run"),
        ("1 a 3\n1 b 2\n1 c 1\n", "two ways.*qid docno score"),
        ("1 a 800\n1 b 900\n", "ranks starts at 800"),
        ("1 a 0 0\n1 b 0 0\n", "does not look like a run"),
        ("qid,docno,score\n1,a,1,5\n", "line 2: 4 fields"),
        ('qid,docno,score\n1,"a,1\n1,b,2\n', "line 2: broken quoting"),
        (" qid docno score\n0 1 17 0.5\n", "header names 3 columns"),
        ("qid,docno,score,score\n1,a,1,2\n", "more than one column"),
        ("My run,,\n,,\nqid,docno,score\n1,a,1\n", "'My run,,' comes before its header"),
        ('[{"qid": 1}]', "has no docno"),
        ('{"1": {"a": null}}', "query 1, document a"),
        ('{"1": {"a": 1', "not valid JSON"),
        (CLEAN.encode("utf-16"), "line 1 is not UTF-8"),
        (CLEAN.encode() + b"2 Q0 caf\xe9 4 0 t\n", "line 6 is not UTF-8"),
    ],
)
def test_a_file_of_another_kind_is_refused(save, content, cause):
    with pytest.raises(orf_ir.InputError, match=f"other.*{cause}"):
        orf_ir.read_run(save(content, "other"))


def test_order_is_by_score_then_rank_and_equal_rows_stay_tied(save):
    rows = ["a 2 5", "b 1 5", "c 3 1", "d 3 1", "e 9 7", "f 4 -inf"]
    run = orf_ir.read_run(save("".join(f"1 Q0 {row} t\n" for row in rows)))
    assert list(run["docno"]) == list("ebadcf")
    assert list(run["rank"]) == [0, 1, 2, 3, 3, 5]


def test_a_repeated_document_counts_at_its_best_place(save):
    for content in (
        "1 Q0 a 3 1 t\n1 Q0 b 2 2 t\n1 Q0 a 1 3 t\n",
        '{"1": {"a": 3, "b": 2, "a": 1}}',
    ):
        with pytest.warns(orf_ir.Note, match="1 repeated document"):
            assert list(orf_ir.read_run(save(content))["score"]) == [3, 2]


def test_distances_need_every_query_to_rise(save):
    rising = "1 Q0 c 3 0.9 t\n1 Q0 a 1 0.1 t\n1 Q0 b 2 0.1 t\n"
    with pytest.warns(orf_ir.Note, match="distances"):
        assert orders(orf_ir.fuse(save(rising), "combsum")) == {"1": ["a", "b", "c"]}
    assert orders(orf_ir.fuse(orf_ir.read_run(save(rising)), "combsum")) == {"1": ["a", "b", "c"]}
    assert orders(orf_ir.fuse(save(rising), "combsum(norm=min-max-inverted)")) == {
        "1": ["a", "b", "c"]
    }
    assert orders(orf_ir.fuse(save(rising + "2 Q0 a 1 2 t\n2 Q0 b 2 1 t\n"), "rrf"))["1"] == [
        "c",
        "a",
        "b",
    ]


def test_folders_skip_hidden_files_and_names_may_repeat(tmp_path):
    for folder in ("a", "b"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "run").write_text(CLEAN)
        (tmp_path / folder / ".DS_Store").write_bytes(b"\0\xff")
    table = orf_ir.evaluate(
        [tmp_path / "a", tmp_path / "b", tmp_path / "b" / "run"], {"2": {"x": 1}}
    )
    assert table.index.is_unique
    assert list(table["AP"]) == [1, 1, 1]


def test_frames_take_integer_ids_and_refuse_unsafe_ones():
    frame = pd.DataFrame(
        {"qid": [7, 7], "docno": np.array([10, 2], np.uint8), "score": np.float32([1, 2])}
    )
    assert orders(orf_ir.fuse([frame, {7: {10: 1, 2: 3}}])) == {"7": ["2", "10"]}
    for column, content, cause in [
        ("docno", [1.1, 1.10], "must be text or integers"),
        ("docno", ["a", None], "no value in row 2"),
        ("score", [1, np.nan], "document 2: the score nan"),
        ("score", ["high", "low"], "must hold numbers"),
    ]:
        with pytest.raises(orf_ir.InputError, match=cause):
            orf_ir.fuse([frame.assign(**{column: content})])
    with pytest.raises(orf_ir.InputError, match="needs the columns"):
        orf_ir.fuse([frame.drop(columns="score")])


def test_ids_with_spaces_hashes_and_quotes(save):
    assert orders(orf_ir.read_run(save("q1\tQ0\tApollo 11\t1\t9.5\tt\n"))) == {"q1": ["Apollo 11"]}
    assert orf_ir.read_qrels(save("q1\t0\tPier 39\t0\n")).to_numpy().tolist() == [
        ["q1", "Pier 39", 0]
    ]
    assert orders(orf_ir.read_run(save("query,docno,score\n#metoo movement,a,1\n"))) == {
        "#metoo movement": ["a"]
    }
    assert orders(orf_ir.read_run(save('qid\tdocno\tscore\n1\t"""X""_(film)"\t1\n'))) == {
        "1": ['"X"_(film)']
    }
    assert orders(
        orf_ir.read_run(save(f'qid,docno,score,text\n1,5" disk,2,x\n1,b,1,"{"y" * 180_000}"\n'))
    ) == {"1": ['5" disk', "b"]}


def test_whole_scores_before_ranks_are_not_read_upside_down(save):
    assert orders(orf_ir.read_run(save("1 a 30 1\n1 b 20 2\n1 c 10 3\n"))) == {"1": ["a", "b", "c"]}


@pytest.mark.parametrize(
    "read", [orf_ir.read_run, orf_ir.read_qrels, orf_ir.read_topics, orf_ir.check]
)
def test_input_past_the_limits_is_refused(save, read):
    with pytest.raises(orf_ir.InputError, match="limit of 16 MiB"):
        read(save(gzip.compress(b"a" * (20 << 20), 1), "long.gz"))
    with pytest.raises(orf_ir.InputError, match="cannot be read"):
        read(save(b"\x28\xb5\x2f\xfd" + b"\xff" * 50, "damaged.zst"))
    if read is not orf_ir.check:
        with pytest.raises(orf_ir.InputError, match="nested too deeply"):
            read(save('{"a":' * 200_000 + "1" + "}" * 200_000))


@pytest.mark.parametrize("ending", ["trec", "json", "parquet", "lz4"])
def test_ranx_files(tmp_path, ending):
    ranx = pytest.importorskip("ranx")
    ranx.Run({q: {d: s for qid, d, _, s in ROWS if qid == q} for q in ORDER}, "r").save(
        str(tmp_path / f"r.{ending}")
    )
    assert orders(orf_ir.read_run(tmp_path / f"r.{ending}")) == ORDER


@pytest.mark.parametrize("seed", range(4))
def test_damaged_files_give_a_result_or_a_clear_error(save, tmp_path, seed):
    rng = random.Random(seed)
    as_frame(random_runs(0)[0]).to_parquet(tmp_path / "sound")
    originals = [text.encode() for text in (*AS_SAVED.values(), "1 0 a 1\n1 0 b 0\n")]
    originals += [pack(CLEAN.encode()) for pack in (gzip.compress, bz2.compress, lzma.compress)]
    originals.append((tmp_path / "sound").read_bytes())
    noise = [
        b"",
        b"\0",
        b"\xff",
        b'"',
        b",",
        b"\t",
        b" ",
        b"\n",
        b"#",
        b"{",
        b"-",
        b"inf",
        b"1e999",
        b"\xc2\xa0",
        b"\x0c",
    ]
    outcomes = set()
    for _ in range(300):
        data = rng.choice(originals)
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(data) + 1)
            data = data[:at] + rng.choice(noise) + data[at + rng.choice([0, 1, 5, 10_000]) :]
        for read in (orf_ir.fuse, orf_ir.read_qrels, orf_ir.read_topics):
            try:
                outcomes.add(len(read(save(data, "damaged"))) > 0)
            except orf_ir.InputError as error:
                outcomes.add("error" if "damaged" in str(error) else str(error))
    assert outcomes == {True, "error"}


def test_a_passages_id_wins_over_its_parents(save):
    frame = pd.DataFrame({"qid": "1", "docid": "doc", "pid": ["p1", "p2"], "score": [2, 1]})
    hits = frame.drop(columns="qid").to_dict("records")
    for run in (
        frame,
        save(frame.to_csv(index=False), "table"),
        save(frame.to_json(orient="records", lines=True), "rows"),
        save(json.dumps({"qid": "1", "candidates": hits}), "lists"),
    ):
        assert orders(orf_ir.read_run(run)) == {"1": ["p1", "p2"]}


def test_padding_is_no_document(save):
    padded = {"1": {"7": 0.9, "-10": 0.5, "-1": -3.4e38}}
    text = "1 Q0 7 1 0.9 t\n1 Q0 -10 2 0.5 t\n1 Q0 -1 3 -3.4e38 t\n"
    for run in (padded, as_frame(padded).astype({"docno": int}), save(text)):
        with pytest.warns(orf_ir.Note, match="dropped 1 row with the docno -1.*padding"):
            assert orders(orf_ir.read_run(run)) == {"1": ["7", "-10"]}


def test_uuids_are_ids():
    ids = [uuid.UUID(int=1), uuid.UUID(int=2)]
    run = {"1": {ids[0]: 2, ids[1]: 1}}
    for source in (run, as_frame(run)):
        assert orders(orf_ir.read_run(source)) == {"1": [str(one) for one in ids]}


@pytest.mark.parametrize("step", [1, -1])
def test_the_first_json_record_decides_nothing(save, step):
    def saved(*records):
        return save("".join(json.dumps({"qid": 1, **one}) + "\n" for one in records[::step]))

    with pytest.raises(orf_ir.InputError, match="document a: the score"):
        orf_ir.read_run(saved({"docno": "a", "rank": 1}, {"docno": "b", "rank": 2, "score": 5}))
    with pytest.raises(orf_ir.InputError, match="the docno is empty"):
        orf_ir.read_run(saved({"docid": 3, "score": 1}, {"docid": 4, "docno": "b", "score": 5}))
    some_ranks = saved({"docno": "a", "score": 1}, {"docno": "b", "rank": 1, "score": 5})
    assert orders(orf_ir.read_run(some_ranks)) == {"1": ["b", "a"]}


@pytest.mark.parametrize("block", [files.BLOCK_BYTES, 20, 500])
def test_json_objects_may_follow_one_another(save, monkeypatch, block):
    monkeypatch.setattr(files, "BLOCK_BYTES", block)
    records = [{"qid": 1, "docno": f"d{n}", "score": -n} for n in range(2000)]
    text = "\n".join(json.dumps(record, indent=1) for record in records)
    for content in (text, text.replace("\n", "")):
        assert list(orf_ir.read_run(save(content))["score"]) == [-n for n in range(2000)]
    with pytest.raises(orf_ir.InputError, match="line 9998 is not valid JSON"):
        orf_ir.read_run(save(text.replace('"d1999"', "d1999")))
    with pytest.raises(orf_ir.InputError, match="line 9999 is not valid JSON"):
        orf_ir.read_run(save(text.removesuffix("}")))


def test_a_spreadsheets_error_value_starts_no_comment(save):
    run = save("#N/A Q0 a 1 2 t\n1 Q0 b 1 2 t\n#N/A Q0 c 2 1 t\n#2 Q0 gone 1 1 t\n")
    assert orders(orf_ir.read_run(run)) == {"1": ["b"], "#N/A": ["a", "c"]}


def test_docnos_that_lost_their_leading_zeros_are_reported():
    padded = {"1": {"0042": 2, "1234": 1}}
    plain = {"1": {"42": 2, "1234": 1}}
    with pytest.warns(orf_ir.Note, match="run2: .*'42' where run1 has '0042'"):
        orf_ir.fuse([padded, plain])
    with pytest.warns(orf_ir.Note, match="qrels.*'42' where run1 has '0042'"):
        orf_ir.evaluate([padded], plain, "AP")
    with pytest.warns(orf_ir.Note, match="exclude.*'42' where run1 has '0042'"):
        orf_ir.read_run(padded | {"2": {"x": 1}}, exclude=[42, 1234])
