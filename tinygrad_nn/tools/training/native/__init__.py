"""fit() and predict() with native=True: they move the numbers in and out of the compiler."""
