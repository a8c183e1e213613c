// The README's lines, in a program as a user of three.js would have it.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { rsr } from 'rsr-runtime/three';
import { mrt, output, pass, velocity } from 'three/tsl';
import * as THREE from 'three/webgpu';
import { headlessRenderer, readTexture } from '../tools/headless.ts';
import { readerOf, strictDevice, watchAllocations } from './support/gpu.js';

const [readme, tunedFolder] = process.argv.slice(2);
const { default: readmeLines } = await import(readme);
const device = await strictDevice();
const watch = watchAllocations(device);
after(() => device.destroy());

/** Rings that grow finer than the render's pixels. Only jitter, mip bias and vectors that are all right resolve them. */
function rings() {
  const level = (index) => 128 + 100 * Math.cos((((index % 128) - 64) ** 2 + ((index >> 7) - 64) ** 2) / 70);
  const texels = Uint8Array.from({ length: 4 * 128 * 128 }, (_, index) => (index % 4 === 3 ? 255 : level(index >> 2)));
  const filters = { minFilter: THREE.LinearMipmapLinearFilter, magFilter: THREE.LinearFilter, generateMipmaps: true };
  const map = Object.assign(new THREE.DataTexture(texels, 128, 128), filters, { needsUpdate: true });
  return new THREE.Scene().add(new THREE.Mesh(new THREE.PlaneGeometry(4, 4), new THREE.MeshBasicMaterial({ map })));
}

async function game(options) {
  const renderer = await headlessRenderer(device, options);
  const camera = new THREE.PerspectiveCamera(50, 97 / 65, 0.5, 50);
  const scenePass = pass(rings(), camera);
  const renderPipeline = new THREE.RenderPipeline(renderer, scenePass);
  const screen = new THREE.RenderTarget();
  renderer.setSize(97, 65, false);
  const play = async (count) => {
    for (let left = count - 1; left >= 0; left--) {
      camera.position.set(0.011 * left, -0.007 * left, 2.4);
      screen.setSize(...renderer.getDrawingBufferSize(new THREE.Vector2()));
      renderer.updateFrame();
      renderer.setRenderTarget(screen);
      renderPipeline.render();
    }
    return readTexture(device, renderer.backend.get(screen.texture).texture);
  };
  const inputs = () => [...['output', 'depth', 'velocity'].map((name) => scenePass.getTextureNode(name)), camera];
  const use = (node) => {
    scenePass.setResolutionScale(0.5).setMRT(mrt({ output, velocity }));
    return Object.assign(renderPipeline, { outputNode: node }).outputNode;
  };
  return { renderer, camera, scenePass, renderPipeline, play, inputs, use };
}

function psnr(first, second) {
  const squares = first.reduce((sum, level, index) => sum + (level - second[index]) ** 2, 0);
  return 10 * Math.log10((0.75 * first.length * 255 ** 2) / squares);
}

const native = await (await game()).play(1);

test("the README's lines resolve a pan, leave the camera alone, and follow the canvas", async () => {
  const { renderer, camera, scenePass, renderPipeline, play } = await game();
  await readmeLines({ scenePass, renderPipeline, camera, mrt, output, velocity });
  const node = renderPipeline.outputNode;
  const whileLoading = psnr(await play(1), native);
  const projection = camera.projectionMatrix.clone();
  await node.init(renderer);
  const upscaled = psnr(await play(40), native);
  assert.ok(whileLoading > 15 && upscaled > whileLoading + 6, `${whileLoading} dB, then ${upscaled}`);
  assert.deepEqual(camera.projectionMatrix, projection);

  const { made, alive } = watch;
  const held = alive.size;
  await play(4);
  assert.equal(watch.made, made + 1, 'but for the buffer that reads the screen back');
  for (const ratio of [1.5, 2, 1]) {
    renderer.setPixelRatio(ratio);
    await play(1);
    assert.equal(node.getTextureNode().value.width, Math.floor(97 * ratio));
  }
  assert.ok(psnr(await play(40), native) > upscaled - 1);
  assert.equal(alive.size, held);
  node.dispose();
  assert.deepEqual(
    [...alive].filter(({ label }) => label.startsWith('rsr')),
    [],
  );
});

test('a fine-tuned model loads the same way, here with reversed depth and an effect before it', async () => {
  const { renderer, play, inputs, use } = await game({ reversedDepthBuffer: true });
  const [colour, ...rest] = inputs();
  await use(rsr(colour.mul(1), ...rest, { model: readerOf(tunedFolder) })).init(renderer);
  const score = psnr(await play(40), native);
  assert.ok(score > 25, `${score} dB`);
});

test('MSAA, a missing pass and WebGL are named', async () => {
  const { renderer, play, inputs, use } = await game({ antialias: true });
  await use(rsr(...inputs())).init(renderer);
  await assert.rejects(play(1), /turn MSAA off/);
  assert.throws(() => rsr(...inputs().slice(1)), /'output', 'depth' and 'velocity'/);
  await assert.rejects(rsr(...inputs()).init({ init() {}, backend: {} }), /runs on WebGL/);
});
