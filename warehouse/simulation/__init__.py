"""Simulated repertoires and cohorts, for the demo, the benchmarks and tests of the statistics."""
