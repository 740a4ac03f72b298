"""How well a LoRA adapter and a ridge probe predict the score of a text."""
