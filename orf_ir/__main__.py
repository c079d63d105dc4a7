import sys

from orf_ir.cli import main

sys.exit(main())
