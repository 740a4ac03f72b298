"""Whether adding a direction to the activations changes the answers."""
