"""The command line: arguments, printing and exit codes."""

import os
import sys
import traceback
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress

from blend.cli import streams
from blend.cli.arguments import parser
from blend.errors import InputError, not_loaded
from blend.text import speaking, text


def _app(given: Namespace) -> int:
    if given.port is not None and not 0 < given.port < 65536:
        raise InputError("command.port", port=given.port)
    if given.language:
        os.environ["BLEND_LANGUAGE"] = given.language
    if given.no_save:
        os.environ["BLEND_SAVE"] = "off"
    from blend.ui.launch import launch

    opening, file = None, ""
    if given.files or given.example or given.ok_file or given.ng_file:
        from blend.cli.inputs import study

        opening = study(given)
        # Data options make another study of it than the file holds.
        for path, held in opening.last_seen.items():
            if held == opening:
                opening, file = held, path
    launch(opening, given.port, given.pictures, file)
    return 0


def _run(given: Namespace) -> int:
    if given.command == "app":
        return _app(given)
    from blend.cli.commands import run

    code = run(given)
    sys.stdout.flush()
    return code


def _failed(reason: object, code: int = 2) -> int:
    with suppress(OSError):
        print(f"blend: {reason}", file=sys.stderr)
    return code


def main(argv: Sequence[str] | None = None) -> int:
    """The exit code 1 is a verdict, so no failure may end in it."""
    words = list(sys.argv[1:] if argv is None else argv)
    if words[:1] == ["--language"] and words[2:] and not words[2].startswith("-"):
        words.insert(0, words.pop(2))
    if not words or (words[0].startswith("-") and words[0] not in ("-h", "--help", "--version")):
        words.insert(0, "app")
    streams.prepare(None)
    given = parser().parse_args(words)
    given.words = words
    streams.prepare(given.language)
    # Work is spread over the cores by Blend's own pool; idle BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with speaking(given.language):
        try:
            return _run(given)
        except InputError as error:
            return _failed(error)
        except ImportError as error:
            return _failed(not_loaded(error))
        except KeyboardInterrupt:
            return 130
        except BrokenPipeError:
            # The reader, such as `head`, has left.
            streams.give_up_output()
            return 141
        except OSError as error:
            streams.give_up_output()
            return _failed(text("write.system", reason=error.strerror or error))
        except Exception:
            return _failed(traceback.format_exc(), 3)
