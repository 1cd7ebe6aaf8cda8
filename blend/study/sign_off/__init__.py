"""Signing a rule off in a study: which rule, its lots, and its verdict."""
