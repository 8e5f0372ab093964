"""What of a chat fits in the model's window."""
