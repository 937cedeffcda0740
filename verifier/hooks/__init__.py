"""The way in for a host's events: gate.sh, the hook process, and the dispatch that SDK callbacks share."""
