"""The claims of the theory, and the machinery that checks them."""
