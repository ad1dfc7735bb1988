"""Darknet's files: a .cfg describes a network, and a .weights file holds its numbers and nothing else."""
