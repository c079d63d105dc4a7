"""Build a term index of documents."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from orf_ir.io.files import read_text
from orf_ir.messages import InputError, count, note

EXAMPLES = (
    "index docs.jsonl.gz -o terms/",
    "index corpus/ --fields title=3 text --language de -o terms/",
    "index papers.csv --id-field pmid --fields summary -o terms/",
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "documents",
        nargs="+",
        metavar="DOCUMENTS",
        help="JSON, Parquet, TSV, CSV, TREC markup, a folder of these or of .txt, or irds:NAME",
    )
    parser.add_argument("-o", "--output", required=True, metavar="FOLDER")
    parser.add_argument(
        "--fields",
        nargs="+",
        metavar="NAME[=WEIGHT]",
        help="the fields or columns of text (default: title, abstract and text)",
    )
    parser.add_argument(
        "--id-field",
        metavar="NAME",
        help="the field or column of ids (default: docno, docid, id or the like)",
    )
    parser.add_argument(
        "--language",
        default="english",
        help="a name, a code such as de, or none (default: english)",
    )
    parser.add_argument(
        "--stopwords",
        metavar="FILE",
        help="one word on each line, or none (default: the language's)",
    )
    parser.add_argument(
        "--overwrite", action="store_true", help="replace a term index that is there"
    )


def run(arguments: Namespace) -> None:
    from orf_ir.index import storage
    from orf_ir.index.analysis import Snowball
    from orf_ir.index.counting import count_documents
    from orf_ir.io.documents import Documents

    language = None if arguments.language.lower() == "none" else arguments.language
    analysis = Snowball.choose(language, _stop_words(arguments.stopwords))
    fields = None if arguments.fields is None else dict(map(_weighted_field, arguments.fields))
    documents = Documents(arguments.documents, fields, arguments.id_field)
    counted = count_documents(documents, analysis)
    written = storage.save(counted, Path(arguments.output), arguments.overwrite)

    summary = f"indexed the {' and '.join(documents.fields)} of"
    summary += f" {count(written.n_documents, 'document')}"
    if written.n_empty_documents:
        summary += f", {written.n_empty_documents:,} of them with no terms"
    note(summary)


def _stop_words(path: str | None) -> list[str] | None:
    """The words in the user's file, or None for the language's own list."""
    if path is None:
        return None
    if path.lower() == "none":
        return []
    return read_text(path).split()


def _weighted_field(word: str) -> tuple[str, float]:
    name, _, weight = word.partition("=")
    try:
        return name, float(weight or 1)
    except ValueError:
        raise InputError(f"a field is NAME or NAME=WEIGHT, not {word!r}") from None
