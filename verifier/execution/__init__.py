"""Running the programs that checks name."""
