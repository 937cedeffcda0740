"""Takes in a host's events, through gate.sh, the hook process, and the dispatch that SDK callbacks share."""
