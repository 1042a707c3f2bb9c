"""Writes page.png: three lines of text, the last of them upside down."""

from PIL import Image, ImageDraw

LINES = ("Hardtack keeps for years", "Flour 500 g, water 200 ml", "This line is upside down")
WIDTH, LINE_HEIGHT = 416, 64

page = Image.new("RGB", (WIDTH, LINE_HEIGHT * len(LINES)))
for number, text in enumerate(LINES):
    line = Image.new("RGB", (WIDTH, LINE_HEIGHT), "ivory")
    ImageDraw.Draw(line).text((24, 14), text, "navy", font_size=30)
    page.paste(line.rotate(180 if text == LINES[-1] else 0), (0, LINE_HEIGHT * number))
page.save("page.png")
