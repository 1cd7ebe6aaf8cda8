"""Finding the pictures of parts, and making them small enough to show."""
