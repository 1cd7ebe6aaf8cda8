"""Everything about one decision. Pages, commands and the API change it and ask it."""
