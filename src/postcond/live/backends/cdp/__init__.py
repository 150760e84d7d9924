"""Chromium, through the DevTools protocol. Two things can carry it: a raw websocket, and a Playwright page."""
