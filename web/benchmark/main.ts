// Scores the node beside three.js's own upscalers, on the demo's scenes. docs/web.md has the method.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import type { MethodName } from '../demo/methods.js';
import { SCENES, type SceneName } from '../demo/scenes/index.js';
import { requestDevice } from '../src/index.js';
import { headlessRenderer, installWebGpu } from '../tools/headless.js';
import { type Picture, Studio } from './studio.js';

const LEAD_OVER_TAAU = 2; // dB, in motion
const BORDER = 4;
const OURS = ['temporal-fast', 'temporal-balanced'] as const;
// A peer gets the best of these mip biases, on each scene.
const RUNS: [MethodName, number[]][] = [
  ['bilinear', [0]],
  ['fsr1', [0, -1]],
  ['taau', [0, -1, -2]],
  ...OURS.map((name): [MethodName, number[]] => [name, [0]]),
  ['native', [0]],
];

const { values: options } = parseArgs({
  options: {
    size: { type: 'string', default: '320x180' },
    ratio: { type: 'string', default: '2' },
    scenes: { type: 'string', default: Object.keys(SCENES).join() },
    methods: { type: 'string', default: RUNS.map(([name]) => name).join() },
    pictures: { type: 'string' },
  },
});
const [width = 0, height = 0] = options.size.split('x').map(Number);

function psnr(pictures: Picture[], truths: Picture[]): number {
  let [sum, count] = [0, 0];
  for (const [number, picture] of pictures.entries()) {
    for (const [index, level] of picture.entries()) {
      const [x, y] = [(index >> 2) % width, Math.floor((index >> 2) / width)];
      if (index % 4 === 3 || Math.min(x, y, width - 1 - x, height - 1 - y) < BORDER) continue;
      sum += (level - (truths[number]?.[index] ?? NaN)) ** 2;
      count++;
    }
  }
  return -10 * Math.log10(sum / count);
}

function save(name: string, picture: Picture | undefined): void {
  if (!options.pictures || !picture) return;
  const levels = Uint8ClampedArray.from(picture, (level) => 255 * level).filter((_, index) => index % 4 < 3);
  mkdirSync(options.pictures, { recursive: true });
  const header = Buffer.from(`P6 ${width} ${height} 255\n`);
  writeFileSync(join(options.pictures, `${name}.ppm`), Buffer.concat([header, Buffer.from(levels.buffer)]));
}

installWebGpu();
const device = await requestDevice();
const renderer = await headlessRenderer(device);
const scenes = options.scenes.split(',') as SceneName[];
const runs = RUNS.filter(([name]) => options.methods.split(',').includes(name));
const scores = new Map(runs.map(([name]) => [name, [] as { moving: number; resting: number }[]]));

for (const scene of scenes) {
  const studio = new Studio(renderer, device, SCENES[scene](), width, height);
  const truth = await studio.truth();
  save(`${scene}-truth`, truth.moving.at(-1));
  for (const [name, biases] of runs) {
    const best = { moving: -Infinity, resting: -Infinity };
    for (const bias of biases) {
      const take = await studio.take(name, 1 / Number(options.ratio), bias);
      const moving = psnr(take.moving, truth.moving);
      if (moving > best.moving) save(`${scene}-${name}`, take.moving.at(-1));
      best.moving = Math.max(best.moving, moving);
      best.resting = Math.max(best.resting, psnr(take.resting, truth.resting));
    }
    scores.get(name)?.push(best);
  }
}

const meanOf = (name: MethodName, state: 'moving' | 'resting') =>
  (scores.get(name) ?? []).reduce((sum, score) => sum + score[state], 0) / scenes.length;
const row = (...cells: string[]) => console.log(`| ${cells.join(' | ')} |`);
console.log(`PSNR in dB, in motion / at rest, at ${options.size} and ${options.ratio}x\n`);
row('Method', ...scenes, 'Mean');
row(...Array(scenes.length + 2).fill('---'));
for (const [name, each] of scores) {
  const mean = { moving: meanOf(name, 'moving'), resting: meanOf(name, 'resting') };
  row(name, ...[...each, mean].map(({ moving, resting }) => `${moving.toFixed(2)} / ${resting.toFixed(2)}`));
}
const leads = OURS.filter((name) => scores.has(name) && scores.has('taau')).map((name) => {
  const lead = meanOf(name, 'moving') - meanOf('taau', 'moving');
  console.log(`\n${name} leads TAAU by ${lead.toFixed(2)} dB in motion; the target is ${LEAD_OVER_TAAU}.`);
  return lead;
});
process.exit(leads.every((lead) => lead >= LEAD_OVER_TAAU) ? 0 : 1);
