"""Files in, normalised Arrow batches out. Nothing here knows about the database."""
