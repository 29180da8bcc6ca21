"""Pure readers of what people write: PRDs, criteria, links, skills, decision records and mail."""
