import json

import pandas as pd
import pytest

import orf_ir

TOPICS = [["301", "crime & law"], ["302", 'a "b", c']]


@pytest.mark.parametrize(
    "content",
    [
        '301\tcrime & law\n302\ta "b", c\n',
        '301:crime & law\n302:a "b", c\n',
        '301:1:crime & law\n302:4:a "b", c\n',
        'qid,query\r\n301,crime & law\r\n302,"a ""b"", c"\r\n',
        ',qid,query\n0,301,crime & law\n1,302,"a ""b"", c"\n',
        'query,qid,note\ncrime & law,301,x\n"a ""b"", c",302,y\n',
        'qid\tquery\n301\tcrime & law\n302\t"a ""b"", c"\n',
        *(
            "".join(json.dumps({key: qid, name: query}) + "\n" for qid, query in TOPICS)
            for key, name in [("_id", "text"), ("id", "title"), ("qid", "question")]
        ),
        json.dumps(dict(TOPICS)),
        json.dumps([{"query_id": int(qid), "query": query} for qid, query in TOPICS], indent=1),
        "".join(
            f"<top>\n<num> Number: {qid}\n<title> {query}\n\n<desc> Description:\nmore\n"
            for qid, query in TOPICS
        ),
        "".join(
            f"<top><num>{qid}</num><EN-title>{query}</EN-title></top>" for qid, query in TOPICS
        ),
        "".join(f"<TOPIC><NUM>{qid}</NUM><TITLE>{query}</TITLE></TOPIC>" for qid, query in TOPICS),
        '<topics><topic number="301"><query>crime &amp; law</query></topic>'
        '<topic number="302"><query><![CDATA[a "b", c]]></query></topic></topics>',
        '<topics task="trials">'
        + "".join(f'<topic number="{qid}">\n {query}\n</topic>' for qid, query in TOPICS),
    ],
)
def test_topics_as_people_have_them(save, content):
    assert orf_ir.read_topics(save(content)).to_numpy().tolist() == TOPICS


def test_each_turn_of_a_conversation_is_a_topic(save):
    turns = [
        {"number": 1, "raw_utterance": "What is a tide?"},
        {"number": 2, "raw_utterance": "Why?"},
    ]
    path = save(json.dumps([{"number": 31, "title": "Tides", "turn": turns}]))
    assert orf_ir.read_topics(path).to_numpy().tolist() == [
        ["31_1", "What is a tide?"],
        ["31_2", "Why?"],
    ]
    turns = [{"turn_id": 3, "utterance": "Why?", "resolved_utterance": "Why are there tides?"}]
    path = save(json.dumps([{"number": "9-1", "title": "Tides", "turns": turns}]))
    assert orf_ir.read_topics(path, "resolved_utterance").to_numpy().tolist() == [
        ["9-1_3", "Why are there tides?"]
    ]
    with pytest.raises(orf_ir.InputError, match="choose with field="):
        orf_ir.read_topics(path)


def test_a_field_can_be_chosen(save):
    path = save("<top><num> 051 <title> Topic: Airbus <desc> Description: subsidies\n paid </top>")
    assert orf_ir.read_topics(path, "description").to_numpy().tolist() == [
        ["051", "subsidies paid"]
    ]
    assert orf_ir.read_topics(path, ["title", "desc"])["query"].item() == "Airbus subsidies paid"
    with pytest.raises(orf_ir.InputError, match=r"no narrative.*title, desc"):
        orf_ir.read_topics(path, "narrative")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("1\ta\n1\tb\n", "two different topics"),
        ("1\ta\tb\n", "3 fields"),
        ('{"text": "a"}\n', "no id"),
        ('{"id": 1, "text": null}\n', "no text"),
        ('{"id": 1, "one": "a", "other": "b"}\n', "choose with field="),
        ("<top><title>a</title></top>", "no id"),
        ("<docs><doc>a</doc></docs>", "no <top>"),
        ("what is a topic\nwhy\n", "line"),
        ("1 0 a 1\n1 0 b 0\n", "qrels"),
        ("1 tides\n2 wind\n3,solar wind\n", "line 3: '3,solar' does not look like"),
        ("qid,query\n", "no topics"),
    ],
)
def test_topics_that_cannot_be_trusted_are_refused(save, content, cause):
    with pytest.raises(orf_ir.InputError, match=cause):
        orf_ir.read_topics(save(content))


@pytest.mark.parametrize("header", ["", "qid\tquery\n"])
@pytest.mark.parametrize("step", [1, -1])
def test_a_spreadsheets_error_value_is_an_id_and_no_comment(save, header, step):
    topics = [["#N/A", "tides"], ["2", "wind"]][::step]
    path = save(header + "".join(f"{qid}\t{query}\n" for qid, query in topics))
    assert orf_ir.read_topics(path).to_numpy().tolist() == topics


def test_the_first_line_does_not_choose_the_delimiter(save):
    path = save("1 :wq in vi\n2 tides\n3 wind\n")
    assert list(orf_ir.read_topics(path)["query"]) == [":wq in vi", "tides", "wind"]


def test_quotation_marks_in_a_tsv_swallow_no_topics(save):
    topics = [["1", '"ocean tides'], ["2", "wind"], ["3", 'disk 5"']]
    path = save("".join(f"{qid}\t{query}\n" for qid, query in topics))
    assert orf_ir.read_topics(path).to_numpy().tolist() == topics


def test_topics_in_parquet(tmp_path):
    pd.DataFrame(TOPICS, columns=["_id", "text"]).to_parquet(tmp_path / "topics")
    assert orf_ir.read_topics(tmp_path / "topics").to_numpy().tolist() == TOPICS


def test_latin_1_is_refused_with_the_cause(save):
    with pytest.raises(orf_ir.InputError, match="line 2 is not UTF-8"):
        orf_ir.read_topics(save("1:tides\n2:español\n".encode("latin-1")))
