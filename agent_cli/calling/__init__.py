"""How a model is asked for calls, and how its replies are read."""
