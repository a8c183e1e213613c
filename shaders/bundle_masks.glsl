// Folds the transparency mask into the reactive one, for the files that follow.

vec4 fetch_masks(int x, int y) { return vec4(both_masks(fetch_reactive(x, y).x, fetch_transparency(x, y).x)); }
#define fetch_reactive fetch_masks
