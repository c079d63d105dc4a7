"""The `orf-ir` command: argument parsing and printing, nothing else."""

import contextlib
import gc
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from orf_ir.cli.arguments import parse
from orf_ir.messages import BadRowError, InputError, Note

_USER_ERROR, _INTERRUPTED, _PIPE_CLOSED = 2, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parse(argv)
    # Batches already fill the cores, and idle BLAS threads would spin beside them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _exit_on_signals()
    said: set[str] = set()

    def show_note(message: Warning | str, *_: Any, **__: Any) -> None:
        if str(message) not in said:
            said.add(str(message))
            _say(f"note: {message}")

    try:
        from orf_ir.cli import commands

        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # the libraries' business, not the user's
            warnings.simplefilter("always", Note)
            warnings.showwarning = show_note
            return getattr(commands, arguments.command)(arguments) or 0
    except BrokenPipeError:
        return _PIPE_CLOSED
    except (InputError, OSError, MemoryError) as error:
        _say(f"orf-ir: error: {_explained(error)}")
        return _USER_ERROR
    except KeyboardInterrupt:
        return _INTERRUPTED


def run() -> None:
    """The command as a process of its own. Collecting cycles and tidying up at exit would only slow it."""
    gc.disable()
    status = main()
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with contextlib.suppress(OSError):
            stream.flush()
    os._exit(status)


def _exit_on_signals() -> None:
    """By an exception, so that drafts are removed. A signal that is ignored, as under nohup, stays so."""
    for name in ("SIGTERM", "SIGHUP"):
        with contextlib.suppress(ValueError, AttributeError):  # only the main thread may, and Windows has no SIGHUP
            if signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
                signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))


def _say(message: str) -> None:
    if sys.stderr is not None:  # or print would fall back on standard output
        with contextlib.suppress(OSError):
            print(message, file=sys.stderr)


def _explained(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "out of memory"
    if isinstance(error, OSError):
        return f"cannot write {error.filename or 'the output'}: {error.strerror or error}"
    if isinstance(error, BadRowError):
        return f"{error} (--skip-bad-rows drops such rows)"
    return str(error)
