// A meadow at noon: blades of grass, cut-out leaves, a fence, wires and turbines.
import * as THREE from 'three/webgpu';
import {
  add,
  addSun,
  ball,
  box,
  clouds,
  ground,
  hash,
  many,
  mixed,
  type Point,
  painted,
  rod,
  type Stage,
  scaled,
  setSky,
  slack,
  surface,
} from './kit.js';

export function meadow(): Stage {
  const scene = new THREE.Scene();
  setSky(scene, ({ x, y, z }) => {
    const height = Math.abs(y);
    const clear = mixed([0.08, 0.25, 0.75], [0.68, 0.8, 0.92], Math.exp(-6 * height));
    return mixed(
      clear,
      [1.4, 1.4, 1.4],
      5 * (clouds((1.5 * x) / (height + 0.2) + 70, (1.5 * z) / (height + 0.2)) - 0.56),
    );
  });
  scene.environmentIntensity = 0.8;
  scene.fog = new THREE.Fog(0xd7e7f6, 30, 260);
  addSun(scene, [5, 7, 4], 0xfff4e0, 3, 18);
  addField(scene);
  addFenceAndWires(scene);
  const crowns = (
    [
      [-6, 0, -3],
      [8, 0, -9],
      [-14, 0, -13],
    ] as Point[]
  ).map((place, i) => addTree(scene, place, i));
  const rotors = many(4, (i) => addTurbine(scene, [-34 + 26 * i, 0, -60 - 25 * (i % 2)]));
  return {
    scene,
    pose(time, camera) {
      for (const [i, rotor] of rotors.entries()) rotor.rotation.z = i - 0.6 * time;
      for (const [i, crown] of crowns.entries()) crown.rotation.z = 0.025 * Math.sin(1.3 * time + i);
      camera.position.set(4 * Math.sin(0.15 * time), 1.7, 10 + Math.cos(0.2 * time));
      camera.lookAt(0, 3, -12);
    },
  };
}

function addField(scene: THREE.Scene): void {
  const map = painted(256, [60, 60], (u, v) =>
    scaled(
      mixed([0.25, 0.42, 0.12], [0.55, 0.62, 0.2], clouds(4 * u, 4 * v, 4)),
      0.7 + 0.5 * clouds(32 * u, 32 * v, 32),
    ),
  );
  add(scene, ground(480), surface({ map }));
  const spot = (i: number, y: number): Point => [26 * hash(i, 1) - 13, y, 8 - 14 * hash(i, 2) ** 1.5];
  const blade = (i: number) =>
    new THREE.ConeGeometry(0.02, 0.5 + 0.6 * hash(i, 3), 3, 1, true)
      .rotateZ(0.5 * hash(i, 4))
      .rotateY(i)
      .translate(...spot(i, 0.15));
  add(scene, many(6000, blade), surface({ color: 0x86ad3c })).castShadow = false;
  for (const [kind, color] of [0xffffff, 0xffd230, 0xe8402f].entries()) {
    const flowers = many(130, (i) => ball(0.04, spot(3 * i + kind, 0.5), 5));
    add(scene, flowers, surface({ color }));
  }
}

function addFenceAndWires(scene: THREE.Scene): void {
  const pickets = many(140, (i) => box([0.08, 1.1, 0.03], [0.22 * i - 15, 0.55, 0]));
  const rails = [0.35, 0.9].map((y) => box([31, 0.07, 0.03], [0.3, y, -0.04]));
  add(
    scene,
    [...pickets, ...rails].map((part) => part.rotateY(0.25)),
    surface({ color: 0xf4f1e8 }),
  );
  const top = (pole: number, side: number): Point => [-22 + 13 * pole, 7, -20 + 4.5 * pole + 0.8 * side];
  const poles = many(5, (i) => [
    rod(top(i, 0).with(1, 0) as Point, top(i, 0), 0.1, 8),
    rod(top(i, -1), top(i, 1), 0.05),
  ]);
  const wires = many(4, (i) =>
    [-1, 0, 1].map((side) => new THREE.TubeGeometry(slack(top(i, side), top(i + 1, side), 0.7), 16, 0.018, 4)),
  );
  add(scene, [...poles, ...wires], surface({ color: 0x3a2e26 }));
}

function addTree(scene: THREE.Scene, place: Point, number: number): THREE.Mesh {
  const map = painted(128, [1, 1], (u, v) => {
    const [column, row] = [Math.floor(4 * u), Math.floor(4 * v)];
    const offset = new THREE.Vector2(((4 * u) % 1) - 0.5, ((4 * v) % 1) - 0.5);
    const { x, y } = offset.rotateAround(new THREE.Vector2(), 6 * hash(column, row));
    const green = mixed([0.25, 0.5, 0.14], number === 1 ? [0.95, 0.62, 0.15] : [0.6, 0.75, 0.2], hash(row, column));
    return [...green, Number(Math.abs(y) < 0.28 - 1.2 * x * x)];
  });
  const twig = (i: number): Point => {
    const spread = new THREE.Vector3().setFromSphericalCoords(2.3 * hash(i, 5) ** 0.4, 2.1 * hash(i, 6), i + number);
    return [spread.x, 3.9 + 0.8 * spread.y, spread.z];
  };
  const wood = [rod([0, 0, 0], [0, 3, 0], 0.17, 10), ...many(14, (i) => rod([0, 2 + hash(i), 0], twig(i), 0.04))];
  const tree = add(scene, wood, surface({ color: 0x5b4332 }), place);
  const cards = many(220, (i) =>
    new THREE.PlaneGeometry(1.1, 1.1)
      .rotateX(3 * hash(i, 7))
      .rotateY(i)
      .translate(...twig(i)),
  );
  add(tree, cards, surface({ map, alphaTest: 0.5, side: THREE.DoubleSide, roughness: 0.7 }));
  return tree;
}

function addTurbine(scene: THREE.Scene, [x, , z]: Point): THREE.Mesh {
  const white = surface({ color: 0xf2f4f6, roughness: 0.4 });
  add(scene, new THREE.CylinderGeometry(0.3, 0.6, 24, 12), white, [x, 12, z]);
  const blade = (i: number) => new THREE.ConeGeometry(0.42, 10, 6).translate(0, 5, 0).rotateZ((2 * Math.PI * i) / 3);
  return add(scene, [...many(3, blade), ball(0.7, [0, 0, 0], 12)], white, [x, 24, z + 1]);
}
