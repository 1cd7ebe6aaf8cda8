"""What every answer offers."""

import html
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

import pandas as pd

from blend.text import text

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


_SHOWN = 30


class Result(ABC):
    @abstractmethod
    def table(self) -> pd.DataFrame:
        """The numbers behind the figure."""

    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """Plain data, as `--json` prints it."""

    def figure(self) -> "Figure":
        """The result's chart, as a Plotly figure."""
        from plotly.graph_objects import Figure

        from blend.views.results import figure

        return Figure(figure(self))

    def __init_subclass__(cls) -> None:
        # A dataclass would otherwise list every part.
        cls.__repr__ = Result.__repr__  # type: ignore[method-assign]

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.headline()}>"

    def headline(self) -> str:
        """The answer, in a sentence or two."""
        from blend.views.results import headline

        return headline(self)

    def _glance(self) -> pd.DataFrame:
        """The table as a notebook shows it."""
        return self.table()

    def _repr_html_(self) -> str:
        table = self._glance()
        named = table.index.dtype.kind not in "iu"
        cells = table.head(_SHOWN).to_html(float_format="{:.4g}".format, index=named)
        more = (
            f"<p>{text('report.first', n=_SHOWN, total=len(table))}</p>"
            if len(table) > _SHOWN
            else ""
        )
        return f"<p><strong>{html.escape(self.headline())}</strong></p>{cells}{more}"

    def _ipython_display_(self) -> None:
        from IPython.display import display

        words = {"text/html": self._repr_html_(), "text/plain": repr(self)}
        # Plotly's own `show` needs nbformat, which a bare kernel lacks.
        for bundle in filter(None, (words, self.figure()._repr_mimebundle_())):
            display(bundle, raw=True)  # type: ignore[no-untyped-call]
