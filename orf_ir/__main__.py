from orf_ir.cli import run

run()
