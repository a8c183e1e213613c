// What the scenes share. Most are flats about ten metres from the camera, and unlit, which makes them cheap to draw.
export const FPS = 30;
export const PIXEL = 0.052; // metres to a display pixel at the flats, in a picture 180 pixels high

const DISTANCE = 10;
const PAN_REACH = 80; // display pixels
const PACES = [[0, 0], [0, 0], [0.03, 0.3], [0.3, 1.2], [0.5, 2.5], [3, 10]]; // display pixels each frame

export const frameAt = time => Math.round(time * FPS);

export function makeStage(kit) {
  const { THREE, camera, random, pick, many, add, animate } = kit;
  const pace = random(...pick(PACES)); // drawn first, so that a seed has one pace in every scene

  const spread = (low, high) => low * (high / low) ** random();
  const place = (z = 0) => [random(-12, 12), random(-8, 8), z];
  const unlit = (color, options) => new THREE.MeshBasicMaterial({ color, side: THREE.DoubleSide, ...options });
  const grey = level => new THREE.Color().setScalar(level);
  const flat = (width, height) => new THREE.PlaneGeometry(width, height);
  const backdrop = material => Object.assign(add(flat(90, 60), material, [0, 0, -3]), { renderOrder: 1 });

  /** The camera rests or pans. A pan is part turn and part slide, and may close in, roll or come to a stop. */
  function film(from = [0, 0, DISTANCE], to = [0, 0, 0]) {
    const heading = pick([0, Math.PI, random(0, 7), random(0, 7)]), slide = pick([0, 1, random()]);
    const dolly = pick([0, 0, random(-0.6, 0.6)]), roll = pick([0, 0, random(-0.04, 0.04)]);
    const lastFrame = pick([Infinity, Infinity, Infinity, 14]);
    animate(time => {
      const gone = PIXEL * PAN_REACH * Math.sin(pace * (Math.min(time * FPS, lastFrame) - 12) / PAN_REACH);
      const x = gone * Math.cos(heading), y = 0.6 * gone * Math.sin(heading);
      camera.position.set(from[0] + slide * x, from[1] + slide * y, from[2] + dolly * gone);
      camera.lookAt(to[0] + x, to[1] + y, to[2]);
      camera.rotateZ(roll * gone);
    });
  }

  /** The exposure holds, drifts, or steps by up to two stops. */
  function varyExposure() {
    const stops = random(1, 2) * pick([-1, 1]), stepAt = random(6, 18);
    kit.exposure = pick([
      () => 1,
      time => 2 ** (stops * Math.sin(2 * time - 0.8)),
      time => 2 ** (frameAt(time) < stepAt ? -stops / 2 : stops / 2),
    ]);
  }

  /** Moves a mesh to and fro, and turns it. */
  function drift(mesh, fastest = 4) {
    const start = mesh.position.clone(), heading = random(0, 7), spin = pick([0, random(-1, 1)]);
    const speed = spread(0.05, fastest) * PIXEL * FPS, way = new THREE.Vector3(Math.cos(heading), Math.sin(heading), 0);
    animate(time => {
      mesh.position.copy(start).addScaledVector(way, 4 * Math.sin(speed * time / 4));
      mesh.rotation.z = spin * time;
    });
  }

  /** Switches a mesh off and on. */
  function blink(mesh) {
    const frames = random(7, 22), phase = random(0, 2);
    animate(time => { mesh.visible = Math.floor(2 + phase + frameAt(time) / frames) % 2 === 0; });
  }

  /** Slides a texture over its surface, which leaves no trace in the vectors. Speeds are in repeats each frame. */
  function scroll(texture, across, down) {
    animate(time => texture.offset.set(across * time * FPS, down * time * FPS));
    return texture;
  }

  /** Patches of shade that wander over an unlit material, as its `aoMap`. */
  function wanderingShade(repeat) {
    const softness = pick([0, 1, 3]);
    const map = kit.painted(pen => {
      pen.fillStyle = '#fff';
      pen.fillRect(0, 0, 256, 256);
      Object.assign(pen, { fillStyle: `hsl(0 0% ${random(35, 70)}%)`, filter: `blur(${softness}px)` });
      many(7, () => {
        pen.beginPath();
        pen.ellipse(random(50, 206), random(50, 206), random(5, 20), random(15, 45), random(0, 3), 0, 7);
        pen.fill();
      });
    }, repeat);
    return scroll(map, random(-0.008, 0.008), random(-0.004, 0.004));
  }

  /** Stone or soil, with grain down to a pixel. */
  const rough = (repeat, lightness = random(25, 60)) => kit.mottled(random(0, 360), random(5, 50), lightness, repeat);

  return { spread, place, unlit, grey, flat, backdrop, film, varyExposure, drift, blink, scroll, wanderingShade, rough };
}
