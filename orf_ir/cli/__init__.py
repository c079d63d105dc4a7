"""The `orf-ir` command: argument parsing and printing, nothing else."""

import contextlib
import gc
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from orf_ir.cli.arguments import build_parser
from orf_ir.messages import BadRowError, InputError, Note

_USER_ERROR, _INTERRUPTED, _PIPE_CLOSED = 2, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    # Batches already fill the cores, and idle BLAS threads would spin beside them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with contextlib.suppress(ValueError):  # only the main thread may set a handler
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that drafts are removed
    try:
        from orf_ir.cli import commands

        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # the libraries' business, not the user's
            warnings.simplefilter("always", Note)
            warnings.showwarning = _show_note
            status = getattr(commands, arguments.command)(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except (InputError, OSError) as error:
        print(f"orf-ir: error: {_explained(error)}", file=sys.stderr)
        return _USER_ERROR
    except KeyboardInterrupt:
        return _INTERRUPTED
    return status or 0


def run() -> int:
    """The command as a process of its own, where collecting cycles would only slow the imports and the exit."""
    gc.disable()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    status = main()
    gc.freeze()
    return status


def _show_note(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"note: {message}", file=sys.stderr)


def _explained(error: Exception) -> str:
    if isinstance(error, OSError):
        return f"cannot write {error.filename or 'the output'}: {error.strerror or error}"
    if isinstance(error, BadRowError):
        return f"{error} (--skip-bad-rows drops such rows)"
    return str(error)
