// What the scenes are built from. All is made by code, so there is nothing to download. Metres and seconds.
import { mergeGeometries } from 'three/addons/utils/BufferGeometryUtils.js';
import * as THREE from 'three/webgpu';

export type Point = [number, number, number];
export type Rgb = [number, number, number];

export interface Stage {
  scene: THREE.Scene;
  /** Puts everything, and the camera, where it is at this time. */
  pose(time: number, camera: THREE.PerspectiveCamera): void;
}

/** The same numbers from 0 to 1 for the same whole numbers. */
export function hash(x: number, y = 0): number {
  let word = Math.imul(x + 0x9e37, 0x85ebca6b) ^ Math.imul(y + 0x7f4a, 0xc2b2ae35);
  word = Math.imul(word ^ (word >>> 15), 0x2c1b3c6d);
  word = Math.imul(word ^ (word >>> 12), 0x297a2d39);
  return ((word ^ (word >>> 15)) >>> 0) / 2 ** 32;
}

/** Cloud-like, from 0 to 1. With whole numbers for `period`, it repeats after that many units. */
export function clouds(x: number, y: number, period = 1024): number {
  const { lerp, smoothstep, euclideanModulo } = THREE.MathUtils;
  let sum = 0;
  for (let scale = 1; scale <= 8; scale *= 2) {
    const [left, top] = [Math.floor(x * scale), Math.floor(y * scale)];
    const at = (i: number, j: number) =>
      hash(euclideanModulo(left + i, period * scale) + 31 * scale, euclideanModulo(top + j, period * scale));
    const across = smoothstep(x * scale - left, 0, 1);
    const rows = [lerp(at(0, 0), at(1, 0), across), lerp(at(0, 1), at(1, 1), across)] as const;
    sum += lerp(...rows, smoothstep(y * scale - top, 0, 1)) / scale;
  }
  return sum / 1.875;
}

export function many<Thing>(count: number, make: (index: number) => Thing | Thing[]): Thing[] {
  return Array.from({ length: count }, (_, index) => index).flatMap(make);
}

export function mixed(from: Rgb, to: Rgb, share: number): Rgb {
  const kept = THREE.MathUtils.clamp(share, 0, 1);
  return from.map((value, channel) => THREE.MathUtils.lerp(value, to[channel] as number, kept)) as Rgb;
}

export function scaled(colour: Rgb, gain: number): Rgb {
  return colour.map((value) => value * gain) as Rgb;
}

export function onCircle(radius: number, turns: number, height = 0): Point {
  return [radius * Math.sin(2 * Math.PI * turns), height, radius * Math.cos(2 * Math.PI * turns)];
}

/** A repeating, mipmapped texture. `paint` gives sRGB from 0 to 1, and alpha if it likes. */
export function painted(side: number, repeat: [number, number], paint: (u: number, v: number) => number[]) {
  const texels = new Uint8ClampedArray(4 * side * side);
  for (let index = 0; index < side * side; index++) {
    const colour = paint(((index % side) + 0.5) / side, (Math.floor(index / side) + 0.5) / side);
    for (let channel = 0; channel < 4; channel++) texels[4 * index + channel] = 255 * (colour[channel] ?? 1);
  }
  const map = new THREE.DataTexture(new Uint8Array(texels.buffer), side, side);
  map.repeat.set(...repeat);
  map.wrapS = map.wrapT = THREE.RepeatWrapping;
  const filters = { minFilter: THREE.LinearMipmapLinearFilter, magFilter: THREE.LinearFilter, anisotropy: 4 };
  return Object.assign(map, filters, { colorSpace: THREE.SRGBColorSpace, generateMipmaps: true, needsUpdate: true });
}

/** Makes `light` both the background and the ambient light. */
export function setSky(scene: THREE.Scene, light: (direction: THREE.Vector3) => Rgb): void {
  scene.background = panorama(768, light);
  scene.environment = panorama(128, light);
}

function panorama(width: number, light: (direction: THREE.Vector3) => Rgb): THREE.DataTexture {
  const height = width / 2;
  const texels = new Uint16Array(4 * width * height);
  const direction = new THREE.Vector3();
  for (let index = 0; index < width * height; index++) {
    const around = 2 * Math.PI * (((index % width) + 0.5) / width - 0.5);
    const up = Math.PI * ((Math.floor(index / width) + 0.5) / height - 0.5);
    direction.set(Math.cos(up) * Math.cos(around), Math.sin(up), Math.cos(up) * Math.sin(around));
    texels.set([...light(direction), 1].map(THREE.DataUtils.toHalfFloat), 4 * index);
  }
  const map = new THREE.DataTexture(texels, width, height, THREE.RGBAFormat, THREE.HalfFloatType);
  const filters = { minFilter: THREE.LinearFilter, magFilter: THREE.LinearFilter };
  return Object.assign(map, filters, { mapping: THREE.EquirectangularReflectionMapping, needsUpdate: true });
}

export function addSun(scene: THREE.Scene, from: Point, colour: number, strength: number, reach: number): void {
  const sun = new THREE.DirectionalLight(colour, strength);
  sun.position.set(...from).setLength(3 * reach);
  sun.castShadow = true;
  sun.shadow.mapSize.set(1024, 1024);
  sun.shadow.normalBias = reach / 250;
  Object.assign(sun.shadow.camera, { left: -reach, right: reach, top: reach, bottom: -reach, far: 6 * reach });
  scene.add(sun);
}

export function addLamp(parent: THREE.Object3D, place: Point, colour: number, strength: number): void {
  const lamp = new THREE.PointLight(colour, strength);
  lamp.position.set(...place);
  parent.add(lamp);
}

/** One mesh, from one geometry or several. */
export function add(
  parent: THREE.Object3D,
  shapes: THREE.BufferGeometry | THREE.BufferGeometry[],
  material: THREE.Material,
  place: Point = [0, 0, 0],
): THREE.Mesh {
  const mesh = new THREE.Mesh(Array.isArray(shapes) ? mergeGeometries(shapes) : shapes, material);
  mesh.position.set(...place);
  mesh.castShadow = mesh.receiveShadow = !(material instanceof THREE.MeshBasicMaterial);
  parent.add(mesh);
  return mesh;
}

export function addGroup(parent: THREE.Object3D, place: Point = [0, 0, 0]): THREE.Group {
  const group = new THREE.Group();
  group.position.set(...place);
  parent.add(group);
  return group;
}

export const surface = (options: THREE.MeshStandardMaterialParameters) => new THREE.MeshStandardMaterial(options);

export const glow = (colour: number, strength: number) =>
  new THREE.MeshBasicMaterial({ color: new THREE.Color(colour).multiplyScalar(strength) });

export const box = (size: Point, place: Point) => new THREE.BoxGeometry(...size).translate(...place);

export const ball = (radius: number, place: Point = [0, 0, 0], sides = 6) =>
  new THREE.SphereGeometry(radius, sides, Math.max(4, sides / 2)).translate(...place);

export const ground = (side: number) => new THREE.PlaneGeometry(side, side, 8, 8).rotateX(-Math.PI / 2);

export function rod(from: Point, to: Point, radius: number, sides = 5): THREE.BufferGeometry {
  const line = new THREE.LineCurve3(new THREE.Vector3(...from), new THREE.Vector3(...to));
  return new THREE.TubeGeometry(line, 1, radius, sides);
}

/** A hanging wire, and places along it. */
export function slack(from: Point, to: Point, sag: number): THREE.Curve<THREE.Vector3> {
  const [start, end] = [new THREE.Vector3(...from), new THREE.Vector3(...to)];
  const pull = start.clone().lerp(end, 0.5);
  return new THREE.QuadraticBezierCurve3(start, pull.setY(pull.y - 2 * sag), end);
}
