"""`python -m shieldrec`, the same as the `shieldrec` command."""

import sys

from shieldrec.cli.main import run

if __name__ == "__main__":
    sys.exit(run())
