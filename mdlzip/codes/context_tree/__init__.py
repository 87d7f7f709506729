"""What `mml` and `tree` share: a tree of the contexts that occur, with θ at its leaves.

The root is the empty context, and a child adds one older symbol. `grams` and `counting` grow the
tree, a code picks the nodes to split, `description` is part one and `walk` is part two.
"""
