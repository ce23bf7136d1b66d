"""A constant-velocity Kalman filter over capture time, for many boxes at once.

Centre x, centre y, width and height are filtered independently. Every deviation is in units of the
box's own size, so that one set of numbers serves near and far objects.
"""

import numpy as np

from tracker.boxes import Floats, to_centres

STATE = np.dtype(
    [
        ("mean", "f8", 4),
        ("velocity", "f8", 4),
        ("variance", "f8", 4),
        ("covariance", "f8", 4),
        ("velocity_variance", "f8", 4),
    ]
)

# One row for people and one for vehicles.
_DETECTION_NOISE = np.array([[0.05, 0.05, 0.11, 0.09], [0.05, 0.05, 0.08, 0.08]])
_FIRST_SPEED = np.array([[1.0, 0.4, 0.15, 0.25], [3.0, 3.0, 0.5, 0.5]])  # a second
_SPEED_DRIFT = np.array([[0.5, 0.2, 0.08, 0.12], [1.0, 1.0, 0.4, 0.4]])  # a root second
# Where an unrelated box might be, as a deviation: the rival of every match.
_CLUTTER = np.array([2.5, 0.8, 0.3, 0.5])
_TAIL_DEGREES = 4.0


def _scale(centres: Floats) -> Floats:
    return np.sqrt(np.maximum(centres[:, 2:], 1).prod(axis=1, keepdims=True))


def _noise(centres: Floats, labels: np.ndarray) -> Floats:
    return (_DETECTION_NOISE[labels] * _scale(centres)) ** 2


def start(boxes: Floats, labels: np.ndarray) -> np.ndarray:
    """`STATE` records for boxes seen once."""
    states = np.zeros(len(boxes), STATE)
    states["mean"] = to_centres(boxes)
    states["variance"] = _noise(states["mean"], labels)
    states["velocity_variance"] = (_FIRST_SPEED[labels] * _scale(states["mean"])) ** 2
    return states


def predict(states: np.ndarray, labels: np.ndarray, seconds: Floats) -> np.ndarray:
    """The states after each one's own number of seconds."""
    step = seconds[:, None]
    drift = (_SPEED_DRIFT[labels] * _scale(states["mean"])) ** 2 * step
    ahead = states.copy()
    ahead["mean"] += states["velocity"] * step
    ahead["mean"][:, 2:] = np.maximum(ahead["mean"][:, 2:], states["mean"][:, 2:] / 2)
    ahead["variance"] += step * (
        2 * states["covariance"] + step * (states["velocity_variance"] + drift / 3)
    )
    ahead["covariance"] += step * (states["velocity_variance"] + drift / 2)
    ahead["velocity_variance"] += drift
    return ahead


def correct(states: np.ndarray, labels: np.ndarray, boxes: Floats) -> np.ndarray:
    """Predicted states after seeing one box each."""
    error = to_centres(boxes) - states["mean"]
    total = states["variance"] + _noise(states["mean"], labels)
    # A box that jumps, as when half of it is hidden, is trusted less.
    total = np.maximum(total, total * (_TAIL_DEGREES + error**2 / total) / (_TAIL_DEGREES + 4))
    gain, velocity_gain = states["variance"] / total, states["covariance"] / total
    better = states.copy()
    better["mean"] += gain * error
    better["velocity"] += velocity_gain * error
    better["variance"] *= 1 - gain
    better["covariance"] *= 1 - gain
    better["velocity_variance"] -= velocity_gain * states["covariance"]
    return better


def speeds(states: np.ndarray) -> Floats:
    """Of each centre, in the box's own size a second."""
    return np.hypot(*states["velocity"][:, :2].T) / _scale(states["mean"])[:, 0]


def log_odds(states: np.ndarray, labels: np.ndarray, boxes: Floats) -> Floats:
    """That each of N predicted states, not an unrelated object, made each of M boxes: (N, M)."""
    total = states["variance"] + _noise(states["mean"], labels)
    sharpness = np.log((_CLUTTER * _scale(states["mean"])) ** 2 / total).sum(axis=1) / 2
    errors = (to_centres(boxes)[None] - states["mean"][:, None]) ** 2 / total[:, None]
    return sharpness[:, None] - (_TAIL_DEGREES + 1) / 2 * np.log1p(errors / _TAIL_DEGREES).sum(2)
