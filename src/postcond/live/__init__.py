"""From a live browser to evidence.

The logic is written once, as coroutines. Async callers run them on their own loop, and `blocking` runs them for sync
callers.
"""
