"""Sheets as typed tables."""
