// Saturated flat colours, many of one brightness, and cloth with stripes down to two display pixels apart.
import { PIXEL, makeStage } from './stage.js';

const LUMAS = [[0.2126, 0.7152, 0.0722], [0.25, 0.5, 0.25], [1 / 3, 1 / 3, 1 / 3]];

export default async function (kit) {
  const { THREE, random, pick, many, add } = kit;
  const { spread, place, unlit, flat, backdrop, film, varyExposure, drift, blink } = makeStage(kit);

  /** Any hue at one brightness, as measured after c / (1 + c) and, if `gamma` is 2.2, a display's encoding. */
  function palette() {
    const luma = pick(LUMAS), gamma = pick([1, 2.2, 2.2]), level = random(0.25, 0.6);
    return function draw() {
      const hue = many(3, () => random() ** 1.5), brightness = hue.reduce((sum, part, i) => sum + part * luma[i], 0);
      const shown = hue.map(part => (part * level / brightness) ** gamma);
      return Math.max(...shown) > 0.92 ? draw() : new THREE.Color(...shown.map(part => part / (1 - part)));
    };
  }

  function tiles(tint, side) {
    const squares = parity => many(36, i => [i % 6, Math.floor(i / 6)]).filter(([x, y]) => (x + y) % 2 === parity)
      .map(([x, y]) => flat(side, side).translate((x - 2.5) * side, (y - 2.5) * side, 0));
    return add(squares(0), unlit(tint())).add(add(squares(1), unlit(tint())));
  }

  function cloth() {
    const profile = pick([Math.sin, Math.sin, phase => Math.sign(Math.sin(phase))]), contrast = random(0.15, 0.5);
    const [dark, light] = pick([[[0, 0, 0], [1, 1, 1]], many(2, () => many(3, () => random()))]);
    const size = [random(2.5, 5), random(2.5, 4)], period = spread(2.2, 7) * PIXEL;
    const map = kit.painted(pen => many(256, x => {
      const share = 0.5 + contrast * profile(2 * Math.PI * (x + 0.5) / 32);
      pen.fillStyle = `rgb(${dark.map((part, i) => 255 * (part + share * (light[i] - part))).join(' ')})`;
      pen.fillRect(x, 0, 1, 256);
    }), [size[0] / period / 8, 1]);
    // Half have no mipmaps, as a procedural pattern has none.
    map.minFilter = pick([THREE.LinearFilter, THREE.LinearMipmapLinearFilter]);
    return add(flat(...size), unlit(new THREE.Color().setScalar(spread(0.7, 3)), { map }));
  }

  const common = palette();
  const shapes = [
    tint => add(new THREE.CircleGeometry(spread(0.3, 2), pick([3, 4, 5, 48, 48])), unlit(tint())),
    tint => add(new THREE.RingGeometry(1, 1 + spread(1, 8) * PIXEL, 48), unlit(tint())),
    tint => tiles(tint, spread(5, 20) * PIXEL),
    cloth,
    cloth,
  ];
  backdrop(unlit(common()));
  many(75, i => {
    const mesh = shapes[i % shapes.length](random() < 0.65 ? common : palette());
    mesh.position.set(...place(random(-1.5, 0.5)));
    mesh.rotation.z = pick([0, random(0, 7), random(0, 7)]);
    if (random() < 0.15) drift(mesh);
    else if (random() < 0.1) blink(mesh);
  });
  varyExposure();
  film();
}
