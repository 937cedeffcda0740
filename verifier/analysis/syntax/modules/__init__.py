"""Indexes what each source file defines, and what it takes from other modules."""
