"""The one number of our sharpening that is not AMD's."""


def sharpening_share(sharpness: float) -> float:
    """Of what CAS adds. Its weakest setting is strong, so below 0.1 it fades out. Kernels call this CAS_FADE."""
    return min(100 * sharpness**2, 1)
