"""Typed events for each run, from any site. Only `app` needs the `serve` extra."""
