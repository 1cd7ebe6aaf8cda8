"""Rewrites the reference in `api.md` from the docstrings."""

import inspect
import re
import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
import blend

PAGE = Path(__file__).with_name("api.md")
START = "## Reference\n"
NAMES = [name for name in dir(blend) if not name.startswith("_")]


def pieces(thing):
    """The description, the parameters and the example."""
    text, prompt, example = inspect.getdoc(thing).partition(">>>")
    about, *listed = re.split(r"^(?:Args|Attributes):\n", text, flags=re.M)
    found = re.findall(r"^    (\w+): (.*(?:\n        .*)*)", "".join(listed), re.M)
    return about.strip(), [(name, " ".join(said.split())) for name, said in found], prompt + example


def table(parameters):
    rows = [f"| `{name}` | {said} |" for name, said in parameters]
    return "\n".join(["| Parameter | Meaning |", "| --- | --- |", *rows]) if rows else ""


def call(name, thing):
    signature = inspect.signature(thing)
    bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    written = str(signature.replace(parameters=bare, return_annotation=signature.empty))
    # A default that is an object would fill the line.
    return name + re.sub(
        r"=(<[^>]*>|\w+\((?:[^()]|\([^()]*\))*\)|\((?:[^()]|\([^()]*\))+\))", "=...", written
    )


def section(name, shared):
    thing = getattr(blend, name)
    about, parameters, example = pieces(thing)
    yield from (f"### {name}", f"`{call(name, thing)}`" if parameters else "", about)
    yield table([each for each in parameters if each not in shared])
    yield example and f"```pycon\n{example}\n```"


def page():
    uses = Counter(each for name in NAMES for each in pieces(getattr(blend, name))[1])
    shared = [each for each, count in uses.items() if count > 3]
    ordered = sorted(NAMES, key=lambda name: (name[0].isupper(), name))
    blocks = ["Many functions take these parameters.", table(shared)]
    blocks += [block for name in ordered for block in section(name, shared)]
    head = PAGE.read_text("utf-8").partition(START)[0]
    return f"{head}{START}\n" + "\n\n".join(filter(None, blocks)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
