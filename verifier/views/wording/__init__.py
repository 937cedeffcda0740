"""Words what agents and their parents are told. Hooks load this, so it imports only the standard library."""
