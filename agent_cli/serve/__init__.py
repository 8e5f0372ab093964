"""The loop behind an OpenAI-style endpoint. It keeps no state between requests."""
