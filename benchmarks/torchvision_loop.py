"""The peer of `augment`: `torchvision_loop.py DATA OUT COPIES`."""

import sys
from pathlib import Path

from torchvision.io import decode_image, write_jpeg
from torchvision.transforms import InterpolationMode, v2

data, out, copies = Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3])
out.mkdir()
for number, file in enumerate(sorted(data.rglob("*.jpg"))):
    image = decode_image(str(file), mode="RGB")
    change = v2.Compose(
        [
            v2.RandomCrop([round(side * 0.86) for side in image.shape[1:]]),  # The mean of `crop:area=0.5`.
            v2.RandomHorizontalFlip(),
            v2.RandomRotation(15, InterpolationMode.BILINEAR),
            v2.ColorJitter(brightness=0.2, saturation=0.2, hue=0.03),
        ]
    )
    for copy in range(copies):
        write_jpeg(change(image), str(out / f"{number}-{copy}.jpg"), quality=92)
