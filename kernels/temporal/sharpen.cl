// Sharpens one cell of the new history for display, as training/temporal/player.py does.

// The cell, and the neighbour of each of its pixels on each side. Edge pixels repeat.
STRUCT(Cross, Pixels centre; Pixels left; Pixels right; Pixels above; Pixels below;);

// CAS, kept within the five pixels' range, which would otherwise draw a dark ring around each light.
FUNCTION Pixels sharpened_cell(Frame frame, Cross cross) {
    Pixels lowest, highest, shown;
    EACH(c, 3) {
        real4 centre = cross.centre.of[c], left = cross.left.of[c], right = cross.right.of[c];
        lowest.of[c] = min(min(min(left, right), min(cross.above.of[c], cross.below.of[c])), centre);
        highest.of[c] = max(max(max(left, right), max(cross.above.of[c], cross.below.of[c])), centre);
    }
    real4 amount = sqrt(min(lowest.of[1], K(1.0f) - highest.of[1]) / max(highest.of[1], K(1e-4f)));
    real4 weight = K(CAS_FADE) * amount / (K(4.0f) * amount + K(3.0f * frame.sharpness - 8.0f));
    EACH(c, 3) {
        real4 centre = cross.centre.of[c];
        real4 ring = (cross.left.of[c] - centre) + (cross.right.of[c] - centre) + (cross.above.of[c] - centre)
            + (cross.below.of[c] - centre);
        shown.of[c] = min(max(centre + weight * ring, lowest.of[c]), highest.of[c]);
        if (HDR == 1) shown.of[c] = lifted(shown.of[c], lowest.of[c], highest.of[c]);
    }
    shown.of[3] = cross.centre.of[3];
    return shown;
}
