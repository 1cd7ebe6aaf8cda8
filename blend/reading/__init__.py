"""From files to a checked dataset: formats, what the columns mean, reshaping and joins."""
