"""Where a command's results go: standard output, or a file that is none of its inputs."""

from __future__ import annotations

import errno
import io
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import fields
from pathlib import Path
from typing import IO, TYPE_CHECKING

from orf_ir.cli import given
from orf_ir.io.files import is_path, refuse_overwriting, replacing
from orf_ir.io.runs.names import Named, named_sources
from orf_ir.type_aliases import FilePath

if TYPE_CHECKING:
    from orf_ir.io.suites import Collection
    from orf_ir.reports.report import Report

# The options of any command that name files to read.
_INPUT_OPTIONS = (
    "qrels",
    "model_qrels",
    "baseline",
    "model",
    "topics",
    "exclude",
    "teams",
    "documents",
    "index",
    "vectors",
    "docnos",
)


def open_output(arguments: Namespace) -> AbstractContextManager[IO[bytes]]:
    """The file of -o, which appears whole or not at all; or else standard output."""
    if arguments.output in (None, "-"):
        return _standard_output()
    protect_inputs(arguments.output, arguments)
    return replacing(arguments.output)


def print_text(text: str) -> None:
    with _standard_output() as stream:
        stream.write(text.encode(errors="backslashreplace"))


def print_report(report: Report, arguments: Namespace) -> None:
    text = report.render(
        arguments.format,
        digits=arguments.digits,
        columns=arguments.columns,
        caption=arguments.caption,
        label=arguments.label,
        names=arguments.names,
    )
    print_text(text)


def check_plot(arguments: Namespace) -> None:
    """Refuse a plot that could not be saved, before the work starts."""
    if arguments.plot is None:
        return
    from orf_ir.reports.figures import plot_format

    plot_format(arguments.plot)
    protect_inputs(arguments.plot, arguments)


def protect_inputs(output: str, arguments: Namespace) -> None:
    """Refuse an output that would replace an input, or land in a folder of inputs."""
    refuse_overwriting(output, list(_input_paths(arguments)))


def _input_paths(arguments: Namespace) -> Iterator[FilePath]:
    for run in given.runs(arguments):
        yield str(run.source) if isinstance(run, Named) else run
    for option in _INPUT_OPTIONS:
        value = getattr(arguments, option, None)
        if isinstance(value, str):
            yield value
        elif value is not None:
            yield from value
    if getattr(arguments, "suite", None):
        from orf_ir.io.suites import read_suite

        for collection in read_suite(arguments.suite).collections.values():
            yield from _collection_paths(collection)


def _collection_paths(collection: Collection) -> Iterator[FilePath]:
    for run in named_sources(collection.runs).values():
        if is_path(run):
            yield Path(run).parent
    for field in fields(collection):
        source = getattr(collection, field.name)
        if is_path(source):
            yield source


@contextmanager
def _standard_output() -> Iterator[IO[bytes]]:
    if sys.stdout is None:
        raise OSError(errno.EBADF, "standard output is closed")
    try:
        descriptor = sys.stdout.fileno()
    except io.UnsupportedOperation:
        yield sys.stdout.buffer
        return
    # Under PYTHONUNBUFFERED a write may take only some of its bytes, so we use our own buffer.
    with open(descriptor, "wb", closefd=False) as stream:
        yield stream
