"""The views: each a reversible way to read bytes as symbols."""
