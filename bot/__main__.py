"""Lets `python -m bot` stand in for `checkpoint`."""

from bot.cli import main

main()
