"""Every document is read whole, from every format, or the file is refused with the cause."""

import csv
import gzip
import json
import random
import warnings

import pandas as pd
import pytest

from orf_ir import InputError, Note, TermIndex
from orf_ir.io import files
from orf_ir.io.documents import read_documents

EXPECTED = {"007": "Cats purr", "8": "bark"}


def texts_of(source, **options):
    documents = read_documents(source, **options)
    return {document["docno"]: " ".join(document["text"].split()) for document in documents}


def json_lines(*records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


FILES = {
    "BEIR": json_lines(
        {"_id": "007", "title": "Cats", "text": "purr"}, {"_id": 8, "title": None, "text": "bark"}
    ),
    "a title only after the first record": json_lines(
        {"id": 8, "text": "bark"}, {"id": "007", "title": "Cats", "text": "purr"}
    ),
    "two names for the text": json_lines(
        {"id": "007", "title": "Cats", "text": "purr"}, {"docid": 8, "title": "", "body": "bark"}
    ),
    "two columns of text, each half filled": "id,text,contents\n007,Cats purr,\n8,,bark\n",
    "an abstract and a body": "id,body,abstract\n007,purr,Cats\n8,,bark\n",
    "an abstract and a full text": "id,abstract,full_text\n007,Cats,purr\n8,,bark\n",
    "a list of sentences": json_lines(
        {"id": "007", "text": ["Cats", "purr"]}, {"id": 8, "title": "bark"}
    ),
    "a JSON list": '[{"id": "007", "contents": "Cats purr"}, {"id": "8", "contents": "bark"}]',
    "JSON objects": '{\n "id": "007",\n "text": "Cats purr"\n}\n{\n "id": 8,\n "text": "bark"\n}',
    "MS MARCO": "007\tCats purr\n8\tbark\n",
    "MS MARCO, all quoted": '"007"\t"Cats purr"\n"8"\t"bark"\n',
    "MS MARCO v2 passages": json_lines(
        {"pid": "007", "passage": "Cats purr", "spans": "(0,9)", "docid": "parent"},
        {"pid": "8", "passage": "bark", "spans": "(10,14)", "docid": "parent"},
    ),
    "MS MARCO v2 documents": json_lines(
        {"url": "u", "title": "Cats", "headings": "", "body": "purr", "docid": "007"},
        {"url": "v", "title": "", "headings": "", "body": "bark", "docid": "8"},
    ),
    "CSV": 'id,title,text\r\n007,Cats,"purr\n"\r\n8,,bark\r\n',
    "a spreadsheet's CSV": 'sep=,\ntext, docno\nCats purr, 007\n  \nbark, "8"\n',
    "two tables joined": "id\ttext\n007\tCats purr\nid\ttext\n8\tbark\n",
    "a quoted TSV": 'id\ttext\ttitle\n007\t"purr\n\n"\t"Cats\t"\n"8"\tbark\t\n',
    "TREC markup": (
        "<DOC>\n<DOCNO> 007 </DOCNO><DOCID>1</DOCID>\n<HEADLINE><P>Cats</P></HEADLINE>\n"
        "<TEXT><F P=100>purr</F><!-- PJG 4700 --></TEXT>\n</DOC>\n"
        "<doc><docno>8</docno><dochdr>HTTP/1.1</dochdr><style>a{}</style>&#98;ark</doc>\n"
    ),
    "web pages with tags in their headers and scripts": (
        "<DOC><DOCNO>007</DOCNO><DOCHDR>Link: <x>; rel=next</DOCHDR>Cats"
        "<script>write('<b>junk</b>'); more()</script>purr</DOC>"
        "<DOC><DOCNO>8</DOCNO><script src='a'/>bark<script>junk</script></DOC>"
    ),
    "markup with attributes": (
        '<?xml version="1.0"?>\n<all>\n<doc id="007" title="Cats">purr</doc>\n'
        '<doc id="8">bark</doc></all>'
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_same_index(cli, save, tmp_path, name):
    path = save(gzip.compress(FILES[name].encode()), "documents.gz")
    assert "of 2 documents" in cli("index", path, "-o", tmp_path / "terms").err
    for index in (TermIndex(tmp_path / "terms"), TermIndex.from_documents(save(FILES[name]))):
        rows = index.statistics.counts.toarray().tolist()
        counts = dict(zip(index.statistics.docnos.texts.to_pylist(), rows, strict=True))
        assert index.terms == ["bark", "cat", "purr"]
        assert counts == {"007": [0, 1, 1], "8": [1, 0, 0]}


def test_parquet_shards_are_read_without_their_vectors(save, tmp_path):
    frame = pd.DataFrame(
        {"_id": ["007", "8"], "title": ["Cats", None], "text": ["purr", "bark"], "emb": [[1.0]] * 2}
    )
    save("", "shards/_SUCCESS")
    frame[:1].to_parquet(tmp_path / "shards" / "part-0")
    frame[1:].to_parquet(tmp_path / "shards" / "part-1")
    assert texts_of(tmp_path / "shards") == EXPECTED


def test_a_folder_of_text_files_is_a_document_for_each(save, tmp_path):
    paths = [save("Cats\n\npurr\n", "notes/007.txt"), save("\ufeffbark", "notes/8.md")]
    assert texts_of(tmp_path / "notes") == texts_of(paths) == EXPECTED
    save("1\tone", "notes/old/a.b.txt")
    save(gzip.compress(b"two"), "notes/c.txt.gz")
    assert texts_of(tmp_path / "notes") == {**EXPECTED, "old/a.b": "1 one", "c": "two"}


@pytest.mark.parametrize("name", ["MS MARCO", "BEIR", "CSV", "TREC markup"])
def test_files_of_records_may_be_named_txt(save, name):
    assert texts_of(save(FILES[name], "shards/part0.txt").parent) == EXPECTED


def test_plain_text_beside_a_table_is_refused(save):
    save("Read me", "mixed/about.txt")
    with pytest.raises(InputError, match="holds many documents"):
        texts_of(save(FILES["MS MARCO"], "mixed/collection.txt").parent)


def test_a_folder_is_read_in_natural_order_and_a_list_in_its_own(save, tmp_path):
    paths = [save(f"{number}\tsome words", f"shards/docs{number}.tsv") for number in range(12)]
    assert list(texts_of(tmp_path / "shards")) == [str(number) for number in range(12)]
    with pytest.warns(Note, match=r"docs11.tsv before .*docs2.tsv"):
        assert list(texts_of(sorted(paths)))[:4] == ["0", "1", "10", "11"]


def test_folders_that_hold_only_folders_are_searched(save, tmp_path):
    save("007\tCats purr", "disk/a/1")
    save("8\tbark", "disk/b/c/2")
    assert texts_of(tmp_path / "disk") == EXPECTED


def test_a_folder_with_queries_is_refused(save):
    save(FILES["BEIR"], "set/corpus.jsonl")
    queries = save(json_lines({"_id": "q1", "text": "why"}), "set/queries.jsonl")
    with pytest.raises(InputError, match=r"queries\.jsonl holds queries.*corpus\.jsonl"):
        texts_of(queries.parent)


@pytest.mark.parametrize("queries", ["queries/test-00000.jsonl", "dev/query.jsonl"])
def test_queries_in_a_subfolder_are_refused(save, tmp_path, queries):
    save(FILES["BEIR"], "set/corpus/part.jsonl")
    save(json_lines({"_id": "q1", "text": "why"}), f"set/{queries}")
    with pytest.raises(InputError, match=r"holds queries.*corpus/part\.jsonl"):
        texts_of(tmp_path / "set")


def test_queries_that_a_glob_caught_are_refused_but_may_be_read_alone(save):
    corpus = save(FILES["BEIR"], "hot_topics.jsonl")
    queries = save(json_lines({"_id": "q1", "text": "why"}), "queries.jsonl")
    with pytest.raises(InputError, match=r"queries\.jsonl holds queries"):
        texts_of([corpus, queries])
    assert texts_of(corpus) == EXPECTED
    assert texts_of(queries) == {"q1": "why"}


def test_a_readme_does_not_stand_in_for_the_shards_below_it(save, tmp_path):
    save("About these documents", "set/README.md")
    save(FILES["BEIR"], "set/data/train-00000.jsonl")
    with pytest.raises(InputError, match=r"only README\.md.*data"):
        texts_of(tmp_path / "set")


def test_one_other_file_does_not_hide_the_texts_of_subfolders(save, tmp_path):
    save("Cats purr", "notes/007.md")
    save(b"\x89PNG", "notes/pictures/cat.png")
    assert texts_of(tmp_path / "notes") == {"007": "Cats purr"}
    save("bark", "notes/old/8.md")
    with pytest.raises(InputError, match=r"text files and others, such as pictures/cat\.png"):
        texts_of(tmp_path / "notes")


def test_further_columns_of_a_tsv_without_a_header_are_text(save):
    path = save("1\thttp://a.org/1\tCats\tpurr\n2\thttp://a.org/2\t\tbark\n")
    assert texts_of(path) == {"1": "http://a.org/1 Cats purr", "2": "http://a.org/2 bark"}


@pytest.mark.parametrize("writer", ["tsv", "csv", "json", "parquet", "frame"])
def test_any_table_is_read_once_its_columns_are_named(cli, tmp_path, writer):
    frame = pd.DataFrame({"summary": EXPECTED.values(), "id": 0, "pmid": list(EXPECTED)})
    path = tmp_path / "papers"
    if writer == "json":
        frame.to_json(path, orient="records")
    elif writer == "parquet":
        frame.to_parquet(path)
    else:
        frame.to_csv(path, sep="\t" if writer == "tsv" else ",", index=False)
    source = frame if writer == "frame" else path
    assert texts_of(source, id_field="pmid", fields="summary") == EXPECTED
    index = TermIndex.from_documents(source, id_field="pmid", fields="summary")
    cli("index", path, "--id-field", "pmid", "--fields", "summary", "-o", tmp_path / "terms")
    assert index.terms == TermIndex(tmp_path / "terms").terms == ["bark", "cat", "purr"]


def test_a_named_field_may_be_missing_from_any_record():
    records = [
        {"docno": "8", "text": "bark"},
        {"docno": "007", "title": "Cats purr", "text": float("nan")},
    ]
    for order in (records, records[::-1]):
        assert texts_of(order, fields=["title", "text"]) == EXPECTED


def test_a_named_field_under_another_name_is_refused(save):
    path = save(FILES["two names for the text"])
    with pytest.raises(InputError, match="document 2: it has 'body' in place of 'text'"):
        texts_of(path, fields=["title", "text"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (json_lines({"id": 1, "text": None}, {"id": 2, "text": "x"}), "null or NaN in 1 document"),
        (json_lines({"id": 1, "text": "x", "body": "y"}), "body was left out"),
        ('id\ttext\n1\t"a\n2\tb"\n', "quotation mark in line 2"),
        ("id,text\n", "holds no documents"),
    ],
)
def test_what_is_left_out_or_could_be_read_otherwise_is_noted(save, content, cause):
    with pytest.warns(Note, match=cause):
        texts_of(save(content))


@pytest.mark.parametrize("quoting", ["none", "minimal", "all"])
def test_quotation_marks_in_a_tsv_never_swallow_a_document(tmp_path, quoting):
    rng = random.Random(quoting)
    pieces = ['"', '"', '""', "sea", " ", "tide"] + ([] if quoting == "none" else ["\n", "\t"])
    n_ambiguous = 0
    for _ in range(100):
        rows = [(f"d{row}", "".join(rng.choices(pieces, k=4))) for row in range(8)]
        with (tmp_path / "table").open("w", newline="") as file:
            if quoting == "none":
                file.write("id\ttext\n")
                file.writelines(f"{docno}\t{text}\n" for docno, text in rows)
            else:
                style = csv.QUOTE_ALL if quoting == "all" else csv.QUOTE_MINIMAL
                csv.writer(file, delimiter="\t", quoting=style).writerows([("id", "text"), *rows])
        try:
            found = texts_of(tmp_path / "table")
        except InputError as error:
            assert quoting == "minimal" and "one text or several rows" in str(error)
            n_ambiguous += 1
            continue
        assert list(found) == [docno for docno, _ in rows]
        for docno, text in rows:
            assert found[docno].replace('"', "").split() == text.replace('"', "").split()
    assert n_ambiguous < 5


def test_markup_keeps_bare_signs_and_is_read_across_blocks(save, monkeypatch):
    monkeypatch.setattr(files, "BLOCK_BYTES", 64)
    text = "if a<b then\n" * 30 + "AT&T x > y"
    markup = "".join(f"<DOC>\n<DOCNO>{n}</DOCNO>\n{text}\n</DOC>\n" for n in range(300))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert texts_of(save(markup)) == {str(n): " ".join(text.split()) for n in range(300)}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("title\tabstract\tpmid\nTides\tThe moon\t1\n", "looks like a header.*--id-field"),
        ("pmid,abstract\n1,The moon\n", "looks like a header"),
        ("key\tsummary\n1\tThe moon\n2\tThe sea\n", "looks like a header"),
        ("Report\tof 2020\nid\ttext\n1\tThe moon\n", "looks like a header"),
        ("My report\t\n1\tThe moon\n2\tThe sea\n", "looks like a caption"),
        ("The moon is up\td1\nThe sea is calm\td2\n", "first column seems to hold the texts"),
        ("0\td7\tThe moon\n1\td9\tThe sea\n", "could be '0' or 'd7'"),
        ("0\t1\nd7\tThe moon\n", "only numbers the columns"),
        (pd.DataFrame({"id": [1], "text": "x"}).to_json(), "whole collection"),
        (pd.DataFrame({"id": [1], "text": "x"}).to_json(orient="split"), "whole collection"),
        ("id,summary\n1,The moon\n", "--fields.*summary"),
        ("id,text,text\n1,a,b\n", "more than one column"),
        ("id,text\n1,a,b\n", "line 2: 3 fields"),
        ('id,text\n1,"a\n2,b\n', "line 2: its quotation marks"),
        ("1\tThe moon\nThe sea\n", "line 2: expected"),
        (json_lines({"key": 1, "text": "x"}), "--id-field.*key"),
        (json_lines({"id": 1, "text": "x"}, {"id": 2, "title": "y", "abs": "z"}), "document 2"),
        ("<DOC><DOCNO>1</DOCNO>a</DOC>\n<DOC><DOCNO>2</DOCNO>b", "cut off"),
        ("<DOC><DOCNO>1</DOCNO>a\n<DOC><DOCNO>2</DOCNO>b</DOC>", "is missing"),
        ("<DOC><DOCNO>1</DOCNO>a</DOC>\n<DOCNO>2</DOCNO>b", "outside any <DOC>"),
        ("<DOC>a</DOC>", "0 <DOCNO>"),
    ],
)
def test_a_file_that_cannot_be_read_whole_is_refused(save, content, cause):
    with pytest.raises(InputError, match=cause):
        texts_of(save(content))
