// Drives the built demo in Chromium: node page.js CHROMIUM SITE FOLDER. It leaves screenshots for Python to check.
import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';
import { chromium } from 'playwright-core';

const [executablePath, site, folder] = process.argv.slice(2);
const TYPES = { '.html': 'text/html', '.css': 'text/css', '.js': 'text/javascript' };
const SOFTWARE_WEBGPU = [
  '--enable-unsafe-webgpu',
  '--enable-features=Vulkan',
  '--use-vulkan=swiftshader',
  '--use-angle=swiftshader',
  '--use-webgpu-adapter=swiftshader',
];

const server = createServer(async ({ url }, response) => {
  const [name] = url.split('?');
  response.writeHead(200, { 'content-type': TYPES[extname(name)] }).end(await readFile(join(site, name)));
});
await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
const address = `http://127.0.0.1:${server.address().port}/index.html`;

/** A software GPU is slow, so the page gets only the frames that `step` gives it. */
function holdFrames() {
  const [request, requestDevice] = [requestAnimationFrame, GPUAdapter.prototype.requestDevice];
  let waiting = [];
  let now = 0;
  GPUAdapter.prototype.requestDevice = async function (descriptor) {
    window.device = await requestDevice.call(this, descriptor);
    return window.device;
  };
  window.requestAnimationFrame = (callback) => waiting.push(callback);
  window.step = async (count) => {
    for (let frame = 0; frame < count; frame++) {
      // The page's loop, and from the first frame on three.js's too.
      while (waiting.length < (now ? 2 : 1)) {
        const message = document.querySelector('#message').textContent;
        if (message) throw new Error(message);
        await new Promise((resolve) => setTimeout(resolve, 50));
      }
      const callbacks = waiting;
      waiting = [];
      now = Math.max(now + 300, performance.now());
      await new Promise(request);
      for (const callback of callbacks) callback(now);
      await window.device?.queue.onSubmittedWorkDone();
    }
  };
}

const browser = await chromium.launch({ executablePath, args: SOFTWARE_WEBGPU });
try {
  const permissions = ['clipboard-read', 'clipboard-write'];
  const page = await browser.newPage({ viewport: { width: 320, height: 300 }, permissions });
  const complaints = [];
  page.setDefaultTimeout(200_000);
  page.on('pageerror', (error) => complaints.push(error.message));
  page.on('console', (line) => ['error', 'warning'].includes(line.type()) && complaints.push(line.text()));
  await page.addInitScript(holdFrames);
  const step = (count) => page.evaluate((frames) => window.step(frames), count);
  const shoot = (name) =>
    page.screenshot({ path: join(folder, `${name}.png`), style: ':not(html, body, canvas) { display: none }' });

  await page.goto(`${address}?left=bilinear&pause`);
  await step(1);
  await page.mouse.click(0, 150);
  await step(9);
  await shoot('upscaled');
  await page.mouse.down();
  await page.mouse.move(320, 150);
  await page.mouse.up();
  await step(1);
  await shoot('bilinear');
  await page.selectOption('#left select', 'native');
  await step(2);
  await shoot('native');

  await page.click('#show-times');
  await page.click('#copy');
  const table = await page.evaluate(() => navigator.clipboard.readText());
  assert.match(table, /^\w*swiftshader|google/i);
  assert.match(table, /\| rsr fast( \| \d+\.\d\d){3} \|/);
  const overflow = await page.evaluate(() =>
    [...document.querySelectorAll('select, button')].filter((each) => each.getBoundingClientRect().right > innerWidth),
  );
  assert.deepEqual([overflow, complaints], [[], []]);

  await page.evaluate(() => window.device.destroy());
  assert.match(await page.textContent('#message:visible'), /device was lost.*reload/);
  await page.addInitScript(() => delete Navigator.prototype.gpu);
  await page.reload();
  assert.match(await page.textContent('#message:visible'), /no WebGPU/);
} finally {
  await browser.close();
  server.close();
}
