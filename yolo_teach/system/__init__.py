"""What depends on the computer: its files, its devices and its terminal."""
