"""Findings as text, HTML and plots."""
