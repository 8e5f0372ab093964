"""Each API as a translation: its request to a `Completion`, and our reply to its own."""
