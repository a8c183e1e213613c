// Plays the frames of FOLDER/job.json into FOLDER/pictures, all in one command buffer, for Python to compare.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Upscaler } from 'rsr-runtime';
import { readTexture } from '../tools/headless.ts';
import { makeTexture, readerOf, strictDevice } from './support/gpu.js';

const folder = process.argv[2];
const job = JSON.parse(readFileSync(join(folder, 'job.json')), (_, value) => value ?? undefined);
const device = await strictDevice();
const upscaler = await Upscaler.create(device, existsSync(job.model) ? readerOf(job.model) : job.model, job.options);

function uploaded({ file, size, format }) {
  const bytes = readFileSync(file);
  const texture = makeTexture(device, size, format);
  device.queue.writeTexture({ texture }, bytes, { bytesPerRow: bytes.length / size[1] }, size);
  return texture;
}

const encoder = device.createCommandEncoder();
const copies = job.frames.map((frame) => {
  const entries = Object.entries(frame).map(([name, value]) => [name, value.file ? uploaded(value) : value]);
  const picture = upscaler.encode(encoder, Object.fromEntries(entries));
  const size = [picture.width, picture.height];
  const copy = makeTexture(device, size, picture.format, {
    usage: GPUTextureUsage.COPY_SRC | GPUTextureUsage.COPY_DST,
  });
  encoder.copyTextureToTexture({ texture: picture }, { texture: copy }, size);
  return copy;
});
device.queue.submit([encoder.finish()]);

writeFileSync(
  join(folder, 'pictures'),
  Buffer.concat(await Promise.all(copies.map((copy) => readTexture(device, copy)))),
);
console.log(JSON.stringify({ width: copies[0].width, height: copies[0].height, precision: upscaler.precision }));
process.exit();
