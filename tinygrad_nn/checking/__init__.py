"""Gradient checks that need only the default install. Those that need Hypothesis are in testing."""
