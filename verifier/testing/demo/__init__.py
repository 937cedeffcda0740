"""Three subagents on the real host, with a scripted model: one is honest, one mends its lie, and one does not."""
