"""The `selfevod` command."""

import gc
import sys


def main() -> None:
    # The hook runs on every tool call, so it is dispatched before click is imported.
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        gc.disable()  # it ends before its garbage could matter
        from selfevod.recall.hook import run_hook

        run_hook(sys.argv[2:])
    else:
        from selfevod.cli.app import run_cli

        run_cli()


if __name__ == "__main__":
    main()
