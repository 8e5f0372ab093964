"""The loop behind the APIs of OpenAI and Ollama."""
