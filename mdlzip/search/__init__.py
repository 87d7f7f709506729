"""Finding the shortest message."""
