"""Every sentence that Blend says. Logic gives a code and figures, and `en.toml` the words."""

from blend.text.catalogue import Message, has, on_page, section, text

__all__ = ["Message", "has", "on_page", "section", "text"]
