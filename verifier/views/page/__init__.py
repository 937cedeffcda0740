"""Builds the page of `verifier report`."""
