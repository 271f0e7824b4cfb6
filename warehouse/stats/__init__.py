"""Pure numerical methods. Nothing here knows about the database; randomness takes a generator."""
