"""Ways to watch a graph: steps, words, pictures, the player and plots."""
