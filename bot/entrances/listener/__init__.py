"""The App's listener: a small process that owns the port, so that deliveries and runs do not share an interpreter.

It verifies and routes each delivery, and answers those that need no work. The rest, and every page, it asks of the
service that started it. It imports neither a web framework nor an SDK, which keeps it small.
"""
