"""Usage: pillow.py RUNS. Prints the times of mss and Pillow, and their last picture."""

import base64
import io
import json
import sys
import time

import mss
from PIL import Image


def main(runs: int) -> None:
    times = []
    with mss.mss() as screen:
        for _ in range(runs + 1):
            began = time.perf_counter()
            shot = screen.grab(screen.monitors[1])
            picture = Image.frombuffer("RGB", shot.size, shot.raw, "raw", "BGRX", 0, 1)
            jpeg = io.BytesIO()
            picture.resize((1280, 720), Image.Resampling.HAMMING).save(jpeg, "JPEG", quality=75)
            text = base64.b64encode(jpeg.getbuffer()).decode()
            times.append((time.perf_counter() - began) * 1000)
    print(json.dumps([times[1:], text]))


main(int(sys.argv[1]))
