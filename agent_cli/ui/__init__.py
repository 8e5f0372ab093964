"""The terminal: traces, questions, Markdown and the chat."""
