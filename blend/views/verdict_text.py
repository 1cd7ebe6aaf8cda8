"""A verdict in words, the same on the page, on the command line and in the report."""

from collections.abc import Iterator
from typing import Literal

from blend.rules.record import Spec
from blend.signoff.claim import Claim, Observation
from blend.signoff.judging import carried_verdict
from blend.signoff.verdict import Verdict
from blend.signoff.verify import Verification
from blend.text import text
from blend.views import formula_text
from blend.views.sentences import joined, outcome

_KINDS = ("escape", "overkill")
_TERMS = 8


def spec(limits: Spec) -> str:
    named = dict(zip(_KINDS, limits.rates, strict=True))
    said = [text(f"spec.{kind}", rate=rate) for kind, rate in named.items() if rate is not None]
    said += [text("spec.type", name=t.name, rate=t.rate) for t in limits.by_type if t.rate]
    proven = text("between.and").join(said)
    clauses = [text("spec.sure", limits=proven, confidence=limits.confidence)] if said else []
    clauses += [text("spec.observed", name=t.name) for t in limits.by_type if t.is_observation]
    return text("between.clauses").join(clauses) or text("spec.none")


def tone(found: Verdict) -> Literal["good", "warning", "error"]:
    return "good" if found.is_plain_success else "error" if found.status == "not met" else "warning"


def price(found: Verdict) -> str:
    """What the limits leave out."""
    counts, reviewed, limits = found.price.counts, found.price.review_rate, found.spec
    said = []
    if limits.max_escape is None:
        said.append(
            text("price.escapes" if counts.n_ng else "price.no_ng", rate=counts.escape_rate)
        )
    code = "price.review" if reviewed else "price.overkill" if counts.n_ok else "price.no_ok"
    code = "price.review_unknown" if found.price.unknown else code
    return joined(*said, text(code, rate=counts.overkill_rate, reviewed=reviewed))


def headline(found: Verdict) -> str:
    removed = text("price.removed", n=len(found.tries.removed)) if found.tries.removed else ""
    corrected = text("price.corrected", n=found.corrected) if found.corrected else ""
    said = text(f"headline.{found.status}", spec=spec(found.spec))
    return joined(said, corrected, price(found), removed)


def _uncorrected(found: Verdict) -> str:
    if (other := found.uncorrected) is None:
        return ""
    return text(
        "correction.without",
        status=text(f"status.{other.status}"),
        outcome=outcome(other.price.counts),
    )


def added_up(found: Verdict) -> Iterator[str]:
    for kind, claim, asking in zip(_KINDS, found.claims, found.asking, strict=True):
        if claim.limit is not None and len(claim.added) > 1:
            terms = [f"{total:,}" for _, total in claim.added]
            terms = terms if len(terms) <= _TERMS else [*terms[:3], "…", *terms[-3:]]
            yield text(
                f"claim.{kind}_sum"
                if (asking.needed or 0) < claim.total
                else f"claim.{kind}_sum_of",
                terms=" + ".join(terms),
                total=claim.total,
                needed=asking.needed,
            )


def _shown(claim: Claim, kind: str) -> Iterator[str]:
    counts = {"wrong": claim.wrong, "total": claim.total, "confidence": claim.confidence}
    if claim.doubt == "labels":
        yield text("claim.labels")
    elif claim.doubt:
        yield text(f"claim.{kind}_{claim.doubt}", **counts)
    elif claim.status == "not met":
        yield text(f"claim.{kind}_at_least", bound=claim.low, **counts)
    elif claim.total:
        code = "at_most" if claim.allowed == claim.wrong else "allowed"
        yield text(f"claim.{kind}_{code}", bound=claim.high, allowed=claim.allowed, **counts)
        if claim.lapsed:
            yield text("claim.lapsed")
        if claim.looked_again:
            yield text("claim.looked_again")
    if claim.effect > 1 and claim.total:
        yield text("claim.alike", n=max(round(claim.total / claim.effect), 1))


def _asked(claim: Claim, kind: str, *, provisional: bool) -> Iterator[str]:
    if claim.status != "not shown" or claim.doubt:
        return
    if (more := claim.more_needed) is None:
        yield text(f"claim.{kind}_never")
        return
    code = f"claim.{kind}_takes" if not provisional else f"claim.{kind}_takes_any"
    yield text(code, limit=claim.limit, n=more)
    if claim.effect > 1:
        yield text("claim.further_lots", size=claim.lot_size, n=-(-more // claim.lot_size))


def _of_type(claim: Claim, asking: Claim) -> str:
    if claim.hangs_on_untyped:
        return text("types.untyped", name=claim.of, n=claim.untyped)
    if isinstance(claim, Observation):
        code = {"met": "types.none_escape", "not met": "types.some_escape"}.get(claim.status)
        return text(code or "types.none_seen", name=claim.of, wrong=claim.wrong, total=claim.total)
    more = asking.more_needed if claim.status == "not shown" else None
    asked = text("types.takes", name=claim.of, limit=claim.limit, n=more) if more else ""
    return text("types.said", name=claim.of, said=joined(*_shown(claim, "escape"), asked))


def reasons(found: Verdict) -> list[str]:
    """A paragraph for each limit, and what to do next."""
    # Only the limit that sets the threshold can count on it to give way.
    sets = "escape" if found.spec.limits_escapes else "overkill"
    claims = [
        joined(
            *_shown(claim, kind),
            *_asked(asking, kind, provisional=found.provisional and kind == sets),
        )
        for kind, claim, asking in zip(_KINDS, found.claims, found.asking, strict=True)
        if claim.limit is not None
    ]
    claims += map(_of_type, found.types, (found.once_set or found).types)
    asks = found.status != "not met" and found.asks_for_parts
    stale = text("claim.provisional") if found.once_set and found.status != "met" else ""
    step = str(found.next_step) if found.next_step and asks else ""
    if len(claims) == 1:
        claims, step = [joined(claims[0], step)], ""
    return list(
        filter(
            None,
            dict.fromkeys([joined(stale, *added_up(found)), *claims, step, _uncorrected(found)]),
        )
    )


def basis(found: Verdict) -> str:
    return joined(*map(str, found.basis))


def lines(found: Verdict) -> list[str]:
    return [headline(found), *reasons(found), basis(found)]


def instead(result: Verification) -> str:
    """The threshold that the parts do prove, with its price."""
    if (other := result.instead) is None or (found := carried_verdict(other)) is None:
        return ""
    return text("next.instead", rule=formula_text.decision(other), price=price(found))
