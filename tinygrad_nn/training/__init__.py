"""fit() and predict(), the data that they read, and diagnose()."""
