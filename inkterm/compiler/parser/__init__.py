"""The first stage: a recursive-descent parser from the text of one file to statements.

Each module imports only those before it: scanner, expressions, inline, declarations, statements. The two
grammar rules that recurse in the other direction are callbacks on `ParserContext`.
A `parse_*` function that returns None found no match and consumed no input.
"""

from inkterm.compiler.parser.statements import parse_file

__all__ = ["parse_file"]
