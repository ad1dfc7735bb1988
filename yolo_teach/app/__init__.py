"""The app: a real detector, open cell by cell. `python -m yolo_teach.app` starts it."""
