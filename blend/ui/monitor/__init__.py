"""The pieces of the Monitor page."""
