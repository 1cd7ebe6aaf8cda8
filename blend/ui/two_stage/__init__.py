"""The pieces of the Two stages page."""
