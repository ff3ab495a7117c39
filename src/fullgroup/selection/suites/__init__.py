"""Builds a suite's questions and references, with one module for each `loader`."""
