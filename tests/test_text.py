"""The catalogue and the code agree, and no sentence is left in the code."""

import ast
import pickle
import re
import string
from pathlib import Path

import pytest

import blend
from blend.text import Message, on_page, text
from blend.text.catalogue import templates
from blend.views.style import briefs

ROOT = Path(__file__).parents[1]
SOURCES = [*ROOT.glob("blend/**/*.py"), *ROOT.glob("pages/*.py")]
TREES = {path: ast.parse(path.read_text("utf-8")) for path in SOURCES}
# Words that users' files hold, the options' help, and what is written into exported programs.
NOT_SENTENCES = ("data/words.py", "cli/arguments.py", "rules/export/")


def placeholders(template):
    return {name for _, name, _, _ in string.Formatter().parse(template) if name}


def calls():
    for path, tree in TREES.items():
        for node in ast.walk(tree):
            name = isinstance(node, ast.Call) and ast.unparse(node.func)
            if name in ("text", "Message", "InputError", "Question", "Refusal"):
                code = node.args[name == "Question"]
                if isinstance(code, ast.Constant):
                    yield path.name, code.value, {word.arg for word in node.keywords}


def test_each_message_exists_and_is_given_its_figures():
    found = list(calls())
    assert len(found) > 400
    for file, code, given in found:
        assert code in templates(), (file, code)
        assert None in given or placeholders(templates()[code]) <= given, (file, code)


def test_each_message_is_used():
    scripts = [*ROOT.glob("blend/**/*.html"), *ROOT.glob("blend/**/*.js"), *SOURCES]
    code = "\n".join(path.read_text("utf-8") for path in scripts)
    built = {
        *re.findall(r'f"(\w+\.\w*)\{', code),
        *(f"{n}." for n in re.findall(r'(?:section|tabs|segments|_worded)\("(\w+)"', code)),
    }
    built |= {"line.", "folds."}
    unused = [
        name
        for name in templates()
        if f'"{name.removesuffix("_help")}"' not in code and not name.startswith(tuple(built))
    ]
    assert unused == []


def literals(node):
    """Strings that are neither documentation nor a programmer's error."""
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return
    if isinstance(node, ast.Call) and ast.unparse(node.func) in (
        "ValueError",
        "TypeError",
        "AttributeError",
    ):
        return
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    for child in ast.iter_child_nodes(node):
        yield from literals(child)


def test_no_sentence_is_left_in_the_code():
    sentence = re.compile(r"[A-Z][a-z]+ [a-z]+ [a-z]+|[a-z]+ [a-z]+ [a-z]+[.?]")
    left = [
        (path.name, literal)
        for path, tree in TREES.items()
        if not any(part in path.as_posix() for part in NOT_SENTENCES)
        for literal in literals(tree)
        if sentence.search(literal)
    ]
    assert left == []


def test_a_page_names_controls_and_leaves_users_text_alone():
    name = "x (--label) [[y]] {z}"
    message = Message("columns.absent", file="f", name=name, option="--id", columns=["a"])
    assert str(message) == f"f has no column '{name}' (--id). The columns are 'a'."
    token = on_page.set(True)
    try:
        assert str(message) == f"f has no column '{name}'. The columns are 'a'."
        assert "under “Part id”" in text("join.empty_id", place="p")
    finally:
        on_page.reset(token)


def test_counts_and_lists():
    assert [text("parts.models", n=n) for n in (1, 2000)] == ["1 model", "2,000 models"]
    assert text("roles.spare", names=list("abcdef")) == "'a', 'b', 'c', 'd' and 2 more"


def test_an_error_crosses_from_a_worker_process():
    with pytest.raises(blend.InputError) as caught:
        blend.example("x")
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize(
    "middles", [("left", "right"), ("a", "b", "ab"), ("x" * 40 + "1", "x" * 40 + "2", "y")]
)
def test_shortened_names_still_differ(middles):
    names = [f"inspection_model_{middle}_resnet50_final_score" for middle in middles]
    assert len(set(briefs(names).values())) == len(names)
