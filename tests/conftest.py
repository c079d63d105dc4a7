import os
from importlib import import_module
from pathlib import Path

import pytest
from text_fixtures import candidates, corpus, prose, term_index  # noqa: F401

from orf_ir.cli import main


@pytest.fixture(scope="session")
def data():
    """The folder of public runs and collections, which are not ours to ship."""
    if not os.environ.get("ORF_IR_DATA"):
        pytest.skip("set ORF_IR_DATA to run the tests on real data")
    return Path(os.environ["ORF_IR_DATA"])


@pytest.fixture(scope="session")
def demo():
    return Path(__file__).parents[1] / "runs" / "demo"


@pytest.fixture
def script():
    """Imports a module of scripts/ by name, such as "effectiveness.fusion"."""
    return lambda name: import_module(f"scripts.{name}")


@pytest.fixture
def cli(capfd):
    def call(*arguments, status=0):
        assert main([str(argument) for argument in arguments]) == status
        return capfd.readouterr()

    return call


@pytest.fixture
def save(tmp_path):
    def write(content, name="run"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write
