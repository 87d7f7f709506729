"""Writing files whole or not at all, and no more readable than what they are made from."""
