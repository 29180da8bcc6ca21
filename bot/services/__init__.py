"""Everything that does I/O. Each SDK has one home here."""
