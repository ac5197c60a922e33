"""A calibrated camera (Tsai's model): where people stand, which way they walk, and how they lean."""

from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
from msgspec import Struct

from reidstream.appearance.pose import poses_from_motion
from reidstream.arrays import Floats, Pixels
from reidstream.errors import ReidstreamError

_FIELDS = {
    "Geometry": ("width", "height", "dpx", "dpy"),
    "Intrinsic": ("focal", "kappa1", "cx", "cy", "sx"),
    "Extrinsic": ("tx", "ty", "tz", "rx", "ry", "rz"),
}


class CameraGeometry(Struct, frozen=True):
    """The ground is the world's plane z = 0. Pictures may be scaled from the calibrated size."""

    size: tuple[float, float]
    centre: tuple[float, float]  # in pixels
    pixel: tuple[float, float]  # its sides on the sensor
    focal: float
    kappa: float
    up: tuple[float, float, float]  # the world's vertical in the camera's axes

    def poses(self, boxes_xyxy: Floats, later_xyxy: Floats, step_s: float, size: tuple[int, int]) -> Floats:
        """(N,) poses from where (N, 4) boxes are now and `step_s` later. NaN above the horizon."""
        up = np.array(self.up)
        feet, later_feet = (self._on_ground(_on_axis(boxes, 3), size) for boxes in (boxes_xyxy, later_xyxy))
        away = feet + up
        distances = np.maximum(np.linalg.norm(away, axis=1), 1e-6)
        away /= distances[:, None]
        heads = self._rays(_on_axis(boxes_xyxy, 1), size)
        heights = 1 + distances * (heads @ up) / np.maximum((heads * away).sum(axis=1), 1e-6)
        speeds = (later_feet - feet) / (step_s * np.clip(heights, 0.01, 10))[:, None]
        return poses_from_motion(-(speeds * away).sum(axis=1), (speeds * np.cross(away, up)).sum(axis=1))

    def lean(self, point_xy: Floats, size: tuple[int, int]) -> float:
        """How far right a vertical through this point goes, for each pixel that it rises."""
        ray, (up_x, up_y, up_z) = self._rays(point_xy[None], size)[0], self.up
        across, down = np.array([up_x - ray[0] * up_z, up_y - ray[1] * up_z]) / self.pixel * size / self.size
        # Past 45° the camera looks from overhead, and no shear makes a person upright.
        return float(-across / down) if abs(across) < -down else 0.0

    def upright_crop(self, frame_rgb: Pixels, box_xyxy: Floats) -> Pixels:
        """The part of the box that is in the frame, sheared so that the person in it stands straight."""
        size = frame_rgb.shape[1], frame_rgb.shape[0]
        left, top, right, bottom = np.clip(box_xyxy, 0, size * 2).round()
        width, height = int(right - left), int(bottom - top)
        if min(width, height) < 1:
            return frame_rgb[:0, :0]
        lean = self.lean(np.array([left + right, top + bottom]) / 2, size)
        to_frame = np.array([[1, -lean, left + lean * height / 2], [0, 1, top]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(
            frame_rgb, to_frame, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE
        )

    def _rays(self, points_xy: Floats, size: tuple[int, int]) -> Floats:
        """(N, 3) lines of sight in the camera's axes: x right, y down, and z ahead, which is 1."""
        on_sensor = (points_xy * self.size / size - self.centre) * self.pixel
        undistorted = on_sensor * (1 + self.kappa * (on_sensor**2).sum(axis=1, keepdims=True))
        return np.column_stack([undistorted / self.focal, np.ones(len(points_xy))])

    def _on_ground(self, points_xy: Floats, size: tuple[int, int]) -> Floats:
        """(N, 3) where the lines of sight meet the ground, in units of the camera's height."""
        rays = self._rays(points_xy, size)
        descents = -rays @ np.array(self.up)
        return rays / np.where(descents > 1e-3, descents, np.nan)[:, None]


def _on_axis(boxes_xyxy: Floats, edge: int) -> Floats:
    return np.column_stack([(boxes_xyxy[:, 0] + boxes_xyxy[:, 2]) / 2, boxes_xyxy[:, edge]])


def read_geometry(path: Path) -> CameraGeometry:
    """Read a Tsai calibration in the XML form of the PETS data sets."""
    try:
        root = ElementTree.parse(path).getroot()
    except OSError as error:
        raise ReidstreamError(f"{path}: cannot read the calibration ({error.strerror}).") from None
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise ReidstreamError(f"{path} is not a Tsai calibration in XML ({error}).") from None
    read = {name: _number(path, root, tag, name) for tag, names in _FIELDS.items() for name in names}
    for name in ("width", "height", "dpx", "dpy", "focal", "sx"):
        if read[name] <= 0:
            raise ReidstreamError(f"{path}: the calibration's {name} must be above zero.")
    angles = read["rx"], read["ry"], read["rz"]
    about_x, about_y, about_z = (cv2.Rodrigues(vector)[0] for vector in np.diag(angles))
    vertical = (about_z @ about_y @ about_x)[:, 2]
    # The world's z may point into the ground; the camera is above it either way.
    x, y, z = (vertical * -np.sign(vertical @ (read["tx"], read["ty"], read["tz"]))).tolist()
    return CameraGeometry(
        size=(read["width"], read["height"]),
        centre=(read["cx"], read["cy"]),
        pixel=(read["dpx"] / read["sx"], read["dpy"]),
        focal=read["focal"],
        kappa=read["kappa1"],
        up=(x, y, z),
    )


def _number(path: Path, root: ElementTree.Element, tag: str, name: str) -> float:
    element = root.find(f".//{tag}")
    try:
        value = float("nan" if element is None else element.get(name, "nan"))
    except ValueError:
        value = np.nan
    if not np.isfinite(value):
        raise ReidstreamError(f'{path}: the calibration needs a number in <{tag} {name}="...">.')
    return value
