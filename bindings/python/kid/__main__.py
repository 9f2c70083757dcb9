"""The `kid-infer` command."""

import signal
import sys

from kid import _native


def main() -> int:
    """Runs the program with this process's arguments, and gives its exit status."""
    # The program deals with Ctrl-C itself. Python's handler would hold it back until the program had ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["kid-infer", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
