"""Crops at a network's size."""

import cv2

from reidstream.arrays import Pixels


def resize_crop(crop_rgb: Pixels, size_hw: tuple[int, int]) -> Pixels:
    """The one way in which crops are resized, for training and for use."""
    height, width = size_hw
    # Halving first averages the pixels that one bilinear step would skip, at a fifth of INTER_AREA's cost.
    while crop_rgb.shape[0] >= 2 * height and crop_rgb.shape[1] >= 2:
        crop_rgb = cv2.resize(crop_rgb, (max(crop_rgb.shape[1] // 2, width), crop_rgb.shape[0] // 2))
    return cv2.resize(crop_rgb, (width, height))
