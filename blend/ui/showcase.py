"""One tab's lists of parts and its pictures, as the browser asks for them."""

import io
import secrets
from collections.abc import Hashable, Mapping

from blend.data.dataset import Dataset
from blend.pictures.albums import Album, InBrowser, Picked, album_for
from blend.pictures.shrinking import SIZES, Unshown, shrunk
from blend.study.listing import Listing
from blend.ui import server
from blend.views.style import to_json

_LISTINGS = 10

folder: Album | None = None
"""What `blend app --pictures DIR` has every visitor see."""


class Showcase:
    def __init__(self) -> None:
        self.secret = secrets.token_hex(16)
        self.study = ""
        self._listings: dict[Hashable, tuple[str, Listing]] = {}
        self._opened: list[tuple[str, Listing]] = []
        self._picked: tuple[str, Picked] | None = None
        server.showcases[self.secret] = self

    def offer(self, key: Hashable, listing: Listing) -> str:
        """The listing's name in the browser, which stays the same for the same key and parts."""
        own = key, listing.data
        known = self._listings.get(own) or (secrets.token_hex(6), listing)
        others = [pair for pair in self._listings.items() if pair[0] != own]
        # The server's threads read this meanwhile, so it is replaced whole.
        self._listings = dict([*others[1 - _LISTINGS :], (own, known)])
        return known[0]

    def listing(self, name: str) -> Listing:
        """The one that was last opened stays, however many corrections the page has shown since."""
        return dict([*self._listings.values(), *self._opened])[name]

    def album(self, data: Dataset) -> Album | None:
        """Another study may have other parts of the same names, so it does not inherit a folder."""
        picked = self._picked[1] if self._picked and self._picked[0] == self.study else None
        return album_for(data, picked or folder)

    def answer(self, what: str, asked: Mapping[str, str], sent: bytes | None) -> str | bytes:
        """JSON, or a picture."""
        if what == "folder":
            self._picked = (
                self.study,
                Picked((sent or b"").decode(errors="replace").split("\n"), asked["root"]),
            )
            return to_json(len(self._picked[1].index()))
        listing = self.listing(asked["listing"])
        album = self.album(listing.data)
        if what == "cards":
            rows = listing.shelves[asked["shelf"]][int(asked["from"]) :][
                : min(int(asked["count"]), 500)
            ]
            return to_json({"album": album and album.id, "cards": listing.cards(rows, album)})
        card = listing.card(int(asked["row"]), album)
        if what == "part" or album is None:
            self._opened = [(asked["listing"], listing)]
            details = listing.details(card["row"])
            return to_json({"album": album and album.id, **card, "details": details})
        view, size = card["views"][int(asked["view"])], SIZES[int(asked["size"])]
        try:
            if sent is not None and isinstance(album, Picked):
                return album.keep(view, size, shrunk(io.BytesIO(sent), size))
            return album.picture(view, size)
        except InBrowser:
            return to_json({"send": view})
        except Unshown as unshown:
            return to_json({"unshown": unshown.reason})
