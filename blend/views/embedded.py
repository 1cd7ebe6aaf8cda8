"""The pictures of parts, inside a report."""

import base64
from typing import Any

from blend.arrays import Counts
from blend.pictures.albums import Album, InBrowser
from blend.pictures.shrinking import THUMBNAIL, Unshown
from blend.study.listing import Listing
from blend.text import text

MOST = 24


def pictures(listing: Listing, rows: Counts, album: Album | None) -> list[dict[str, Any]]:
    """A card for each of the first parts, with a picture or with why there is none."""
    if album is None:
        return []

    def embedded(card: dict[str, Any]) -> dict[str, Any]:
        try:
            if not card["views"]:
                raise Unshown("missing")
            content = album.picture(card["views"][0], THUMBNAIL)
        except Unshown as unshown:
            return card | {"unshown": text(f"gallery.{unshown.reason}")}
        except InBrowser:
            return card | {"unshown": text("gallery.unsent")}
        return card | {"jpeg": base64.b64encode(content).decode()}

    return list(map(embedded, listing.cards(rows[:MOST], album)))
