"""The report and its figures, drawn from stored result tables."""
