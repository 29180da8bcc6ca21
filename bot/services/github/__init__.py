"""GitHub: transport, credentials, and one module for each resource."""
