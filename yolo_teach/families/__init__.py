"""The detector families. They differ in targets, loss and decoding, and each says so in one `Family`."""
