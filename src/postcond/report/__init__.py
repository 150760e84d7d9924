"""Receipts and audits, shown to people: in the terminal and as HTML."""
