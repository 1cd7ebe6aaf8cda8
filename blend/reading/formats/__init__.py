"""Bytes to tables of cells."""
