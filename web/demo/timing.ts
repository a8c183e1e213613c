// GPU times, and the table that the page shows and copies.
import { METHODS, type MethodName } from './methods.js';

const WARM_UP_FRAMES = 4;
const KEPT_FRAMES = 120;

export class Timing {
  readonly #samples = { scene: [] as number[], upscale: [] as number[] };

  get frames(): number {
    return Math.max(this.#samples.scene.length - WARM_UP_FRAMES, 0);
  }

  add(part: 'scene' | 'upscale', milliseconds: number): void {
    const samples = this.#samples[part];
    if (samples.push(milliseconds) > WARM_UP_FRAMES + KEPT_FRAMES) samples.shift();
  }

  /** A mean, since browsers round each timestamp, but without the fastest and slowest tenth. */
  mean(part: 'scene' | 'upscale'): number | undefined {
    const sorted = this.#samples[part].slice(WARM_UP_FRAMES).sort((first, second) => first - second);
    const tenth = Math.floor(sorted.length / 10);
    const middle = sorted.slice(tenth, sorted.length - tenth);
    return middle.length ? middle.reduce((sum, each) => sum + each) / middle.length : undefined;
  }
}

/** For each method its name, then the scene's time, the upscaler's, and their sum. */
export function tableRows(timings: Map<MethodName, Timing>): string[][] {
  return Object.entries(METHODS).map(([name, label]) => {
    const timing = timings.get(name as MethodName);
    const [scene, upscale] = [timing?.mean('scene'), timing?.mean('upscale')];
    const times = [scene, upscale, scene === undefined ? undefined : scene + (upscale ?? 0)];
    return [label, ...times.map((time) => time?.toFixed(2) ?? '–')];
  });
}

export function asMarkdown(title: string, rows: string[][]): string {
  const head = ['Method', 'Scene, ms', 'Upscale, ms', 'Both, ms'];
  const lines = [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`);
  return `${title}\n\n${lines.join('\n')}\n`;
}

export function adapterName({ description, vendor, architecture, device }: GPUAdapterInfo): string {
  return description || [vendor, architecture, device].filter(Boolean).join(' ') || 'An unnamed GPU';
}
