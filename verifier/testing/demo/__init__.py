"""Plays scripted subagents on the real host: an honest one, a liar that repairs, an unproven one, and a liar."""
