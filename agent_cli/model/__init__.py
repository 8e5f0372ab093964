"""One request to the model: its wording, its fit and its stream."""
