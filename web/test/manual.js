// Runs the manual's example for plain WebGPU, in a game that draws flat grey.
import assert from 'node:assert/strict';
import { DataUtils } from 'three/webgpu';
import { readTexture } from '../tools/headless.ts';
import { makeTexture, strictDevice } from './support/gpu.js';

const { default: example } = await import(process.argv[2]);
const device = await strictDevice();
const { COPY_SRC, COPY_DST, RENDER_ATTACHMENT, TEXTURE_BINDING } = GPUTextureUsage;
const display = [30, 20];
const screen = makeTexture(device, display, 'rgba16float', { usage: COPY_SRC | COPY_DST });

function drawScene(encoder, size) {
  const colour = makeTexture(device, size, 'rgba16float', { usage: RENDER_ATTACHMENT | TEXTURE_BINDING });
  const cleared = { view: colour.createView(), loadOp: 'clear', storeOp: 'store', clearValue: [3, 3, 3, 1] };
  encoder.beginRenderPass({ colorAttachments: [cleared] }).end();
  return { colour, depth: makeTexture(device, size, 'depth24plus'), motion: makeTexture(device, size, 'rg16float') };
}

const present = (encoder, texture) => encoder.copyTextureToTexture({ texture }, { texture: screen }, display);
await example({ device, display, projection: Array(16).fill(1), drawScene, present });
const light = Array.from(new Uint16Array((await readTexture(device, screen)).buffer), DataUtils.fromHalfFloat);
assert.ok(light.every((value, index) => Math.abs(value - (index % 4 === 3 ? 1 : 3)) < 0.05));
process.exit();
