"""Redraw demo.png from the report of the synthetic demo. Needs the dev extra, and `chromium` on PATH.

python docs/images/draw.py
"""

import io
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from shieldrec.cli.main import main

# To fit the README's first screen, the picture keeps the finding and each campaign's first target.
EXCERPT = """
main > section:not(.campaign), .pair, .target ~ .target, .key, .why, header input, footer { display: none; }
main { padding-bottom: 4px; }
"""


def draw(picture):
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        if code := main(["demo", "--out", folder]):
            raise SystemExit(code)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1150, "height": 600})
        page.goto(Path(folder, "report.html").as_uri())
        page.add_style_tag(content=EXCERPT)
        shot = page.locator("body").screenshot()
    image = Image.open(io.BytesIO(shot)).convert("RGB")
    image.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(picture, optimize=True)


if __name__ == "__main__":
    draw(Path(__file__).with_name("demo.png"))
