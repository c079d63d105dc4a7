"""Topics: their ids, and their text where the file has it."""

import html
import json
import re

from orf_ir.messages import InputError
from orf_ir.trec.files import FilePath, read_text

_TOPIC = re.compile(r"<(top|topic)\b([^>]*)>(.*?)</\1>", re.DOTALL | re.IGNORECASE)
_NUMBER = re.compile(r"""(?:number\s*=\s*["']|<num>\s*(?:Number:)?\s*)([^\s<"']+)""", re.IGNORECASE)
_TITLE = re.compile(r"<(?:title|query)>\s*(?:Topic:)?([^<]*)", re.IGNORECASE)
_ID_NAMES = ("qid", "query_id", "query-id", "_id", "id", "topic")


def load_topics(path: FilePath) -> dict[str, str]:
    """{qid: query} from TREC's tagged topics, JSON Lines, or lines that start with the id."""
    text = read_text(path)
    topics = {}
    if tagged := _TOPIC.findall(text):
        for _, attributes, body in tagged:
            found, title = _NUMBER.search(attributes + body), _TITLE.search(body)
            if not found:
                raise InputError(f"{path}: a topic has no number: {body.strip()[:60]!r}")
            topics[found[1]] = " ".join(html.unescape(title[1]).split()) if title else ""
        return topics
    for number, line in enumerate(text.split("\n"), 1):
        if line.lstrip().startswith("{"):
            try:
                record = json.loads(line)
                qid = next(str(record[name]) for name in _ID_NAMES if name in record)
            except (ValueError, StopIteration):
                raise InputError(f"{path}, line {number}: expected a JSON object with a qid") from None
            topics[qid] = str(record.get("query", record.get("text", "")))
        elif line.strip() and not line.lstrip().startswith("#"):
            qid, *query = re.split(r"\s*[\s,;]\s*", line.strip(), maxsplit=1)
            if topics or qid.lower() not in _ID_NAMES:
                topics[qid] = "".join(query)
    if not topics:
        raise InputError(f"{path}: it holds no topics")
    return topics
