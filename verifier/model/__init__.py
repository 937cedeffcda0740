"""Holds the typed nouns that all other parts share. Hooks load the light ones, so this file imports nothing."""
