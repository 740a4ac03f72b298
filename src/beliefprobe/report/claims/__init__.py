"""What a claim is, and the rules that give it a verdict."""
