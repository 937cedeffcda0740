"""Whether the gate is on, and what to do if it is not."""
