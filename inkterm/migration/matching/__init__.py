"""Matching the elements of two versions of a story."""
