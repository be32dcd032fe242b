"""Runs the `dmr` command as `python -m dmr`."""

from dmr.cli import main

main()
