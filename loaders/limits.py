"""Limits on input. Each is far above what pipelines write."""

MAX_LINE_BYTES = 4 << 20
MAX_COLUMNS = 10_000
MAX_LINES_ABOVE_HEADER = 100
MAX_ARCHIVE_MEMBERS = 100_000
# A compressed file may expand this many times, once it is past the free allowance.
MAX_EXPANSION = 500
FREE_EXPANSION_BYTES = 128 << 20
MAX_SHEET_BYTES = 256 << 20
MAX_SAMPLES_IN_FILE = 100_000
MAX_REJECTED_ROWS = 1_000_000
MAX_COUNT = 10**12
# For AIRR Repertoire files. The second is for each repertoire, and counts YAML aliases as expanded.
MAX_METADATA_DEPTH = 50
MAX_METADATA_VALUES = 100_000
