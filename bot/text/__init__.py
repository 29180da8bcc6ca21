"""Pure work on Markdown."""
