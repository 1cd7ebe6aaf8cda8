"""Runs each export with its real tool. The self-test must notice a change to the rule."""

import csv
import io
import json
import math
import struct
import subprocess
import sys

import openpyxl
import pytest
from test_export_vectors import RULES

from blend.rules.export import excel, export
from blend.rules.export.steps import inputs_of


def run(*command, stdin="", check=True):
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=120)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def hexadecimal(parts):
    """Bits and bytes, so that the drivers share no quoting with the exports."""

    def word(value):
        if isinstance(value, float):
            return struct.pack(">d", value).hex()
        return "-" if value is None else value.encode().hex()

    return "".join(" ".join(map(word, part)) + "\n" for part in parts)


def results(output):
    words = output.split()
    return [struct.unpack(">d", bytes.fromhex(bits))[0] for bits in words[::2]], words[1::2]


def signature(rule):
    texts = sum(each.is_text for each in inputs_of(rule.formula))
    numbers = len(rule.columns) - texts
    return numbers, texts, ", ".join(["numbers"] * bool(numbers) + ["texts"] * bool(texts))


class Runner:
    def __init__(self, folder, program):
        self.folder, self.program = folder, program

    def write(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return self.folder / name

    def outcome(self, *command):
        done = run(*command, check=False)
        last = done.stdout.splitlines()[-1]
        assert done.returncode == (0 if last.startswith("PASSED") else 1)
        return last


class Python(Runner):
    DRIVER = """import json, runpy, struct, sys
rule = runpy.run_path(sys.argv[1])
for part in json.load(sys.stdin):
    score = rule["score"](part)
    print(struct.pack(">d", score).hex(), rule["verdict"](score))"""

    def self_test(self, content):
        return self.outcome(sys.executable, "-IS", "-Werror", self.write("rule.py", content))

    def judge(self, rule, parts):
        names = [each.column for each in inputs_of(rule.formula)]
        rows = json.dumps([dict(zip(names, part, strict=True)) for part in parts])
        checks = self.self_test(export(rule, "python"))
        done = run(sys.executable, "-ISc", self.DRIVER, self.folder / "rule.py", stdin=rows)
        return *results(done.stdout), checks


class C(Runner):
    FLAGS = ("-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror")
    DRIVER = """#include "rule.c"
#include <stdio.h>
int main(void) {
    static char word[999], held[TEXTS + 1][500];
    const char *texts[TEXTS + 1];
    double numbers[NUMBERS + 1];
    union { double x; unsigned long long bits; } both;
    for (;;) {
        for (int i = 0; i < NUMBERS; i++) {
            if (scanf("%llx", &both.bits) != 1) return 0;
            numbers[i] = both.x;
        }
        for (int i = 0; i < TEXTS; i++) {
            int n = 0;
            if (scanf("%998s", word) != 1) return 0;
            while (sscanf(word + 2 * n, "%2hhx", (unsigned char *)held[i] + n) == 1) n++;
            held[i][n] = 0;
            texts[i] = *word == '-' ? NULL : held[i];
        }
        (void)numbers, (void)texts;
        both.x = blend_score(ARGUMENTS);
        printf("%016llx %s\\n", both.bits, blend_verdict(both.x));
    }
}
"""

    def build(self, source, *flags):
        built = self.folder / "rule.out"
        run(self.program("gcc"), *self.FLAGS, *flags, source, "-lm", "-o", built)
        return built

    def self_test(self, content):
        return self.outcome(self.build(self.write("rule.c", content), "-DBLEND_SELF_TEST"))

    def judge(self, rule, parts, flags=("-O2", "-march=native", "-ffp-contract=fast")):
        checks = self.self_test(export(rule, "c"))
        names = zip(("NUMBERS", "TEXTS", "ARGUMENTS"), signature(rule), strict=True)
        built = self.build(
            self.write("main.c", self.DRIVER), *flags, *(f"-D{n}={v}" for n, v in names)
        )
        return *results(run(built, stdin=hexadecimal(parts)).stdout), checks


class CSharp(Runner):
    DRIVER = """using System; using System.Linq; using System.Text;
#pragma warning disable 219
class Driver {
    static string Text(string w) {
        if (w == "-") return null;
        var bytes = Enumerable.Range(0, w.Length / 2).Select(i => w.Substring(2 * i, 2));
        return Encoding.UTF8.GetString(bytes.Select(b => Convert.ToByte(b, 16)).ToArray());
    }
    static void Main() {
        for (string line; (line = Console.ReadLine()) != null;) {
            var numbers = line.Split(' ').Take(%d)
                .Select(w => BitConverter.Int64BitsToDouble(Convert.ToInt64(w, 16))).ToArray();
            var texts = line.Split(' ').Skip(numbers.Length).Take(%d).Select(Text).ToArray();
            double x = BlendRule.Score(%s);
            long bits = BitConverter.DoubleToInt64Bits(x);
            Console.WriteLine("{0:x16} {1}", bits, BlendRule.Verdict(x));
        }
        BlendRule.SelfTest();
    }
}
"""

    def build(self, *arguments):
        built = self.folder / "rule.exe"
        run(self.program("mcs"), "-warnaserror", f"-out:{built}", *arguments)
        return self.program("mono"), built

    def self_test(self, content):
        return self.outcome(*self.build("-define:BLEND_SELF_TEST", self.write("rule.cs", content)))

    def judge(self, rule, parts):
        driver = self.write("main.cs", self.DRIVER % signature(rule))
        command = self.build(driver, self.write("rule.cs", export(rule, "csharp")))
        *lines, checks = run(*command, stdin=hexadecimal(parts)).stdout.splitlines()
        return *results(" ".join(lines[: len(parts)])), checks


class Excel(Runner):
    def recalculate(self, book):
        for cell in (c for sheet in book for row in sheet for c in row):
            if isinstance(cell.value, float):
                # openpyxl would save 16 digits.
                cell.value, cell.data_type = repr(cell.value), "n"
        book.save(self.folder / "pasted.xlsx")
        return self.read(self.folder / "pasted.xlsx")

    def read(self, path):
        options = "--recalc", "-T", "Gnumeric_stf:stf_assistant", "-O", "sheet=Parts format=raw"
        run(self.program("ssconvert"), *options, path, self.folder / "parts.csv")
        with (self.folder / "parts.csv").open(newline="", encoding="utf-8") as file:
            return [row[:2] for row in csv.reader(file)]

    def self_test(self, content):
        return self.read(self.write("rule.xlsx", content))[1][0]

    def paste(self, rule, table):
        """The sheet's first two columns, after pasting a table where its first line says."""
        book = openpyxl.load_workbook(io.BytesIO(export(rule, "excel")))
        sheet = book["Parts"]
        corner = sheet[sheet["A1"].value.split(" at ")[1].split(".")[0]]
        for down, row in enumerate(table):
            for across, value in enumerate(row):
                cell = corner.offset(down, across)
                cell.value = (
                    None if isinstance(value, float) and not math.isfinite(value) else value
                )
                if isinstance(value, str):
                    cell.data_type = "s"
        return self.recalculate(book)

    def judge(self, rule, parts):
        headings = [each.column for each in inputs_of(rule.formula)]
        table = [["id", *headings[::-1]], *([i, *part[::-1]] for i, part in enumerate(parts))]
        sheet = self.paste(rule, table)
        verdicts, scores = zip(*sheet[4 : 4 + len(parts)], strict=True)
        return [float(s.replace("no score", "nan")) for s in scores], list(verdicts), sheet[1][0]


RUNNERS = {"python": Python, "c": C, "csharp": CSharp, "excel": Excel}


@pytest.fixture
def runner(tmp_path, program, monkeypatch):
    monkeypatch.setattr(excel, "_ROWS", 200)
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    return lambda target: RUNNERS[target](tmp_path, program)


@pytest.mark.parametrize("target", ["python", "c", "csharp"])
@pytest.mark.parametrize(
    "change",
    [(b"= 0.6", b"= 0.6000001"), (b"= 0.6", b"= 0.59999"), (b">=", b">"), (b"1e300", b"0.1")],
)
def test_the_self_test_fails_when_code_is_changed(runner, target, change):
    content = export(RULES["single"], target).replace(*change)
    assert runner(target).self_test(content).startswith("FAILED")


@pytest.mark.parametrize("threshold", [0.6000001, 0.59999])
def test_the_checks_fail_when_the_workbooks_threshold_is_changed(runner, threshold):
    book = openpyxl.load_workbook(io.BytesIO(export(RULES["single"], "excel")))
    next(row[1] for row in book["Rule"] if row[0].value == "NG from").value = threshold
    assert runner("excel").recalculate(book)[1][0].startswith("FAILED")
