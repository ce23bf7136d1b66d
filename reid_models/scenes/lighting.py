"""Makes a picture look as if another camera took it: its colour, night, grey video and blur."""

import cv2
import numpy as np

from reid_models.crops.augment import Share, compressed
from reid_models.recipe import Section
from reid_models.scenes.images import resized
from tracker.boxes import Image, size_of


class Lighting(Section):
    """The share of pictures that get each change."""

    colour: Share = 0.8
    """Exposure, contrast, saturation and a cast. Hues stay, since they tell people apart."""
    grey: Share = 0.1
    night: Share = 0.1
    blur: Share = 0.15
    compression: Share = 0.15


def relit(picture: Image, lighting: Lighting, rng: np.random.Generator) -> Image:
    image: np.ndarray = picture
    saturation, gamma, gain, haze, noise = 1.0, 1.0, np.ones(3), 0.0, 0.0
    if rng.random() < lighting.colour:
        saturation, gamma = rng.uniform(0.5, 1.3), np.exp(rng.uniform(-0.4, 0.4))
        gain, haze = rng.uniform(0.7, 1.25) * np.exp(rng.normal(0, 0.06, 3)), rng.uniform(-15, 25)
    if rng.random() < lighting.night:
        saturation, gamma, haze = rng.uniform(0.2, 0.8), rng.uniform(1.1, 1.8), rng.uniform(0, 15)
        gain, noise = rng.uniform(0.3, 0.65) * np.exp(rng.normal(0, 0.15, 3)), rng.uniform(2, 7)
    if rng.random() < lighting.grey:
        saturation, gain = 0.0, np.full(3, gain.mean())

    grey = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    image = cv2.addWeighted(image, saturation, grey, 1 - saturation, 0)
    curve = haze + (255 - haze) * np.linspace(0, 1, 256)[:, None, None] ** gamma * gain
    image = cv2.LUT(image, curve.round().clip(0, 255).astype(np.uint8))
    if rng.random() < lighting.blur:
        # The sides shrink apart, which also stands in for motion and interlacing.
        width, height = np.ceil(size_of(picture) * rng.uniform(0.4, 0.9, 2)).astype(int).tolist()
        image = resized(resized(image, (width, height)), size_of(picture))
    if noise:
        grain = rng.standard_normal((*image.shape[:2], 1), np.float32) * noise
        image = (image + grain).clip(0, 255).astype(np.uint8)
    if rng.random() < lighting.compression:
        image = compressed(image, rng)
    return np.asarray(image, np.uint8)
