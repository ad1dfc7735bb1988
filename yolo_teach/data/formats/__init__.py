"""Label formats, one file each. `table.py` lists them; `places.py` and `pairing.py` serve them all."""
