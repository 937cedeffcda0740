"""What source files say about tests and stubs, read from their syntax."""
