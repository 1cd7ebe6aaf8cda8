"""The pieces of the Combine page."""
