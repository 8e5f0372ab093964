"""Scoring models on whole tasks."""
