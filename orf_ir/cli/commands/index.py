"""Build a term index of documents."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from orf_ir.io.files import read_text
from orf_ir.messages import InputError, count, note

EXAMPLES = (
    "index docs.jsonl.gz -o terms/",
    "index corpus/ --fields title=3 text --language de -o terms/",
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "documents",
        nargs="+",
        metavar="DOCUMENTS",
        help="JSON Lines, TSV, CSV, a folder, or irds:NAME",
    )
    parser.add_argument("-o", "--output", required=True, metavar="FOLDER")
    parser.add_argument(
        "--fields", nargs="+", metavar="NAME[=WEIGHT]", help="default: the title and the text"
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

    language = None if arguments.language.lower() == "none" else arguments.language
    analysis = Snowball.choose(language, _stop_words(arguments.stopwords))
    fields = arguments.fields and dict(map(_weighted_field, arguments.fields))
    counted = count_documents(arguments.documents, fields, analysis)
    n_documents, _ = storage.save(counted, Path(arguments.output), arguments.overwrite)
    note(f"indexed the {' and '.join(counted.fields or ())} of {count(n_documents, 'document')}")


def _stop_words(path: str | None) -> list[str] | None:
    """None stands for the language's own list."""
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
