// A dim hall with bars and blinds against a bright sky. The sun moves, its shadows are noisy, and figures fade by dither.
import { makeStage } from './stage.js';

export default async function (kit) {
  const { THREE, scene, random, pick, many, colour, add, animate, pbr, box } = kit;
  const { spread, unlit, flat, film, varyExposure, drift, rough } = makeStage(kit);

  const sky = colour(random(0.5, 0.65), random(0.2, 0.8), 0.75).multiplyScalar(spread(4, 80));
  add(flat(300, 200), unlit(sky, { map: kit.mottled(210, 20, 70, 2) }), [0, 0, -40]).renderOrder = 1;
  scene.add(new THREE.HemisphereLight(0xbfd4ff, 0x806850, spread(0.3, 1.5)));
  kit.sun([random(-0.6, 0.6), random(0.5, 0.8), -1], spread(4, 14), spread(0.08, 0.35));
  const sun = scene.children.at(-1), sunStart = sun.position.x, sunSpeed = pick([0, random(-8, 8)]);
  animate(time => { sun.position.x = sunStart + sunSpeed * time; });

  const WALL = -2;
  add(kit.floor(40).translate(0, 0, 20 + WALL), pbr({ map: rough(9, 55), roughness: random(0.35, 0.9) }));
  const piers = many(9, i => box([1, 8, 0.3], [4 * i - 16, 4, WALL]));
  add([...piers, box([34, 0.7, 0.32], [0, 0.35, WALL]), box([34, 8, 0.32], [0, 9.6, WALL])], pbr({ map: rough(2) }));
  many(8, i => {
    const x = 4 * i - 14, thick = spread(0.035, 0.14), pitch = thick + spread(0.12, 0.8), lean = pick([0, 0, random(0, 0.8)]);
    const bar = (size, offset) => box(size, offset).rotateZ(lean).translate(x, 3.1, WALL);
    const across = many(Math.ceil(5 / pitch), k => bar([3.2, thick, 0.03], [0, k * pitch - 2.5, 0]));
    const upright = many(Math.ceil(3 / pitch), k => bar([thick, 5, 0.03], [k * pitch - 1.5, 0, 0]));
    add(pick([across, upright, [...across, ...upright]]), pbr({ color: colour(random(), 0.3, random(0.02, 0.4)) }));
  });
  many(6, i => {
    const paint = kit.dithered(pick([2, 3, 4, 5, 6]) / 8, { color: colour(), emissive: colour(random(), 0.7, 0.1), roughness: 0.4 });
    const figure = add(new THREE.CapsuleGeometry(random(0.3, 0.6), 1, 5, 14), paint, [2.6 * i - 6.5, 1.1, random(0, 3)]);
    if (i % 2) drift(figure, 1.5);
  });
  varyExposure();
  film([random(-2, 2), 4, 8.5], [0, 1.2, 0]);
}
