"""The warehouse file: its schema, connections to it, and the one write path."""
