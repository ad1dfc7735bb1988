"""The notebooks as files: hand them out, and grade them."""
