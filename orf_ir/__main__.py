import sys

from orf_ir.cli import run

sys.exit(run())
