"""Loopback servers that stand in for GitHub and the Messages API."""
