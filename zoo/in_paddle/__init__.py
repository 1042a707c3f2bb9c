"""Modules that import the real Paddle, and so run in its environment: see zoo/paddle.py."""
