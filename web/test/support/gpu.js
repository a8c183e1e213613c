import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { requestDevice } from 'rsr-runtime';
import { installWebGpu } from '../../tools/headless.ts';

installWebGpu();

/** With default limits. WebGPU's complaints end the process, where they would otherwise only be logged. */
export async function strictDevice() {
  const device = await requestDevice();
  device.addEventListener('uncapturederror', ({ error }) => {
    console.error(error.message);
    process.exit(1);
  });
  return device;
}

export const readerOf = (folder) => (name) => readFile(join(folder, name));

export function makeTexture(device, size, format, more = {}) {
  const { TEXTURE_BINDING, COPY_DST } = GPUTextureUsage;
  return device.createTexture({ size, format, usage: TEXTURE_BINDING | COPY_DST, ...more });
}

export function submit(device, upscaler, frame) {
  const encoder = device.createCommandEncoder();
  const picture = upscaler.encode(encoder, frame);
  device.queue.submit([encoder.finish()]);
  return picture;
}

/** Counts what is made on the device from now on, and knows which buffers and textures are still alive. */
export function watchAllocations(device) {
  const watch = { made: 0, alive: new Set() };
  for (const name of ['createBuffer', 'createTexture', 'createBindGroup', 'createComputePipeline']) {
    const create = device[name].bind(device);
    device[name] = (descriptor) => {
      const object = create(descriptor);
      watch.made++;
      if (!object.destroy) return object;
      const destroy = object.destroy.bind(object);
      watch.alive.add(object);
      object.destroy = () => watch.alive.delete(object) && destroy();
      return object;
    };
  }
  return watch;
}
