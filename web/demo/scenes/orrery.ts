// An orrery in a ring of columns: polished brass, engraved scales and marble, in low sunlight.
import * as THREE from 'three/webgpu';
import {
  add,
  addGroup,
  addSun,
  ball,
  box,
  clouds,
  glow,
  ground,
  many,
  mixed,
  onCircle,
  painted,
  type Rgb,
  rod,
  type Stage,
  scaled,
  setSky,
  surface,
} from './kit.js';

const PLANETS: Rgb[] = [
  [0.8, 0.4, 0.25],
  [0.2, 0.5, 0.85],
  [0.9, 0.75, 0.5],
  [0.35, 0.75, 0.7],
];

export function orrery(): Stage {
  const scene = new THREE.Scene();
  setSky(scene, ({ x, y, z }) => {
    const clear = mixed([0.04, 0.17, 0.5], [1, 0.62, 0.33], Math.exp(-9 * Math.abs(y)));
    const cover = clouds(x / (y + 0.2) + 20, z / (y + 0.2) + 20);
    return y < 0 ? mixed(clear, [0.2, 0.17, 0.14], -8 * y) : mixed(clear, [1.3, 1.15, 1], 4 * (cover - 0.55));
  });
  scene.environmentIntensity = 0.7;
  scene.fog = new THREE.Fog(0xffce9b, 25, 110);
  addSun(scene, [-6, 4, 3], 0xffe0b8, 3, 11);
  addCourt(scene);
  const turn = addInstrument(scene);
  return {
    scene,
    pose(time, camera) {
      turn(time);
      camera.position.set(...onCircle(6.6, 0.012 * time, 2.9 + 0.4 * Math.sin(0.3 * time)));
      camera.lookAt(0, 2, 0);
    },
  };
}

function addCourt(scene: THREE.Scene): void {
  const veins = (u: number, v: number) => 0.72 + 0.28 * Math.abs(Math.sin(16 * clouds(4 * u, 4 * v, 4))) ** 0.4;
  const tiles = painted(256, [70, 70], (u, v) =>
    scaled(Math.abs(u - 0.5) + Math.abs(v - 0.5) < 0.5 ? [0.9, 0.86, 0.8] : [0.16, 0.3, 0.32], veins(u, v)),
  );
  add(scene, ground(120), surface({ map: tiles, roughness: 0.3 }));
  const flutes = painted(64, [16, 1], (u) => scaled([0.93, 0.88, 0.8], 0.7 + 0.3 * Math.sin(Math.PI * u)));
  const shafts = many(18, (i) => new THREE.CylinderGeometry(0.3, 0.38, 5, 20).translate(...onCircle(9.5, i / 18, 2.5)));
  add(scene, shafts, surface({ map: flutes, roughness: 0.6 }));
  const stonework = [
    ...many(18, (i) => [0.15, 5].map((y) => box([0.95, 0.3, 0.95], [0, y, 9.5]).rotateY((2 * Math.PI * i) / 18))),
    ...many(180, (i) => rod(onCircle(9.5, i / 180), onCircle(9.5, i / 180, 1.1), 0.03)),
    ...[
      [0.06, 1.1],
      [0.4, 5.5],
    ].map(([thickness, y = 0]) =>
      new THREE.TorusGeometry(9.5, thickness, 4, 72).rotateX(Math.PI / 2).translate(0, y, 0),
    ),
    new THREE.CylinderGeometry(0.7, 1, 0.6, 32).translate(0, 0.3, 0),
  ];
  add(scene, stonework, surface({ color: 0xe8dfd0, roughness: 0.6 }));
}

function addInstrument(scene: THREE.Scene): (time: number) => void {
  const brass = { metalness: 1, roughness: 0.3, side: THREE.DoubleSide };
  const scale = painted(128, [24, 1], (u, v) => {
    const isMark = (10 * u) % 1 < 0.22 && v < (u < 0.1 ? 0.85 : 0.45);
    return isMark ? [0.15, 0.09, 0.04] : [1, 0.8, 0.45];
  });
  const [engraved, plain] = [surface({ ...brass, map: scale }), surface({ ...brass, color: 0xffcc73 })];
  add(scene, rod([0, 0.6, 0], [0, 2.2, 0], 0.05, 12), plain);
  const centre = addGroup(scene, [0, 2.3, 0]);
  add(centre, ball(0.26, [0, 0, 0], 32), glow(0xffb347, 7));
  const cage = many(8, (i) => new THREE.TorusGeometry(0.48, 0.007, 4, 48).rotateY((Math.PI * i) / 8));
  const globe = add(centre, cage, plain);
  const rings = many(3, (i) =>
    add(centre, new THREE.CylinderGeometry(1.3 + 0.16 * i, 1.3 + 0.16 * i, 0.14, 96, 1, true), engraved),
  );
  const arms = PLANETS.map((colour, i) => {
    const [reach, drop] = [1.9 + 0.38 * i, -1.2 - 0.1 * i];
    const orbit = new THREE.TorusGeometry(reach, 0.008, 4, 96).rotateX(Math.PI / 2).translate(0, drop, 0);
    const stalk = [rod([0, drop, 0], [reach, drop, 0], 0.016), rod([reach, drop, 0], [reach, -0.3, 0], 0.012)];
    const arm = add(centre, [orbit, ...stalk], plain);
    const map = painted(128, [1, 1], (u, v) =>
      mixed(colour, [1, 0.97, 0.9], 2 * clouds(4 * u, 20 * v + 9 * i, 4) - 0.7),
    );
    add(arm, ball(0.16 + 0.04 * i, [reach, -0.2, 0], 32), surface({ map, roughness: 0.35 }));
    return arm;
  });
  return (time) => {
    globe.rotation.y = 0.3 * time;
    for (const [i, ring] of rings.entries())
      ring.rotation.set(0.4 + 0.7 * i + 0.11 * time, 0.1 * time, 0.5 + 0.8 * i - 0.07 * time);
    for (const [i, arm] of arms.entries()) arm.rotation.y = 1.9 * i + (0.4 * time) / (1 + 0.6 * i);
  };
}
