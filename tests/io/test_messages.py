"""Notes as a long-running program meets them."""

import warnings

from orf_ir.messages import note


def test_a_note_is_shown_once_but_not_remembered_for_ever():
    with warnings.catch_warnings(record=True) as shown:
        warnings.simplefilter("default")
        note("again")
        note("again")
        assert len(shown) == 1
        for number in range(2000):
            note(f"query {number}")
        note("again")
    assert str(shown[-1].message) == "again"
