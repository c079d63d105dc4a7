"""The `orf-ir` command: running one subcommand, and turning its failures into exit codes."""

import contextlib
import gc
import os
import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from types import FrameType

from orf_ir.messages import BadRowError, InputError, Note

_USER_ERROR = 2
_INTERRUPTED = 130
_PIPE_CLOSED = 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit code."""
    # Our own threads already fill the cores. BLAS reads this when NumPy is first imported.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # With one allocator for Arrow and NumPy, each reuses the memory that the other has freed.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    _exit_on_signals()
    try:
        from orf_ir.cli.parser import parse

        with _printing_notes():
            arguments = parse(argv)
            status = arguments.run(arguments)
    except BrokenPipeError:
        return _PIPE_CLOSED
    except (InputError, OSError, MemoryError) as error:
        _say(f"orf-ir: error: {_explained(error)}")
        return _USER_ERROR
    except KeyboardInterrupt:
        return _INTERRUPTED
    return status or 0


def run() -> None:
    """The command as a process of its own.

    It skips Python's garbage collection and its tidying up at exit, which are a large part of a
    short command's time.
    """
    gc.disable()
    status = main()
    for stream in (sys.stdout, sys.stderr):
        if stream is not None:
            with contextlib.suppress(OSError):
                stream.flush()
    os._exit(status)


@contextlib.contextmanager
def _printing_notes() -> Iterator[None]:
    """Print each distinct warning once on standard error, as a note."""
    printed: set[str] = set()

    def print_note(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in printed:
            printed.add(str(message))
            _say(f"note: {message}")

    with warnings.catch_warnings():
        # A user cannot act on other libraries' deprecations.
        warnings.simplefilter("ignore", DeprecationWarning)
        warnings.simplefilter("always", Note)
        warnings.showwarning = print_note
        yield


def _exit_on_signals() -> None:
    """Exit by an exception, so that unfinished output files are removed."""

    def exit_now(number: int, _: FrameType | None) -> None:
        sys.exit(128 + number)

    for name in ("SIGTERM", "SIGHUP"):
        # Only the main thread may set a handler, and Windows has no SIGHUP.
        with contextlib.suppress(ValueError, AttributeError):
            number = getattr(signal, name)
            # A signal that is ignored, as under nohup, stays ignored.
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, exit_now)


def _say(message: str) -> None:
    # With no standard error, `print` would write to standard output, among the results.
    if sys.stderr is not None:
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
