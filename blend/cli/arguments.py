"""The commands and their options. This imports nothing heavy, so that help comes at once."""

from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace
from typing import Any, NoReturn

from blend.data.roles import ROLES
from blend.version import __version__

_LEARNERS = ("layer", "logistic", "bagging", "boosting")
_METHODS = "a method such as sum, linear or power; an unknown name lists them all"


class _Once(Action):
    """The last of two values must not win without a word."""

    def __call__(
        self, parser: ArgumentParser, given: Namespace, value: Any, option: str | None = None
    ) -> None:
        said = vars(given).setdefault("said", {})
        if said.setdefault(self.dest, str(value)) != str(value):
            parser.error(f"{option} takes one value, and was given {said[self.dest]} and {value}")
        setattr(given, self.dest, value)


class _EscapeLimit(_Once):
    def __call__(
        self, parser: ArgumentParser, given: Namespace, value: Any, option: str | None = None
    ) -> None:
        name, sign, number = value.rpartition("=")
        try:
            rate = float(number)
        except ValueError:
            parser.error(f"{option} takes a fraction such as 0.02, or TYPE=0.02, not {value!r}")
        if not sign:
            super().__call__(parser, given, rate, option)
            return
        given.max_escape_by_type = limits = given.max_escape_by_type or {}
        if not name.strip() or limits.setdefault(name.strip(), rate) != rate:
            parser.error(f"{option} takes one limit for each named type, and was given {value!r}")


class _Parser(ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.register("action", None, _Once)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"blend: {message}. See `{self.prog} --help`.\n")


def _axis(text: str) -> tuple[float, float, int]:
    try:
        low, high, steps = text.split(":")
        return float(low), float(high), int(steps)
    except ValueError:
        raise ArgumentTypeError(f"write FROM:TO:STEPS, such as 0.1:3:30, not {text!r}") from None


def _condition(text: str) -> tuple[str, str]:
    column, sign, value = text.partition("=")
    if not sign:
        raise ArgumentTypeError(f"write NAME=VALUE, not {text!r}")
    return column, value


def _data(command: ArgumentParser) -> None:
    command.add_argument(
        "files",
        nargs="*",
        metavar="FILE",
        help="files of scores and labels, folders or patterns; or one NAME.study",
    )
    add = command.add_argument_group(
        "data options, needed only where the files leave doubt"
    ).add_argument
    add("--label", metavar="COL", help="the column of OK/NG labels, or FILE:COL")
    add("--ng", metavar="VALUE", action="append", help="the label that means NG; repeatable")
    add("--ok", metavar="VALUE", action="append", help="or the label that means OK; repeatable")
    add("--unlabelled", metavar="VALUE", action="append", help="leave these out; repeatable")
    add(
        "--id",
        metavar="COL",
        action="append",
        help="the column that names each part, or FILE:COL for each file",
    )
    for role in ROLES:
        add(role.option, metavar="COL", help=f'the {role.noun} column; "" for none')
    for option, name, text in (
        ("--score", "scores", "a model's scores"),
        ("--lower-is-ng", "lower_is_ng", "a model whose low scores mean NG"),
        ("--feature", "features", "a measurement, or all for every other numeric column"),
    ):
        add(
            option,
            dest=name,
            metavar="COL",
            action="append",
            default=[],
            help=f"{text}; repeatable",
        )
    add(
        "--where",
        metavar="COL=VALUE",
        type=_condition,
        action="append",
        default=[],
        help="keep these parts",
    )
    add("--ok-file", metavar="F", help="a file of OK parts only")
    add("--ng-file", metavar="F", help="a file of NG parts only")
    for side in ("ng", "ok"):
        add(
            f"--{side}-if-name-contains",
            metavar="TEXT",
            action="append",
            help="take the label from the part's name; repeatable",
        )
    add("--rows", choices=("views", "repeats"), help="what several rows of one part are")
    add(
        "--no-row",
        choices=("passes", "unscored"),
        help="what it means if a part has no row of scores",
    )
    add("--predicted", metavar="COL", help='the class whose confidence the score is; "" for none')
    add("--model", metavar="COL", help="in long form, the column that names the model")
    add("--combine", choices=("join", "stack"), help="whether the files hold models or other parts")
    add("--encoding", metavar="NAME")
    add("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark, . or ,")
    add("--sheet", metavar="NAME", help="the workbook's sheet")
    add("--example", metavar="NAME", help="a built-in example in place of files, such as a or b")


def _pictures(command: ArgumentParser) -> None:
    command.add_argument(
        "--pictures", metavar="DIR", help="a folder from which pictures may be read"
    )


def _of_reports(command: ArgumentParser) -> None:
    command.add_argument(
        "--field",
        metavar="NAME=TEXT",
        type=_condition,
        action="append",
        default=[],
        help="product, station, model_version, document or comments; repeatable",
    )
    _pictures(command)


def _limits(command: ArgumentParser, *, goals: bool = True, line: bool = True) -> None:
    add = command.add_argument_group("goals and limits; rates are fractions").add_argument
    add(
        "--max-escape",
        action=_EscapeLimit,
        metavar="[TYPE=]R",
        help="of all NG parts; or, repeatable, of one defect type or severity, where 0 means none"
        " in the sample",
    )
    command.set_defaults(max_escape_by_type=None)
    add("--max-overkill", type=float, metavar="R")
    add("--confidence", type=float, metavar="C", help="0.95 unless given, where there is a verdict")
    if goals:
        add(
            "--threshold",
            type=float,
            metavar="T",
            help="in the model's own units: NG from T up, or from T down where lower is NG",
        )
        add(
            "--goal",
            choices=("youden", "f1", "cost"),
            help="youden unless given, or cost where costs are",
        )
    if line:
        add("--defect-rate", type=float, metavar="R", help="on the line, not in the sample")
        add("--escape-cost", type=float, metavar="COST")
        add("--overkill-cost", type=float, metavar="COST")
        add("--parts-per-day", type=float, metavar="N", help="10,000 unless given")


def _settings(command: ArgumentParser) -> None:
    add = command.add_argument_group("method settings").add_argument
    add("--seed", type=int)
    add(
        "--aim",
        choices=("goal", "auc", "partial-auc", "overkill"),
        help="what weights improve; it follows the goal unless given",
    )
    add(
        "--aim-limit",
        type=float,
        metavar="R",
        help="the partial AUC's overkill, or the escape limit; 0.1 unless given",
    )
    add(
        "--grid", type=_axis, action="append", metavar="FROM:TO:STEPS", help="twice for unlike axes"
    )
    add("--pair", nargs=2, metavar="MODEL", help="the two models on the grid")
    add("--scale", choices=("auto", "always", "never"), help="use a common scale")
    add(
        "--exact-ratio",
        action="store_true",
        default=None,
        help="the best of all ratios of two linear weights",
    )
    add("--use", metavar="MODEL", help="the model of the method single, or of stage one")
    add("--votes", type=int, metavar="K", help="the models that must agree in a vote")
    add("--stage-one", metavar="METHOD", help="a method over the scores; single unless given")
    add("--train-stage-one", choices=_LEARNERS, help="train stage one on the features")
    add("--recall", type=float, metavar="R", help="stage one's recall target")
    add("--stage-one-threshold", type=float, metavar="T", help="in place of the recall target")
    add("--stage-two", choices=_LEARNERS, help="boosting unless given")
    add("--stage-two-input", action="append", metavar="COL", help="repeatable; all unless given")
    add(
        "--thresholds",
        choices=("one", "each"),
        help="for all variants, or for each; each if --variant is given",
    )
    add("--classic", action="store_true", default=None, help="two stages by the classic recipe")


def parser() -> ArgumentParser:
    top = _Parser(
        prog="blend", description="Choose thresholds, combine inspection models, sign off."
    )
    top.add_argument("--version", action="version", version=f"blend {__version__}")
    commands = top.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(
        name: str, text: str, *, rule: bool = False, out: str | None = None
    ) -> ArgumentParser:
        added = commands.add_parser(name, help=text, description=text, allow_abbrev=False)
        if rule:
            added.add_argument("rule", metavar="RULE", help="a rule file from `blend fit`")
        if name == "change":
            added.add_argument(
                "candidate", metavar="CANDIDATE", help="another rule file, or a score column"
            )
        if out:
            added.add_argument("--out", required=True, metavar=out, help="the file to write")
        added.add_argument("--language", choices=("en", "ja"), help="of text, and never of JSON")
        if name != "app":
            added.add_argument("--json", action="store_true", help="print the result as JSON")
        if name not in ("app", "export"):
            added.add_argument(
                "--study",
                metavar="NAME.study",
                help="record the work in this study, made if need be",
            )
        if name != "export":
            _data(added)
        return added

    app = command("app", "open the dashboard (the default)")
    app.add_argument("--port", type=int, metavar="N")
    app.add_argument("--no-save", action="store_true", help="keep no study on this computer")
    _pictures(app)

    _limits(command("evaluate", "judge each model alone"))

    search = command("search", "list one method's candidates, on all parts")
    search.add_argument("--method", required=True, metavar="M", help=_METHODS)
    _settings(search)

    def held_out(name: str, text: str) -> ArgumentParser:
        added = command(name, text)
        added.add_argument(
            "--test", action="append", metavar="FILE", help="judge on this, not on folds"
        )
        _settings(added)
        return added

    _limits(held_out("compare", "judge every method on held-out parts"))
    _limits(held_out("catches", "list which model catches which NG parts"))
    held_out("without", "fit a method again without each model").add_argument(
        "--method", metavar="M", help=f"the recommended one unless given, or {_METHODS}"
    )
    _limits(held_out("stages", "judge two stages beside their baselines, on held-out parts"))

    fit = command("fit", "write a rule", out="RULE")
    fit.add_argument("--method", metavar="M", help=f"auto unless given, or {_METHODS}")
    fit.add_argument("--review", action="store_true", help="meet both limits with a review band")
    fit.add_argument(
        "--tried",
        type=int,
        metavar="N",
        help="declare how many methods or models you tried on these parts; all unless given",
    )
    _limits(fit)
    _settings(fit)

    command("apply", "give each part a verdict", rule=True, out="CSV")
    _limits(
        command("verify", "test a rule on new labelled parts", rule=True), goals=False, line=False
    )
    export = command("export", "write a rule as code or a workbook", rule=True, out="FILE")
    export.add_argument("--to", required=True, choices=("python", "c", "csharp", "excel"))
    command("repeatability", "count how often a part's runs agree", rule=True).add_argument(
        "--out", metavar="RULE", help="write the rule with a review band that holds the flips"
    )
    command("monitor", "watch production lots; exit with 1 on an alarm", rule=True)

    change = command("change", "judge a candidate against the released rule", rule=True)
    change.add_argument("--out", metavar="HTML", help="write the change report")
    change.add_argument("--save-candidate", metavar="RULE", help="write the candidate as a rule")
    change.add_argument(
        "--release", action="store_true", help="record the candidate in the study as released"
    )
    _of_reports(change)

    report = command("report", "write the sign-off report", rule=True, out="HTML")
    _of_reports(report)
    _limits(report, goals=False)
    return top
