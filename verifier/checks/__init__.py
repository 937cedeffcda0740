"""Holds a file or a package for each check. `base`, `context`, `scope`, `registry` and `support` are the framework."""
