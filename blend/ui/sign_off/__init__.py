"""The pieces of the Sign-off page."""
