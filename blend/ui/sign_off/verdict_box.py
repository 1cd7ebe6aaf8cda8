"""A verdict with its reasons, and the report that holds it."""

from collections.abc import Sequence

from blend.data.dataset import Finding
from blend.study.answers import Verdict, Verification
from blend.study.value import Study
from blend.text import text
from blend.ui.components import deliveries
from blend.ui.components.display import Tone, say
from blend.views import sentences
from blend.views.report import report

_TONES: dict[str, Tone] = {"met": "good", "not met": "error", "not shown": "warning"}


def banner(verdict: Verdict, findings: Sequence[Finding] = ()) -> None:
    headline, *reasons = sentences.verdict(verdict)
    say("\n".join([*reasons, text("claim.assumption")]), _TONES[verdict.status], headline)
    for finding in findings:
        say(finding.text, "warning")


def report_button(label: str, name: str, study: Study, result: Verification) -> None:
    deliveries.download(
        label, name, lambda: report(result, study.stated_line).encode(), type="primary"
    )
