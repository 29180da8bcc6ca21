"""`/decide` on a slice: the answer is recorded in its issue, and the criteria that follow are offered."""
