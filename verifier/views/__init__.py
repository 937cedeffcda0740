"""Presents agents and verdicts: in words, in a terminal, in a browser, to CI and over MCP."""
