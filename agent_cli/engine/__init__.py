"""The first run: finding, installing and starting Ollama, and getting it a model."""
