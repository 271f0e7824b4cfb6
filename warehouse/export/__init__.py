"""Write results and samples as files for other tools."""
