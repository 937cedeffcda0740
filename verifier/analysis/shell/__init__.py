"""Reads what a shell line would run, write and send to a database. `parsing.parse` is the way in."""
