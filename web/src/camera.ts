// The size to render at, and the jitter to render with: the same numbers as Python's helpers give.
import { checkedMatrix, checkedSize, type Pair, refuse } from './checks.js';

export const PRESETS = {
  native: 1,
  'ultra-quality': 1.3,
  quality: 1.5,
  balanced: 1.7,
  performance: 2,
  'ultra-performance': 3,
} as const;

export type Preset = keyof typeof PRESETS;

const SINGLE_FRAME_BIAS = 0.75; // of the bias that would match the display; more adds as much aliasing as detail
const PHASES_AT_NATIVE = 8;

/** `preset` is a name or the factor itself. */
export function renderSettings(
  displaySize: Pair,
  preset: Preset | number = 'performance',
  { temporal = false } = {},
): { size: Pair; mipBias: number } {
  const factor = typeof preset === 'string' ? PRESETS[preset] : preset;
  if (!(factor >= 1 && factor < Infinity)) {
    refuse('the preset', preset, `give a factor of 1 or more, or one of ${Object.keys(PRESETS).join(', ')}`);
  }
  const [width, height] = checkedSize('the display size', displaySize);
  const size = [Math.max(roundToEven(width / factor), 1), Math.max(roundToEven(height / factor), 1)] as const;
  return { size, mipBias: mipBias(size[0] / width, temporal) };
}

/** A temporal model averages many samples, so its textures can be one level sharper than the display's. */
export function mipBias(renderScale: number, temporal: boolean): number {
  return temporal ? Math.log2(renderScale) - 1 : SINGLE_FRAME_BIAS * Math.log2(renderScale);
}

/** The frames after which the jitter repeats: enough for eight samples in each display pixel. */
export function jitterPhases(size: Pair, displaySize: Pair): number {
  const ratio = size[0] > 0 ? displaySize[0] / size[0] : 1;
  return roundToEven(PHASES_AT_NATIVE * Math.max(ratio, 1) ** 2);
}

/** How far to move this frame's picture, in render pixels within ±0.5, with y down. */
export function jitterOffset(frameNumber: number, size: Pair, displaySize: Pair, out: [number, number] = [0, 0]): Pair {
  const index = (frameNumber % jitterPhases(size, displaySize)) + 1;
  out[0] = halton(index, 2) - 0.5;
  out[1] = halton(index, 3) - 0.5;
  return out;
}

/** The projection, or view-projection, that moves the picture by `jitter`. Matrices are stored column by column. */
export function jitteredProjection<Matrix extends Record<number, number> = Float32Array<ArrayBuffer>>(
  projection: ArrayLike<number>,
  jitter: Pair,
  size: Pair,
  out: Matrix = new Float32Array(16) as Record<number, number> as Matrix,
): Matrix {
  checkedMatrix('the projection', projection);
  checkedSize('the render size', size);
  for (let index = 0; index < 16; index++) {
    const row = index % 4;
    const shift = row === 0 ? (2 * jitter[0]) / size[0] : row === 1 ? (-2 * jitter[1]) / size[1] : 0;
    out[index] = (projection[index] as number) + shift * (projection[index - row + 3] as number);
  }
  return out;
}

/** The digits of `index`, mirrored behind the point. */
function halton(index: number, base: number): number {
  let value = 0;
  for (let rest = index, weight = 1 / base; rest > 0; rest = Math.floor(rest / base), weight /= base) {
    value += (rest % base) * weight;
  }
  return value;
}

function roundToEven(value: number): number {
  return value % 1 === 0.5 ? 2 * Math.round(value / 2) : Math.round(value);
}
