"""The detector families. Each says what its targets, loss and decoding are."""
