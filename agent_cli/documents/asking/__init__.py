"""From a question about tables to a checked query and its figure. Nothing here calls a model."""
