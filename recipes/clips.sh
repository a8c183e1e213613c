#!/usr/bin/env bash
# Records the clips that the shipped temporal models learn from. See README.md.
set -euo pipefail
if [ $# != 2 ]; then
    echo "usage: $0 TOOLS OUT" >&2
    exit 2
fi
recipes=$(dirname "$(realpath "$0")") tools=$(realpath "$1") out=$(realpath -m "$2")

# The tools build and install beside themselves, so they run from a copy.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r --no-preserve=mode "$tools/capture" "$tools/three" "$work"

cd "$work/capture"
export PATH=$PATH:/usr/games
openarena() { python clips.py openarena.py "$out/clips/openarena" --length 16 --first 200 --gap 60 --clips 2 "$@"; }
neverball() { python clips.py neverball.py "$out/clips/neverball" --length 24 --first 20 --gap 50 --clips 1 "$@"; }
read -ra maps < <(python -c "from openarena import SCENES; print(*SCENES)")
read -ra levels < <(python -c "import random; from neverball import SCENES; random.Random(0).shuffle(SCENES); print(*SCENES)")
other_sizes=(416x234 224x126)
for round in {0..9}; do
    first=$((4 * round)) size=${other_sizes[round % 2]}
    openarena --scenes "${maps[@]:first:3}"
    neverball --scenes "${levels[@]:first:3}"
    openarena --scenes "${maps[first + 3]}" --render "$size"
    neverball --scenes "${levels[first + 3]}" --render "$size"
done
for ((map = 0; map < ${#maps[@]}; map += 2)); do # longer, and at 60 frames a second
    openarena --scenes "${maps[map]}" --length 32 --first 300 --gap 150 --seed 1 --step-ms 16
done

# Seed 0 of the demo scene, and seed 1 of the three.js tool's own scenes, are test sets.
rsr capture "$out/clips/scene" --clips 10 --seed 101 --display 320x180 --frames 24
rsr capture "$out/clips/scene" --clips 8 --seed 121 --display 320x180 --frames 24 --lighting modern
rest=(--display 256x144 --frames 32 --camera rest --frozen --ratio 2)
rsr capture "$out/clips/scene" --clips 4 --seed 111 "${rest[@]}" --supersampling 4
rsr capture "$out/clips/scene" --clips 4 --seed 131 "${rest[@]}" --lighting modern
rsr capture "$out/clips/rests" --clips 16 --seed 141 "${rest[@]}" --display 320x180 --supersampling 4

cd "$work/three"
npm install
cp "$recipes/three/stage.js" .
three() { # scene, folder, samples, then SEED:RATIO:FRAMES for each clip
    for take in "${@:4}"; do
        IFS=: read -r seed ratio frames <<<"$take"
        python capture.py "$1" "$out/$2/$(basename "$1" .js)-$seed" \
            --size 320x180 --samples "$3" --seed "$seed" --ratio "$ratio" --frames "$frames"
    done
}
for scene in showroom street grove; do
    three $scene clips/three 8 {2,3,4}:2:24 5:1.5:24
done
takes=({8,9}:2:32 {2,4,11}:2:24)
for scene in posters panels wires stars; do
    three "$recipes/three/$scene.js" clips/three 16 "${takes[@]}"
done
three "$recipes/three/windows.js" clips/three 8 "${takes[@]}"
three "$recipes/three/reef.js" unseen 8 {2..5}:2:24
