"""Plumbing that knows nothing of browsers or contracts: text, files, errors and decoding."""
