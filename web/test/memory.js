// A frame allocates nothing, resizes leak nothing, and 4K fits WebGPU's default limits.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Upscaler } from 'rsr-runtime';
import { makeTexture, readerOf, strictDevice, submit, watchAllocations } from './support/gpu.js';

const MODELS = { temporal: 'temporal-fast', 'single-frame': readerOf(process.argv[2]) };

for (const [kind, model] of Object.entries(MODELS)) {
  const device = await strictDevice();
  const frameOf = (size) => ({
    colour: makeTexture(device, size, 'rgba8unorm'),
    depth: makeTexture(device, size, 'depth32float'),
    motion: makeTexture(device, size, 'rg16float'),
    jitter: [0, 0],
  });
  const [frames, large] = [[frameOf([24, 16]), frameOf([24, 16])], frameOf([1920, 1080])];
  const watch = watchAllocations(device);
  const upscaler = await Upscaler.create(device, model, { outputSize: [50, 33] });
  const play = (count) => {
    for (let number = 0; number < count; number++) {
      submit(device, upscaler, { ...frames[number % 2], viewport: [0, 0, 12 + (number % 12), 9 + (number % 7)] });
    }
    return device.queue.onSubmittedWorkDone();
  };

  await test(`${kind}: frames allocate nothing, with textures in turn and dynamic resolution`, async () => {
    await play(2);
    const { made } = watch;
    await play(30);
    assert.ok(made > 0);
    assert.equal(watch.made, made);
  });

  await test(`${kind}: resizes leak nothing, and spare the frames that still wait in an encoder`, async () => {
    const { size } = watch.alive;
    const encoder = device.createCommandEncoder();
    for (let width = 51; width < 60; width++) {
      upscaler.resize([width, 33]);
      assert.equal(upscaler.encode(encoder, frames[0]).width, width);
    }
    device.queue.submit([encoder.finish()]);
    await device.queue.onSubmittedWorkDone();
    assert.equal(watch.alive.size, size);
  });

  await test(`${kind}: a 4K frame is valid`, async () => {
    upscaler.resize([3840, 2160]);
    device.pushErrorScope('validation');
    const encoder = device.createCommandEncoder();
    upscaler.encode(encoder, large);
    encoder.finish(); // which checks it; a software driver would take long to run it
    assert.equal(await device.popErrorScope(), null);
  });

  await test(`${kind}: destroy frees the rest`, () => {
    upscaler.destroy();
    assert.equal(watch.alive.size, 0);
  });
  device.destroy();
}
