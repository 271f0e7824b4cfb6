"""Stored analyses. Each kind is a module with ``run(selection, options) -> Findings``; ``runner`` does the rest."""
