"""Calls compiled models. This ships in the hardtack package, and in each wheel that it builds."""
