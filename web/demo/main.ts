import { WebGPURenderer } from 'three/webgpu';
import { messageOf } from '../src/errors.js';
import { requestDevice } from '../src/index.js';
import { Comparison } from './comparison.js';
import { Controls, element } from './controls.js';
import { Report } from './report.js';

const REPORT_EVERY = 250; // milliseconds

const nextFrame = () => new Promise(requestAnimationFrame);
const message = element('#message');
const progress = element('#progress');

async function run(): Promise<void> {
  const controls = new Controls();
  const device = await requestDevice();
  const renderer = new WebGPURenderer({ canvas: element<HTMLCanvasElement>('#picture'), device });
  renderer.shadowMap.enabled = true;
  renderer.frameAutoUpdate = false;
  await renderer.init();
  const comparison = new Comparison(renderer, controls);
  const report = new Report(device, controls, comparison);

  const play = async () => {
    for (let last = performance.now(), reported = -Infinity; message.hidden; ) {
      if (!comparison.isAsChosen) {
        progress.hidden = false;
        await comparison.follow();
      }
      const now = await nextFrame();
      comparison.draw(Math.max(now - last, 0) / 1000);
      last = now;
      if (!progress.hidden) {
        await device.queue.onSubmittedWorkDone(); // the first frame compiles the scene's shaders
        progress.hidden = true;
      }
      if (now - reported < REPORT_EVERY) continue;
      report.update();
      reported = now;
    }
  };
  const loss = await Promise.race([play(), device.lost]);
  throw new Error(`the GPU device was lost (${loss?.message || loss?.reason}); reload the page`);
}

run().catch((error) => {
  document.body.classList.add('failed');
  message.hidden = false;
  message.textContent = `The demo cannot run: ${messageOf(error)}.`;
});
