"""Changing and checking what is stored. The next scheduled ingest undoes none of it."""
