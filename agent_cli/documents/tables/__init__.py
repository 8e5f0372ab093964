"""Sheets as typed tables, and SQL over them."""
