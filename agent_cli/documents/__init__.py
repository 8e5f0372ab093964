"""The one way from a user's file to text, passages and tables."""
