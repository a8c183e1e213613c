// Stars and lamps from under a pixel to a few wide and up to 1000 times white, neon, and craft that hide them in turn.
import { PIXEL, makeStage } from './stage.js';

export default async function (kit) {
  const { THREE, random, pick, many, colour, add } = kit;
  const { spread, place, unlit, grey, flat, backdrop, film, varyExposure, drift, blink, rough } = makeStage(kit);
  const dot = (pixels, where) => new THREE.CircleGeometry(pixels * PIXEL / 2, 8).translate(...where);
  const light = (low, high) => colour(random(), pick([0, 0.4, 1]), 0.6).multiplyScalar(spread(low, high));

  const dusk = colour(random(0.5, 0.9), 0.4, 0.5).multiplyScalar(spread(0.004, 0.15));
  backdrop(unlit(dusk, { map: pick([null, rough([3, 2], 70)]) }));
  many(14, () => add(many(70, () => dot(spread(0.9, 2.6), [random(-16, 16), random(-11, 11), -2.9])), unlit(light(1, 60))));

  many(5, () => {
    const planet = unlit(grey(spread(0.1, 2)), { map: rough(1) });
    add(new THREE.CircleGeometry(random(0.8, 2.5), 48), planet, place(random(-2.6, -2)));
  });
  many(14, () => {
    const [width, height] = [random(1.5, 4), random(0.5, 1.5)];
    const craft = add(flat(width, height), unlit(grey(spread(0.03, 0.8)), { map: rough(0.3) }), place(random(-1.5, 1)));
    const lamps = add(many(7, () => dot(spread(1, 5), [random(-0.5, 0.5) * width, random(-0.5, 0.5) * height, 0.02])), unlit(light(5, 1000)));
    craft.add(lamps);
    if (random() < 0.5) drift(craft);
    if (random() < 0.3) blink(lamps);
  });
  many(16, () => {
    const inner = pick([0, random(0.3, 1)]), outer = inner + spread(1, 7) * PIXEL;
    const tint = colour(random(), 1, 0.52).multiplyScalar(spread(3, 200));
    const neon = add(new THREE.RingGeometry(inner, outer, pick([3, 4, 32]), 1, random(0, 7)), unlit(tint), place(random(-1, 1)));
    if (random() < 0.4) drift(neon);
  });
  many(5, () => drift(add(many(25, () => dot(spread(1, 2.5), place(0.5))), unlit(light(2, 100))), 6));
  varyExposure();
  film();
}
