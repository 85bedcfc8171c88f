"""The result of `audit` as one self-contained web page, without scripts."""

from inkterm.cli.audit_page.page import render_page

__all__ = ["render_page"]
