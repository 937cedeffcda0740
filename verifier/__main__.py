"""The `verifier` command."""

import sys


def main() -> None:
    # `hook` goes round click, which is slow to load and exits 2, the host's "block", on bad usage.
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        from verifier.hooks.command import main as hook

        hook(*sys.argv[2:5])
    from verifier.cli.main import cli

    cli(prog_name="verifier")


if __name__ == "__main__":
    main()
