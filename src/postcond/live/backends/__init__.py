"""The ways to a browser. Only this package speaks a browser's protocol or uses a driver's library.

`base` says what a backend does, `events` what it reports, and `registry` which one serves a caller's target.
"""
