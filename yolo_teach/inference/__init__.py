"""Run a trained network: on an image, on a clip, or as an exported file."""
