"""Wardmote: the model proposes and code checks."""
