"""The rest of what a Value does. None of it is backprop."""
