"""Invoices in the stock admin of Django, in German."""
