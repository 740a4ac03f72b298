"""What every layer uses: errors, files, token positions and the activation store."""
