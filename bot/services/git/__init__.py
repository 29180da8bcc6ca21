"""Git, the only reader of repositories: one runner, one reader, and the clones and checkouts that it reads."""
