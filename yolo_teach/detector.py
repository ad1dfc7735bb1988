"""A detector: from a picture to the objects in it."""

from .boxes import Detections
from .data.picture import PictureSource, read_picture
from .look import MAX_IOU, THRESHOLD, Look
from .model import Model, to_input


class Detector(Model):
    def __call__(self, picture: PictureSource, threshold: float = THRESHOLD, max_iou: float = MAX_IOU) -> Detections:
        """The objects in a picture, best first, in pixels of the upright picture."""
        return self.look(picture).detections(threshold, max_iou)

    def look(self, picture: PictureSource) -> Look:
        """Run the network once, and keep all that it said."""
        picture = read_picture(picture)
        tensor = self.predict(to_input(picture, self.network.design)[None])[0]
        return Look(tensor, self.network.grid, self.classes, picture.size)
