"""The ways in. Each only turns its input into an Invocation for the runner."""
