"""Follows the README and docs/ as a reader would. docs/extending.md says how to write for it."""
