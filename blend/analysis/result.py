"""What every answer offers."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

import pandas as pd

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


class Result(ABC):
    @abstractmethod
    def table(self) -> pd.DataFrame:
        """The numbers behind the figure."""

    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """Plain data, as `--json` prints it."""

    def figure(self) -> "Figure":
        from plotly.graph_objects import Figure

        from blend.views.results import figure

        return Figure(figure(self))
