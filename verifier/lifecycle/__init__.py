"""Handles each point of an agent's life, on any host: start, tool calls, hand-in, repair and delivery."""
