"""Ways of asking a model for calls, and the choice between them."""
