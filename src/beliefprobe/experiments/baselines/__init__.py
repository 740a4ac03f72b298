"""What a probe is measured against: other classifiers, the outputs, paraphrases and an SAE."""
