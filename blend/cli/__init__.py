"""The command line: arguments, printing and exit codes."""

import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from io import TextIOWrapper

from blend.cli.arguments import parser
from blend.errors import InputError


def _app(given: Namespace) -> int:
    if given.port is not None and not 0 < given.port < 65536:
        raise InputError("command.port", port=given.port)
    if given.no_save:
        os.environ["BLEND_SAVE"] = "off"
    from blend.ui.launch import launch

    opening = None
    if given.files or given.example or given.ok_file or given.ng_file:
        from blend.cli.inputs import study

        opening = study(given)
    launch(opening, given.port, given.pictures)
    return 0


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            # A console that lacks a character must not lose the result.
            stream.reconfigure(errors="backslashreplace")
    words = list(sys.argv[1:] if argv is None else argv)
    if not words or (words[0].startswith("-") and words[0] not in ("-h", "--help", "--version")):
        words.insert(0, "app")
    arguments = parser().parse_args(words)
    # Work is spread over the cores by Blend's own pool; idle BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        if arguments.command == "app":
            return _app(arguments)
        from blend.cli.commands import COMMANDS

        arguments.words = words
        return COMMANDS[arguments.command](arguments)
    except InputError as error:
        print(f"blend: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has left. Python would complain again as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
