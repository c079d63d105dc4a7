"""A program that finds which terms PISA treats as stop words.

pyterrier-pisa does not publish its built-in lists. But if one document holds every term, then
only a query that is a stop word fails to find it.
"""

import json
import sys
from pathlib import Path

import pandas as pd
from pyterrier_pisa import PisaIndex

from orf_ir.index.languages import stop_words


def stop_terms(scratch_index: PisaIndex, vocabulary: list[str]) -> list[str]:
    """The stop terms in the vocabulary, and among the function words that queries may hold."""
    # Stemming a stem may shorten it again: only "else" gives "els", since "els" gives "el".
    words = [*vocabulary, *(f"{term}e" for term in vocabulary), *stop_words("english")]
    word_of_term = {}
    for word in filter(str.isalpha, words):
        terms = scratch_index.tokenize(word)
        if len(terms) == 1:
            word_of_term[terms[0]] = word

    scratch_index.index([{"docno": "all", "text": " ".join(word_of_term.values())}])
    queries = pd.DataFrame(word_of_term.items(), columns=["qid", "query"])
    found = scratch_index.bm25(num_results=1).transform(queries)
    return sorted(word_of_term.keys() - set(found["qid"]))


def main(vocabulary_file: str, stemmer: str, stops: str, answer_file: str) -> None:
    answer = Path(answer_file)
    vocabulary = Path(vocabulary_file).read_text("utf-8").split()
    scratch_index = PisaIndex(str(answer.parent / "index"), "text", stemmer, stops=stops)
    answer.write_text(json.dumps(stop_terms(scratch_index, vocabulary)), "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
