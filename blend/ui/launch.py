"""Starts the dashboard, installed or in a checkout."""

import threading
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from streamlit.web import cli

if TYPE_CHECKING:
    from blend.study.value import Study


def launch(opening: "Study | None", port: int | None, pictures: str | None, file: str = "") -> None:
    """`file` is the path of the opening study, if the dashboard is to follow it."""
    if pictures is not None:
        from blend.pictures.albums import Folder
        from blend.ui import showcase

        showcase.folder = folder = Folder(pictures)
        threading.Thread(target=folder.index, daemon=True).start()
    if opening is not None:
        from blend.ui import desk

        desk.opening, desk.opening_file = opening, file
    else:
        # pandas loads while the server starts and the browser fetches the page.
        threading.Thread(target=import_module, args=("blend.ui.navigation",), daemon=True).start()
    package = Path(__file__).parents[1]
    # A wheel carries the app inside the package. Streamlit reads the settings beside app.py.
    script = next(
        p for p in (package / "dashboard/app.py", package.parent / "app.py") if p.exists()
    )
    options = [] if port is None else ["--server.port", str(port)]
    cli.main(["run", str(script), *options], prog_name="blend", standalone_mode=False)
