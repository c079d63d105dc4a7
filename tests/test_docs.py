"""Every example in the manual runs."""

import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"(?:<!-- ([^\n]*) -->\n)?```(python|sh)\n(.*?)```", re.DOTALL)
OUTPUT = re.compile(r"<!-- output -->\n```text\n(.*?)```", re.DOTALL)


def runnable(remark):
    """Blocks with another remark, such as the README's install commands, are CI's to run."""
    needed = remark.removeprefix("needs: ")
    if needed == "pyserini":
        return bool(os.environ.get("ORF_IR_JAVA"))
    if needed == "terrier":
        return bool(os.environ.get("ORF_IR_TERRIER"))
    if needed == "models":
        return bool(os.environ.get("ORF_IR_MODELS"))
    return not remark or (needed != remark and find_spec(needed))


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_examples_run_and_print_what_is_shown(page, tmp_path):
    for folder in ("runs", "scripts"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    text = page.read_text("utf-8")
    blocks = [
        (language, code) for remark, language, code in BLOCK.findall(text) if runnable(remark)
    ]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "PYTHONUTF8": "1"}
    printed = ""
    for language, interpreter in (("sh", ["bash", "-e"]), ("python", [sys.executable])):
        example = "".join(code for kind, code in blocks if kind == language)
        (tmp_path / "example").write_text(example, "utf-8")
        command = [*interpreter, "example"]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8"
        )
        assert done.returncode == 0, done.stderr
        printed += done.stdout
    for shown in OUTPUT.findall(text):
        assert shown in printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_the_methods_page_follows_the_registry(script):
    generator = script("docs.methods_page")
    page = generator.PAGE.read_text("utf-8")
    assert "| oiq_copula |" in page
    assert generator.updated(page) == page, "run python -m scripts.docs.methods_page"


def test_the_reference_follows_the_docstrings(script):
    generator = script("docs.reference")
    assert "### fuse_query" in generator.page()
    assert generator.page() == generator.PAGE.read_text("utf-8"), (
        "run python -m scripts.docs.reference"
    )


def test_the_hybrid_experiment_takes_an_ir_datasets_collection(script, demo, tmp_path, monkeypatch):
    monkeypatch.setenv("IR_DATASETS_HOME", str(tmp_path))
    pytest.importorskip("pyterrier_pisa")
    ir_datasets, hybrid = pytest.importorskip("ir_datasets"), script("hybrid_experiment")
    local = hybrid.Collection(demo)
    (tmp_path / "docs.tsv").write_text(
        "".join(f"{doc['docno']}\t{doc['text']}\n" for doc in local.documents())
    )
    files = (tmp_path / "docs.tsv", demo / "topics.tsv", demo / "qrels.txt")
    ir_datasets.registry.register("orf-hybrid", ir_datasets.create_dataset(*map(str, files)))
    table = hybrid.experiment(hybrid.Dataset("orf-hybrid"), local.run("lsa"))
    assert table.equals(hybrid.experiment(local, local.run("lsa")))
    assert list(table.loc["Fusion of all three"]) == list(
        table.loc["Features >> OIQReranker, adaptive"]
    )
