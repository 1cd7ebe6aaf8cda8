"""The pieces of the Threshold page."""
