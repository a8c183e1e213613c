// Under water: caustics that crawl over sand and coral, kelp and shoals in green haze. It is kept out of training.
import { makeStage } from './stage.js';

export default async function (kit) {
  const { THREE, scene, random, pick, many, colour, add, animate, pbr } = kit;
  const { unlit, flat, scroll } = makeStage(kit);

  const water = new THREE.Color(0.02, 0.22, 0.26);
  scene.fog = new THREE.FogExp2(water, 0.06);
  scene.add(new THREE.HemisphereLight(0xa0ffee, 0x103040, 2));
  add(flat(300, 200), unlit(water), [0, 0, -40]).renderOrder = 1;

  const caustics = scroll(kit.painted(pen => {
    pen.fillRect(0, 0, 256, 256);
    Object.assign(pen, { strokeStyle: '#cfe', lineWidth: 1.5, filter: 'blur(0.7px)' });
    for (const [x, y, radius, turn] of many(22, () => [random(0, 256), random(0, 256), random(20, 45), random(0, 3)])) {
      many(9, i => {
        pen.beginPath();
        pen.ellipse(x + 256 * (i % 3 - 1), y + 256 * (Math.floor(i / 3) - 1), radius, 0.7 * radius, turn, 0, 7);
        pen.stroke();
      });
    }
  }), 0.004, 0.002);
  const sunlit = options => pbr({ emissive: 0xffffff, emissiveMap: caustics, emissiveIntensity: 2.5, roughness: 0.9, ...options });

  const sand = new THREE.PlaneGeometry(70, 70, 40, 40).rotateX(-Math.PI / 2), { position, uv } = sand.attributes;
  many(position.count, i => {
    position.setY(i, random(-0.25, 0.25));
    uv.setXY(i, position.getX(i) / 5, position.getZ(i) / 5);
  });
  sand.computeVertexNormals();
  add(sand, sunlit({ map: kit.mottled(48, 40, 60, 2) }));

  const spot = () => [random(-9, 9), 0, random(-9, 2)];
  many(4, () => add(many(4, () => kit.ball(random(0.4, 1.1), spot(), 14)), sunlit({ map: kit.mottled(random(280, 400), 70, 50, 2) })));
  many(3, () => add(many(3, spot).flatMap(([x, , z]) => many(14, () =>
    kit.wire([[x, 0, z], [x + random(-0.9, 0.9), random(0.8, 1.8), z + random(-0.3, 0.3)]], 0.03))),
  pbr({ color: colour(pick([0, 0.08, 0.85]), 0.9, 0.55) })));
  const fronds = many(36, () => new THREE.PlaneGeometry(0.14, 9, 1, 10).rotateY(random(-1, 1)).translate(...spot()));
  kit.sway(add(fronds, pbr({ color: colour(0.2, 0.7, 0.2), side: THREE.DoubleSide })), 0.06);
  many(4, () => {
    const fish = many(45, () => new THREE.CircleGeometry(0.05, 6).scale(3, 1, 1).translate(random(-2.5, 2.5), random(-0.8, 0.8), random(-1, 1)));
    const shoal = add(fish, unlit(colour(pick([0.08, 0.14, 0.55]), 0.9, 0.6).multiplyScalar(random(1, 5))));
    const [x, , z] = spot(), height = random(1.5, 3.5), speed = random(-1.5, 1.5);
    animate(time => shoal.position.set(x / 2 + speed * time, height + 0.1 * Math.sin(3 * time), z / 2));
  });
  kit.fly([0, 2.4, 6], [0, 0.9, 0]);
}
