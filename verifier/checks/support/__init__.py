"""Holds what several checks share."""
