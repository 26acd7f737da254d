"""Watch the user's own program as it runs."""
