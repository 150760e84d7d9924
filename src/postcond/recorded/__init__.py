"""Evidence from files: event logs, HAR files, Playwright traces and receipts."""
