"""Executes one turn of a story: translation to blocks, the dispatch loop, output and the PRNG."""
