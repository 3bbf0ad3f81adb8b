"""The hebeloma study."""
