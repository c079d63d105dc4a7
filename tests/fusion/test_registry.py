"""The built-in methods load only when they are named."""

import subprocess
import sys

from orf_ir.fusion.registry import _FAMILY_OF, all_methods


def test_the_table_of_families_lists_every_built_in_method():
    modules = {name: kind.__module__ for name, kind in all_methods().items()}
    built_in = {name: module for name, module in modules.items() if module.startswith("orf_ir.")}
    assert built_in == {name: f"orf_ir.fusion.methods.{own}" for name, own in _FAMILY_OF.items()}


def test_a_method_loads_its_own_family_and_another_spelling_still_finds_one():
    program = """
import sys
import orf_ir

orf_ir.method("rrf")
print([name for name in sys.modules if name.startswith("orf_ir.fusion.methods.")])
print(orf_ir.method("BordaFuse"))
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed.splitlines() == ["['orf_ir.fusion.methods.reciprocal']", "borda"]
