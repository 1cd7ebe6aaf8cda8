"""What all reports share: one HTML file that needs nothing else to open or print."""

from collections.abc import Mapping
from datetime import datetime

import pandas as pd

from blend.signoff.verify import FIELDS
from blend.text import language, text
from blend.views import sentences


def rendered(template: str, fields: Mapping[str, str], /, **values: object) -> str:
    from jinja2 import Environment, PackageLoader

    environment = Environment(loader=PackageLoader("blend.views", "."), autoescape=True)
    environment.globals |= {"t": text, "is_gap": pd.isna}
    return environment.get_template(template).render(
        fields={name: fields.get(name, "") for name in FIELDS},
        made=datetime.now().astimezone().strftime("%Y-%m-%d %H:%M %Z"),
        sentences=sentences,
        language=language.get(),
        **values,
    )
