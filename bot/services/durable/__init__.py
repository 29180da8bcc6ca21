"""Steps that survive a crash."""
