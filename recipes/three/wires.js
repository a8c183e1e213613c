// Thin things that come and go: grids, cages and lines, over plain and rough ground with wandering shade and dithered veils.
import { PIXEL, makeStage } from './stage.js';

export default async function (kit) {
  const { THREE, random, pick, many, colour, add } = kit;
  const { spread, place, unlit, grey, flat, backdrop, film, varyExposure, drift, blink, wanderingShade, rough } = makeStage(kit);

  function grid(width) {
    const side = random(3, 7), count = Math.round(side / PIXEL / random(9, 30));
    return [0, random(1.2, 1.9)].flatMap(turn => many(count, i => flat(side, width).translate(0, side * (i / count - 0.5), 0).rotateZ(turn)));
  }

  function cage(width) {
    const ends = new THREE.EdgesGeometry(new THREE.IcosahedronGeometry(random(1, 2), pick([0, 1]))).attributes.position.array;
    return many(ends.length / 6, i => kit.wire([ends.slice(6 * i, 6 * i + 3), ends.slice(6 * i + 3, 6 * i + 6)], 0.6 * width));
  }

  const rings = width => many(4, i => new THREE.RingGeometry(0.5 * (i + 1), 0.5 * (i + 1) + width, 48));
  const lines = width => many(4, () => flat(random(4, 14), width).translate(0, random(-2, 2), 0).rotateZ(random(0, 7)));

  backdrop(unlit(grey(spread(0.3, 2)), { map: rough([8, 5]), aoMap: wanderingShade([7, 5]) }));
  many(14, i => {
    const map = i % 3 ? null : rough(1);
    add(flat(random(4, 8), random(3, 6)), unlit(map ? grey(1.5) : grey(spread(0.004, 0.8)), { map }), place(random(-2.9, -2.2)));
  });
  many(34, () => {
    const tint = pick([grey(spread(1, 12)), grey(spread(1, 12)), grey(0.005), colour(random(), 1, 0.5).multiplyScalar(spread(0.7, 10))]);
    const shape = pick([grid, grid, cage, rings, lines])(spread(0.5, 2.2) * PIXEL);
    const mesh = add(shape, unlit(tint), place(pick([-2.1, random(-2, 1)])));
    mesh.rotation.z = pick([0, random(0, 7), random(0, 7)]);
    if (random() < 0.65) blink(mesh);
    if (random() < 0.2) drift(mesh);
  });
  many(9, () => {
    const paint = unlit(colour(random(), random(), random(0.05, 0.8)), { alphaHash: true, opacity: pick([1, 2, 3, 4, 5, 6, 7]) / 8 });
    const veil = add(new THREE.CircleGeometry(random(1, 2.2), pick([4, 32])), paint, place(random(-2, 1)));
    if (random() < 0.5) drift(veil, 2);
  });
  varyExposure();
  film();
}
