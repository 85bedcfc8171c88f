"""The benchmark: inkterm beside its peers. Run `python -m tests.benchmark FOLDER`; pytest never does."""
