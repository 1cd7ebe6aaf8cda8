"""The second language is whole, and changes nothing but the words."""

import json
import re
import string
from pathlib import Path

import pytest

import blend
from blend.text import LANGUAGES, on_page, retold, speaking, text
from blend.text.catalogue import catalogue

ENGLISH = catalogue("en")
JAPANESE = re.compile(r"[ぁ-んァ-ン一-龥]")
# Three English words in a row.
SENTENCE = re.compile(r"\b[A-Za-z]+ [a-z]{2,} [a-z]{2,}\b")


def fields(template):
    """Each placeholder, and what it does to its figure. The nouns of a count are words."""
    return {
        (name, "," if "|" in spec else spec)
        for _, name, spec, _ in string.Formatter().parse(template)
        if name
    }


@pytest.mark.parametrize("name", [name for name in LANGUAGES if name != "en"])
def test_each_message_is_translated_with_the_same_placeholders(name):
    other = catalogue(name)
    assert other.keys() == ENGLISH.keys()
    assert [code for code in ENGLISH if fields(other[code]) != fields(ENGLISH[code])] == []
    options = re.compile(r"--[a-z-]+")
    assert [
        code
        for code in ENGLISH
        if {*options.findall(other[code])} != {*options.findall(ENGLISH[code])}
    ] == []


def test_no_sentence_was_only_copied():
    copied = [
        code
        for code, said in catalogue("ja").items()
        if SENTENCE.search(re.sub(r"\{.*?\}", "", ENGLISH[code])) and not JAPANESE.search(said)
    ]
    assert copied == []


@pytest.mark.parametrize(
    ("english", "japanese"),
    [(r"\bescapes?\b", "見逃"), ("overkill", "過検出"), ("threshold", "しきい値")],
)
def test_the_factorys_words_are_used(english, japanese):
    prose = {code: re.sub(r"\{.*?\}|--[\w-]+|`.*?`|\w+=", "", s) for code, s in ENGLISH.items()}
    found = [code for code, said in prose.items() if re.search(english, said)]
    assert len(found) > 30
    assert [code for code in found if japanese not in catalogue("ja")[code]] == []


def test_a_page_never_names_an_option():
    token = on_page.set(True)
    try:
        with speaking("ja"):
            said = text("columns.absent", file="f", name="x", option="--id", columns=["a"])
    finally:
        on_page.reset(token)
    assert "--id" not in said and "「x」" in said


def test_stored_names_are_retold_and_users_names_are_not():
    with speaking("ja"):
        assert JAPANESE.search(retold(blend.example("line").name))
        assert retold("camera at station 3") == "camera at station 3"


COMMANDS = [
    "evaluate lot1.csv --max-escape 0.05 --confidence 0.95",
    "search lot1.csv --method power",
    "compare lot1.csv --test lot2.csv",
    "catches --example b",
    "without --example b --method sum",
    "fit lot1.csv --method sum --max-escape 0.05 --out made.json",
    "verify rule.json lot2.csv",
    "apply rule.json lot2.csv --out made.csv",
    "monitor rule.json lot2.csv",
    "change rule.json m0 lot2.csv",
    "export rule.json --to python --out made.py",
]


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.split()[0])
def test_text_is_japanese_while_json_and_files_are_as_in_english(command, run):
    run("fit lot1.csv --method sum --max-escape 0.05 --out rule.json")

    def results(*more):
        code, out, _ = run([*command.split(), "--json", *more])
        undated = re.compile(rb"\d{4}-\d\d-\d\d[T ][\d:+Z]+")
        return code, out, [undated.sub(b"", path.read_bytes()) for path in Path().glob("made.*")]

    english = results()
    assert results("--language", "ja") == english and not JAPANESE.search(json.dumps(english[1]))
    _, out, err = run(f"{command} --language ja")
    assert JAPANESE.search(out) and SENTENCE.findall(out + err) == []


@pytest.mark.parametrize(
    "words", ["evaluate none.csv --language ja", "--language ja evaluate none.csv"]
)
def test_an_error_is_japanese(words, run):
    code, _, err = run(words)
    assert code == 2 and "none.csv" in err and JAPANESE.search(err)


@pytest.mark.parametrize("example", ["line", "variants"])
def test_the_report_has_no_english_left_and_the_same_figures(example):
    data = blend.example(example)
    made = blend.fit(data, max_escape=0.05)
    pages = {name: blend.report(made, data, language=name) for name in LANGUAGES}
    shown = {
        name: re.sub(r"(?s)<(script|style|code|pre).*?</\1>|<[^>]*>", "\n", page)
        for name, page in pages.items()
    }
    assert '<html lang="ja">' in pages["ja"] and "見逃し" in shown["ja"]
    assert SENTENCE.findall(shown["ja"]) == []
    rates = {name: sorted(re.findall(r"[\d.]+%", page)) for name, page in shown.items()}
    assert rates["ja"] == rates["en"] != []
