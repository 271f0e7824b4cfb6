"""Each command's options, declared once for the command line, Python and stored parameters.

These modules load for `--help`, so they import nothing heavy.
"""
