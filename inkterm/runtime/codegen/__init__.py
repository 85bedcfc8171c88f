"""Compiles frequently executed blocks to Python functions."""
