"""Measures hardtack beside other runtimes."""
