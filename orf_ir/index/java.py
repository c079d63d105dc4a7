"""Pyserini and Terrier both run on Java, and cannot share a process."""

import sys

ONE_JVM = (
    "Pyserini and Terrier share one Java machine, and the first to start fixes its classpath, so"
    " the other's classes cannot be found. Run each in a process of its own, and pass the results"
    " on with write_run"
)


def java_is_running() -> bool:
    config = sys.modules.get("jnius_config")
    return config is not None and bool(config.vm_running)


def pyserini_is_loaded() -> bool:
    return "pyserini.pyclass" in sys.modules
