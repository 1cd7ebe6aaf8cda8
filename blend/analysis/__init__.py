"""The questions an engineer asks of a dataset, and their answers."""
