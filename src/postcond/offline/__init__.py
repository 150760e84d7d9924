"""Judging a finished run from its files. Only the pages of a trace take a browser."""
