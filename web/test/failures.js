// What goes wrong gets a message that names the cause, and leaves the upscaler usable.
import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { renderSettings, requestDevice, Upscaler } from 'rsr-runtime';
import { makeTexture, readerOf, strictDevice, submit } from './support/gpu.js';

const folder = process.argv[2]; // an export of a temporal model
const read = readerOf(folder);
const device = await strictDevice();
const create = (model, options) => Upscaler.create(device, model, options);
const changing = (suffix, change) => async (name) => (name.endsWith(suffix) ? change(await read(name)) : read(name));
const edited = (change) => changing('.json', (content) => JSON.stringify({ ...JSON.parse(content), ...change }));
after(() => device.destroy());

test('a damaged, newer or unknown model', async () => {
  const flipped = (content) => content.map((byte, index) => (index === 40 ? byte ^ 1 : byte));
  const cases = [
    [changing('.weights', flipped), /weights is damaged/],
    [changing('.wgsl', (content) => content.subarray(0, 900)), /wgsl is damaged/],
    [changing('.json', (content) => content.subarray(0, 900)), /manifest.json is damaged/],
    [changing('.json', () => 'null'), /not an export for WebGPU/],
    [edited({ plans: [] }), /manifest.json is damaged, or was edited/],
    [edited({ manifest_version: 99 }), /newer release.*upgrade/],
    [edited({ language: undefined }), /not an export for WebGPU/],
    [readerOf(join(folder, 'absent')), /no readable manifest.json/],
    ['temporal-fsat', /'temporal-fsat'.*give temporal-fast, temporal-balanced/],
  ];
  for (const [model, message] of cases) await assert.rejects(create(model), { name: 'ModelError', message });
});

test('a served model loads by either address, as Git and editors may have saved it', async () => {
  const server = createServer(async ({ url }, response) => {
    if (!url.startsWith('/tuned/')) return response.writeHead(200, { 'content-type': 'text/html' }).end('<p>Home');
    const content = await readFile(join(folder, url.slice('/tuned/'.length)));
    response.end(url.endsWith('.weights') ? content : `\ufeff${content.toString().replaceAll('\n', '\r\n')}`);
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  after(() => server.close());
  const origin = `http://127.0.0.1:${server.address().port}`;
  for (const address of [`${origin}/tuned`, new URL(`${origin}/tuned/manifest.json`)]) {
    assert.ok((await create(address)).temporal);
  }
  await assert.rejects(create(`${origin}/mistyped/`), { name: 'ModelError', message: /sent a web page/ });
});

test('a wrong option', async () => {
  const cases = [
    [{ output_size: [8, 8] }, /'output_size' is unknown.*outputSize/],
    [{ outputSize: [0, 8] }, /outputSize is \[0, 8\]/],
    [{ outputSize: [9000, 8] }, /limit of 8192/],
    [{ sharpness: 2 }, /sharpness is 2/],
    [{ hdr: 'false' }, /true or false/],
    [{ hdr: true, outputFormat: 'rgba8unorm' }, /cannot hold HDR/],
    [{ precision: 'double' }, /auto, float, half/],
    [{ motionScale: [0, 0] }, /motionScale/],
    [{ depthConvention: { kind: 'linear' } }, /0 < near < far/],
  ];
  for (const [options, message] of cases) await assert.rejects(create(read, options), { name: 'InputError', message });
  assert.throws(() => renderSettings([8, 8], 'fastest'), /ultra-performance/);
});

test('a wrong frame', async () => {
  const upscaler = await create(read);
  const texture = (format, size = [16, 8], more = {}) => makeTexture(device, size, format, more);
  const { STORAGE_BINDING, RENDER_ATTACHMENT, TEXTURE_BINDING } = GPUTextureUsage;
  const out = (format, size) => texture(format, size, { usage: STORAGE_BINDING | TEXTURE_BINDING });
  const depth = texture('depth24plus-stencil8');
  const frame = { colour: texture('bgra8unorm'), depth, motion: texture('rg32float'), jitter: [0, 0] };
  const same = out('rgba8unorm');
  const cases = [
    [{ color: frame.colour }, /'color' is unknown.*colour/],
    [{ colour: frame.colour.createView() }, /give a GPUTexture/],
    [{ colour: texture('rgba8uint') }, /colour's format is 'rgba8uint'/],
    [{ colour: texture('rgba8unorm', [16, 8], { usage: RENDER_ATTACHMENT }) }, /TEXTURE_BINDING/],
    [{ colour: texture('rgba8unorm', [16, 8], { usage: RENDER_ATTACHMENT, sampleCount: 4 }) }, /MSAA/],
    [{ depth: undefined }, /depth is undefined/],
    [{ depth: texture('r32float', [8, 8]) }, /depth is 8x8.*16x8/],
    [{ motion: texture('rg8unorm') }, /motion's format/],
    [{ motion: texture('rg16float', [20, 10]) }, /motion is 20x10/],
    [{ motion: undefined }, /either motion or reprojection/],
    [{ motion: undefined, reprojection: [1, 0, 0] }, /16 finite numbers/],
    [{ jitter: undefined }, /jitterOffset/],
    [{ jitter: [NaN, 0] }, /jitter is \[NaN, 0\]/],
    [{ preExposure: -2 }, /not a count of stops/],
    [{ exposure: texture('r32float') }, /exposure is 16x8/],
    [{ viewport: [4, 0, 16, 8] }, /within the colour's 16x8/],
    [{ out: texture('rgba8unorm', [32, 16]) }, /STORAGE_BINDING/],
    [{ out: out('r32float', [32, 16]) }, /out's format is 'r32float'/],
    [{ out: out('rgba8unorm', [8, 16]) }, /render no larger than the output/],
    [{ out: same, colour: same }, /out is also the colour/],
  ];
  for (const [change, message] of cases) {
    assert.throws(() => submit(device, upscaler, { ...frame, ...change }), { name: 'InputError', message });
  }
  assert.equal(submit(device, upscaler, frame).width, 32);
  upscaler.resize([40, 20]);
  assert.throws(() => submit(device, upscaler, { ...frame, out: out('rgba8unorm', [32, 16]) }), /resize.*40x20/);
  await device.queue.onSubmittedWorkDone();
  upscaler.destroy();
  assert.throws(() => submit(device, upscaler, frame), { name: 'ClosedError' });
});

test('a device with no halves, and then lost', async () => {
  const plain = await (await navigator.gpu.requestAdapter()).requestDevice();
  await assert.rejects(Upscaler.create(plain, read, { precision: 'half' }), /shader-f16/);
  const upscaler = await Upscaler.create(plain, read);
  assert.equal(upscaler.precision, 'float');
  plain.destroy();
  await plain.lost;
  const lost = { name: 'DeviceError', message: /device was lost.*request a new one/ };
  assert.throws(() => submit(plain, upscaler, {}), lost);
  await assert.rejects(Upscaler.create(plain, read), lost);
});

test('no WebGPU', async () => {
  await assert.rejects(Upscaler.create(undefined), { name: 'DeviceError', message: /give a GPUDevice/ });
  const { gpu } = navigator;
  after(() => Object.assign(navigator, { gpu }));
  navigator.gpu = { requestAdapter: async () => null };
  await assert.rejects(requestDevice(), { name: 'DeviceError', message: /no adapter/ });
  navigator.gpu = undefined;
  await assert.rejects(requestDevice(), { name: 'DeviceError', message: /no WebGPU/ });
});
