"""The gallery that every page lists its parts in, and the viewer that opens one of them."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from blend.errors import InputError
from blend.study import correcting
from blend.study.listing import Listing
from blend.text import section
from blend.ui.components.browser import component
from blend.ui.desk import Desk, desk
from blend.ui.server import served


@dataclass(frozen=True)
class Strip:
    """The places on one shelf from `start` up to `stop`."""

    title: str
    shelf: str
    start: int
    stop: int
    descending: bool = False


def offered(key: Hashable, listing: Listing) -> str:
    return desk().showcase.offer(key, listing)


def show(
    name: str, key: Hashable, listing: Listing, strips: Sequence[Strip], rows: int = 2
) -> None:
    data = {
        "listing": offered((name, key), listing),
        "strips": list(map(asdict, strips)),
        "rows": rows,
    }
    component("gallery", "parts.js", "strips.js")(
        key=f"gallery {name}", data=data | {"setup": setup()}
    )


def whole(
    name: str, key: Hashable, listing: Listing, titles: Mapping[str, str], rows: int = 2
) -> None:
    """A strip for each of these shelves."""
    strips = [
        Strip(title, shelf, 0, len(listing.shelves[shelf])) for shelf, title in titles.items()
    ]
    show(name, key, listing, strips, rows)


def setup() -> dict[str, Any]:
    own = desk()
    return {
        "url": served(f"/parts/{own.showcase.secret}"),
        "study": own.study.id,
        "stem": own.study.stem,
        "own": not own.study.is_example,
        "words": section("gallery"),
    }


@dataclass
class _Corrections:
    """The browser sends its latest few each time, since one may overtake another."""

    desk: Desk
    key: str = "viewer"
    serial: int = 0

    def hear(self, value: Any) -> None:
        own = self.desk
        for asked in (value or {}).get("corrections") or ():
            if asked["serial"] > self.serial and own.showcase.secret in asked["url"]:
                self.serial = asked["serial"]
                try:
                    data = own.showcase.listing(asked["listing"]).data
                except KeyError:
                    raise InputError("correction.gone") from None
                made = correcting.correction(data, asked["row"], asked["to"], asked["reason"])
                own.edit(partial(correcting.with_correction, asked=made))


def start(own: Desk) -> None:
    own.showcase.study = own.study.id
    own.controls.setdefault("viewer", _Corrections(own))
    component("viewer", "parts.js")(key="viewer", data=setup(), on_corrections_change=lambda: None)
