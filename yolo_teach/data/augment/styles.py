"""Make a photo look painted, printed or drawn. Its objects stay where they are, so its boxes still hold."""

from random import Random

from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageOps


def restyle(image: Image.Image, random: Random) -> Image.Image:
    """An RGB image a few hundred pixels wide, in one medium and maybe in other colours."""
    image = random.choice([_dabs, _dabs, _facets, _print, _print, _pencil])(image, random)
    dark, middle, light = ((*(random.randint(low, low + 90) for _ in "rgb"),) for low in (0, 80, 165))
    return Image.blend(image, ImageOps.colorize(image.convert("L"), dark, light, middle), random.random())


def _dabs(image: Image.Image, random: Random) -> Image.Image:
    """Short strokes of a brush, each in about the colour that lay under its middle."""
    canvas = image.copy()
    brush = random.randint(2, 4)
    draw = ImageDraw.Draw(canvas)
    for _ in range(image.width * image.height // (2 * brush**2)):
        x, y = random.randrange(image.width), random.randrange(image.height)
        dx, dy = random.gauss(0, brush), random.gauss(0, brush)
        colour = tuple(value + random.randint(-12, 12) for value in image.getpixel((x, y)))  # type: ignore[union-attr]
        draw.line([x - dx, y - dy, x + dx, y + dy], colour, brush)
    return canvas


def _facets(image: Image.Image, random: Random) -> Image.Image:
    """Triangles of the image, each pushed a little out of its place, and made lighter or darker."""
    canvas = image.copy()
    reach = image.width // 5
    for _ in range(60):
        x, y, mask = random.randrange(image.width), random.randrange(image.height), Image.new("1", image.size)
        corners = [(x + random.randint(-reach, reach), y + random.randint(-reach, reach)) for _ in range(3)]
        ImageDraw.Draw(mask).polygon(corners, 1)
        lit = ImageChops.add(image, image, 2, random.randint(-35, 35))
        canvas.paste(lit, (random.randint(-4, 4), random.randint(-4, 4)), mask)
    return _print(canvas, random)


def _print(image: Image.Image, random: Random) -> Image.Image:
    """A few flat colours, with outlines."""
    flat = image.filter(ImageFilter.MedianFilter(5)).quantize(random.randint(4, 16)).convert("RGB")
    return Image.blend(flat, ImageChops.multiply(flat, _pencil(image, random)), random.random())


def _pencil(image: Image.Image, random: Random) -> Image.Image:
    """White, but for where the image is darker than its surroundings."""
    grey = image.convert("L").filter(ImageFilter.GaussianBlur(0.7))
    lines = ImageChops.subtract(grey.filter(ImageFilter.GaussianBlur(random.uniform(1.5, 5))), grey)
    return ImageOps.invert(ImageOps.autocontrast(lines, (0, 2))).convert("RGB")
