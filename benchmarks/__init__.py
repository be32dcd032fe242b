"""Benchmarks. docs/figures.md says how to run them."""
