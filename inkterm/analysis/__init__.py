"""Static and dynamic analysis of one story."""
