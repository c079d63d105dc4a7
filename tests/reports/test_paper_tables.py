"""Tables that go into papers: names stay text, and LaTeX fits the page."""

import re
import shutil
import subprocess

import numpy as np
import pytest
from samples import campaign

import orf_ir
from orf_ir.reports.report import Records

RUNS, QRELS = campaign(0, noises=(3, 0.5, 0.52))


@pytest.mark.parametrize(
    ("style", "name", "shown"),
    [
        ("latex", r"a_b&50%\x{}", r"a\_b\&50\%\textbackslash{}x\{\}"),
        ("latex", "[a]--b", "{[}a{]}-{}-b"),
        ("markdown", "_a|<b>*c*_d", r"\_a\|&lt;b&gt;\*c\*\_d"),
        ("tsv", "=cmd()\tx", "'=cmd()\\tx"),
        ("table", "a\n\x1b[2J", "a\\n\\x1b[2J"),
    ],
)
def test_names_stay_text(style, name, shown):
    assert shown in Records([{"run": name, "AP": 0.5}]).render(style)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_fits_a_two_column_page_at_a_readable_size(tmp_path):
    awkward = dict.fromkeys(("bm25-α", "a_b & c%", "[x]", "文", "long-name-" * 9), RUNS["system0"])
    many, _ = campaign(0, noises=np.linspace(0.5, 3, 63))
    reports = [
        orf_ir.compare(RUNS | awkward, QRELS),
        orf_ir.leaderboard(many, QRELS),
        orf_ir.inspect(RUNS | awkward),
    ]
    reports += [orf_ir.explain(many, "1", top=3), orf_ir.audit_pool(RUNS, QRELS)]
    tables = [report.render("latex", label=f"tab:{at}") for at, report in enumerate(reports)]
    assert all(r"\begin{table}" in table for table in tables[:2])
    body = "\n\\clearpage\n".join([*tables, reports[0].render("latex", columns=["all"])])
    start = r"\documentclass[twocolumn]{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "paper.tex").write_text(f"{start}\n{body}\n\\end{{document}}\n", "utf-8")
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper.tex"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout
    assert not re.search("Overfull|Float too large", done.stdout)
    assert min(map(int, re.findall(r"/cm[a-z]+(\d+)\.pfb", done.stdout.replace("\n", "")))) >= 8
