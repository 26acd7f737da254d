"""fit() and predict() with native=True: they move numbers to and from the compiler."""
