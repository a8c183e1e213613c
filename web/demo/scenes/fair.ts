// A fair at dusk: thin spokes that turn, hundreds of small lights, and wet tiles.
import * as THREE from 'three/webgpu';
import {
  add,
  addGroup,
  addLamp,
  ball,
  box,
  clouds,
  glow,
  ground,
  hash,
  many,
  mixed,
  onCircle,
  type Point,
  painted,
  type Rgb,
  rod,
  type Stage,
  scaled,
  setSky,
  slack,
  surface,
} from './kit.js';

const SPOKES = 20;
const RADIUS = 11;
const SUNSET = new THREE.Vector3(-0.45, 0.02, -0.9).normalize();
const PAINTS = [0xff5a5f, 0xffb347, 0x2ec4b6, 0x6c8cff, 0xf78fd0];

export function fair(): Stage {
  const scene = new THREE.Scene();
  setSky(scene, dusk);
  scene.fog = new THREE.Fog(0x4a2c50, 45, 330);
  const afterglow = new THREE.DirectionalLight(0xffb0a0, 0.7);
  afterglow.position.set(-4, 3, 6);
  scene.add(afterglow);
  addSquare(scene);
  addSkyline(scene);
  addFestoons(scene);
  const turnWheel = addWheel(scene);
  const carousel = addCarousel(scene, [-13, 0, 5]);
  return {
    scene,
    pose(time, camera) {
      turnWheel(0.09 * time);
      carousel.rotation.y = 0.35 * time;
      camera.position.set(7 * Math.sin(0.13 * time + 0.5), 2.6 + 0.6 * Math.sin(0.21 * time), 32);
      camera.lookAt(-1.5, 10.6, -4);
    },
  };
}

function dusk(direction: THREE.Vector3): Rgb {
  const height = Math.abs(direction.y);
  const sunward = Math.max(direction.dot(SUNSET), 0);
  const horizon = mixed([0.17, 0.06, 0.15], [1.1, 0.3, 0.07], sunward ** 5);
  const high = mixed([0.035, 0.03, 0.13], [0.004, 0.012, 0.055], 2 * height - 0.25);
  const clear = mixed(high, horizon, Math.exp(-7 * height));
  const cover = clouds(direction.x / (height + 0.12) + 40, (2.5 * direction.z) / (height + 0.12) + 40);
  const cloud = mixed([0.03, 0.022, 0.065], [0.7, 0.16, 0.13], sunward ** 2 * Math.exp(-3.5 * height));
  return mixed(clear, cloud, 3 * (cover - 0.52));
}

function addSquare(scene: THREE.Scene): void {
  const isJoint = (u: number, v: number) => Math.min((4 * u) % 1, (4 * v) % 1) < 0.05;
  const map = painted(256, [100, 100], (u, v) => {
    const [column, row] = [Math.floor(4 * u), Math.floor(4 * v)];
    const stone: Rgb = (column + row) % 2 ? [0.5, 0.44, 0.46] : [0.2, 0.22, 0.3];
    return scaled(stone, isJoint(u, v) ? 0.2 : 0.7 + 0.2 * hash(column, row) + 0.3 * clouds(16 * u, 16 * v, 16));
  });
  const roughnessMap = painted(128, [24, 24], (u, v) => scaled([1, 1, 1], 0.25 + 0.7 * clouds(5 * u, 5 * v, 5)));
  add(scene, ground(480), surface({ map, roughnessMap, roughness: 0.95 }));

  const posts = many(121, (i) => rod([0.4 * i - 24, 0, 1], [0.4 * i - 24, 1.3, 1], 0.022, 4));
  const rails = [0.2, 1.15].map((height) => rod([-24, height, 1], [24, height, 1], 0.03));
  add(scene, [...posts, ...rails], surface({ color: 0xd8d2cc, roughness: 0.5 }));
}

function addSkyline(scene: THREE.Scene): void {
  const emissiveMap = painted(256, [1, 1], (u, v) => {
    const [column, floor] = [Math.floor(32 * u), Math.floor(32 * v)];
    const isLit = (32 * u) % 1 > 0.4 && (32 * v) % 1 > 0.5 && hash(column, floor) > 0.6;
    return scaled(
      mixed([1, 0.72, 0.38], [0.65, 0.85, 1], 3 * hash(floor, column) - 2),
      isLit ? hash(column + floor) : 0,
    );
  });
  const towers = many(64, (i) => {
    const [width, height] = [7 + 8 * hash(i, 1), 8 + 36 * hash(i, 2) ** 2.5];
    const tower = box([width, height, width], onCircle(130 + 70 * hash(i, 3), 0.3 + (0.4 * i) / 64, height / 2));
    // So that windows have one size, and each tower its own pattern.
    const windows = new THREE.Matrix3().setUvTransform(i / 8, i / 32, width / 44, height / 56, 0, 0, 0);
    (tower.getAttribute('uv') as THREE.BufferAttribute).applyMatrix3(windows);
    return tower;
  });
  add(scene, towers, surface({ color: 0x151527, emissive: 0xffffff, emissiveIntensity: 3, emissiveMap }));
}

function addFestoons(scene: THREE.Scene): void {
  const poles: Point[] = [
    [-19, 7, 15],
    [-8, 5.5, 1],
    [8, 5.5, 1],
    [21, 6.5, 4],
    [15, 6, 18],
  ];
  const spans = [
    [0, 1],
    [1, 2],
    [2, 3],
    [2, 4],
    [3, 4],
  ] as const;
  const wires = spans.map(([from, to]) => slack(poles[from] as Point, poles[to] as Point, 1.3));
  const ironwork = [
    ...poles.map(([x, y, z]) => rod([x, 0, z], [x, y, z], 0.07, 8)),
    ...wires.map((wire) => new THREE.TubeGeometry(wire, 20, 0.014, 4)),
  ];
  add(scene, ironwork, surface({ color: 0x1a1a22, roughness: 0.4 }));
  const bulbs = wires.flatMap((wire) => wire.getSpacedPoints(20).map(({ x, y, z }) => ball(0.075, [x, y - 0.1, z], 8)));
  add(scene, bulbs, glow(0xffb765, 12));
  addLamp(scene, [11, 4, 9], 0xffb765, 90);
}

function addWheel(scene: THREE.Scene): (angle: number) => void {
  const hub: Point = [0, 13.5, -4];
  const steel = surface({ color: 0xe8e6f0, roughness: 0.35, metalness: 0.3 });
  const at = (spoke: number, radius: number, z: number): Point => {
    const [x, , y] = onCircle(radius, spoke / SPOKES);
    return [x, y, z];
  };
  const sides = <Thing>(make: (z: number) => Thing | Thing[]) => [-0.8, 0.8].flatMap(make);
  const legs = sides((z) => [-6, 6].map((x) => rod([x, 0, hub[2] + 3 * z], [0, hub[1], hub[2] + 1.6 * z], 0.2, 10)));
  add(scene, legs, steel);

  const wheel = addGroup(scene, hub);
  const ring = (radius: number, thickness: number, z: number) =>
    new THREE.TorusGeometry(radius, thickness, 5, 80).translate(0, 0, z);
  const frame = many(SPOKES, (i) => [
    rod(at(i, RADIUS, -0.8), at(i, RADIUS, 0.8), 0.05),
    ...sides((z) => [
      rod(at(i, 0, z), at(i, RADIUS, z), 0.05),
      rod(at(i, 8.5, z), at(i + 1, RADIUS, z), 0.022, 4),
      rod(at(i + 1, 8.5, z), at(i, RADIUS, z), 0.022, 4),
    ]),
  ]);
  add(wheel, [...frame, ...sides((z) => [ring(RADIUS, 0.08, z), ring(8.5, 0.05, z)])], steel);
  const tubes = (first: number) =>
    many(SPOKES / 2, (i) => rod(at(2 * i + first, 1.3, 0.92), at(2 * i + first, 8.3, 0.92), 0.035));
  add(wheel, [...tubes(0), ring(1.1, 0.07, 1)], glow(0xff3d9a, 6));
  add(wheel, [...tubes(1), ring(4.6, 0.03, 0.95)], glow(0x35d0ff, 4.5));
  const bulbs = many(5 * SPOKES, (i) => ball(0.09, at(i / 5, RADIUS, 0.95)));
  add(wheel, [...bulbs, ball(0.5, [0, 0, 1.3], 20)], glow(0xffd9a0, 9));
  addLamp(scene, [0, 8, 0], 0xff5fb0, 170);

  const cabins = many(SPOKES, (i) => addCabin(wheel, at(i, RADIUS, 0), i));
  return (angle) => {
    wheel.rotation.z = -angle;
    for (const [i, cabin] of cabins.entries()) cabin.rotation.z = angle + 0.05 * Math.sin(14 * angle + i);
  };
}

function addCabin(wheel: THREE.Group, place: Point, number: number): THREE.Mesh {
  const color = PAINTS[number % PAINTS.length];
  const shapes = [
    new THREE.ConeGeometry(0.72, 0.35, 12).translate(0, -0.25, 0),
    new THREE.CylinderGeometry(0.66, 0.48, 0.55, 12).translate(0, -1.35, 0),
    ...many(6, (i) => rod(onCircle(0.6, i / 6, -1.1), onCircle(0.6, i / 6, -0.4), 0.022, 4)),
  ];
  return add(wheel, shapes, surface({ color, roughness: 0.3, emissive: color, emissiveIntensity: 0.18 }), place);
}

function addCarousel(scene: THREE.Scene, place: Point): THREE.Group {
  const carousel = addGroup(scene, place);
  const map = painted(32, [16, 1], (u) => (u < 0.5 ? [0.9, 0.12, 0.2] : [1, 0.94, 0.85]));
  const canvas = [
    new THREE.ConeGeometry(4.3, 2.1, 48, 1, true).translate(0, 4.85, 0),
    new THREE.CylinderGeometry(4.3, 4.3, 0.5, 48, 1, true).translate(0, 3.55, 0),
    new THREE.CylinderGeometry(0.9, 0.9, 3.6, 24).translate(0, 2, 0),
    new THREE.CylinderGeometry(4.1, 4.1, 0.35, 48).translate(0, 0.18, 0),
  ];
  add(carousel, canvas, surface({ map, emissiveMap: map, emissive: 0x664433, side: THREE.DoubleSide }));
  const poles = many(14, (i) => rod(onCircle(3.5, i / 14), onCircle(3.5, i / 14, 3.6), 0.04, 6));
  add(carousel, [...poles, ball(0.22, [0, 6, 0], 12)], surface({ color: 0xffc35c, metalness: 1, roughness: 0.35 }));
  for (const [first, color] of PAINTS.entries()) {
    const seats = many(3, (i) => 5 * i + first).filter((seat) => seat < 14);
    const shapes = seats.map((seat) => ball(0.42, onCircle(3.5, seat / 14, 1.2 + 0.5 * (seat % 2)), 20));
    add(carousel, shapes, surface({ color, roughness: 0.25, emissive: color, emissiveIntensity: 0.12 }));
  }
  const bulbs = many(48, (i) => ball(0.07, onCircle(4.36, i / 48, 3.8)));
  add(carousel, bulbs, glow(0xffd9a0, 10));
  addLamp(scene, [place[0] + 2, 2.8, place[2] + 5], 0xffc88a, 60);
  return carousel;
}
