"""Parse the command line, run one command, and turn bad input into one message."""

import argparse
import gc
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from shieldrec import __version__
from shieldrec.cli.reading import for_command
from shieldrec.errors import InputError

COMMANDS = ("demo", "scan", "explain", "review", "attack", "audit", "bench", "social")
BAD_INPUT = 2
INTERRUPTED = 130

EXAMPLES = """\
examples:
  shieldrec demo
  shieldrec scan ratings.csv --out out/scan
  shieldrec attack ratings.csv --kind average --size 0.05 --filler 0.05 --out out/attacked
  shieldrec audit ratings.csv --out out/audit
  shieldrec bench quick --data ratings.csv

`shieldrec COMMAND --help` lists a command's options."""


def run() -> int:
    """`main` in a process of its own. The libraries that it loads make millions of objects that never die,
    and searching those for garbage, during the run and again at exit, costs more than a small scan."""
    gc.set_threshold(100_000)
    code = main()
    gc.freeze()
    return code


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command that `argv` names, and return its exit code."""
    parser = argparse.ArgumentParser(
        prog="shieldrec",
        description="Protect recommenders from fake profiles.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"shieldrec {__version__}")
    commands = parser.add_subparsers(dest="command", title="commands", metavar="COMMAND")
    for name in COMMANDS:
        import_module(f"shieldrec.cli.{name}").add_parser(commands)
    args = parser.parse_args(argv)
    if args.command is None:
        parser.print_help(sys.stderr)
        return BAD_INPUT
    # Job schedulers stop a run with SIGTERM. Taken as Ctrl-C, it leaves no half-written files behind.
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return args.run(args) or 0
    except InputError as error:
        message, code = for_command(str(error), {*vars(args), "explicit"}), BAD_INPUT
    except OSError as error:
        message = ": ".join(str(part) for part in (error.filename, error.strerror or error) if part)
        code = BAD_INPUT
    except MemoryError:
        message, code = "Out of memory: use fewer ratings or a larger machine.", BAD_INPUT
    except KeyboardInterrupt:
        message, code = "interrupted", INTERRUPTED
    finally:
        signal.signal(signal.SIGTERM, earlier)
    print(f"shieldrec: {message}", file=sys.stderr)
    return code
