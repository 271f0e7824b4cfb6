"""Find junctions, or junctions near them, in every study."""
