"""Pure analysis of code: diffs, syntax trees, test reports and project set-ups."""
