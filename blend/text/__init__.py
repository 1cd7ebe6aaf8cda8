"""Every sentence that Blend says. Logic gives a code and figures, and a catalogue the words."""

from blend.text.catalogue import (
    LANGUAGES,
    Message,
    Name,
    english,
    has,
    language,
    on_page,
    retold,
    section,
    speaking,
    text,
)

__all__ = [
    "LANGUAGES",
    "Message",
    "Name",
    "english",
    "has",
    "language",
    "on_page",
    "retold",
    "section",
    "speaking",
    "text",
]
