"""What several layers need, and a learner does not: argument checks, files, text and progress."""
