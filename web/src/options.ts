// What holds for an upscaler's whole life. docs/web.md explains each option.
import { checkedMotionScale, checkKeys, choice, flag, type Pair } from './checks.js';
import { type DepthConvention, type DepthTerms, depthTerms } from './depth.js';
import { DeviceError } from './errors.js';
import type { Manifest, Precision } from './manifest.js';
import { checkOutputFormat } from './textures.js';

const ALPHA_MODES = ['none', 'independent', 'straight', 'premultiplied'] as const;

export interface UpscalerOptions {
  /** The size of the upscaler's own output. Without it, that is the model's factor times the input. */
  outputSize?: Pair;
  /** The format of the upscaler's own output: 'rgba8unorm', and 'rgba16float' with `hdr`. */
  outputFormat?: GPUTextureFormat;
  /** From 0, which is off, to 1. */
  sharpness?: number;
  /** Colour is linear light, up to 65504. */
  hdr?: boolean;
  alpha?: (typeof ALPHA_MODES)[number];
  precision?: Precision | 'auto';
  depthConvention?: DepthConvention;
  /** Turns `motion` into its own texture's pixels. */
  motionScale?: Pair;
  /** The vectors hold the change of jitter. */
  jitteredMotion?: boolean;
}

export interface Settings {
  outputFormat: GPUTextureFormat;
  hdr: boolean;
  alpha: number;
  precision: Precision;
  depth: DepthTerms;
  motionScale: Pair;
  jitteredMotion: boolean;
}

const NAMES = Object.keys({
  outputSize: 0,
  outputFormat: 0,
  sharpness: 0,
  hdr: 0,
  alpha: 0,
  precision: 0,
  depthConvention: 0,
  motionScale: 0,
  jitteredMotion: 0,
} satisfies Record<keyof UpscalerOptions, 0>);

export function readOptions(options: UpscalerOptions, device: GPUDevice, manifest: Manifest): Settings {
  checkKeys('the options', options, NAMES);
  const hdr = flag('hdr', options.hdr ?? false);
  const outputFormat = options.outputFormat ?? (hdr ? 'rgba16float' : 'rgba8unorm');
  checkOutputFormat('outputFormat', outputFormat, hdr, device);
  return {
    outputFormat,
    hdr,
    alpha: ALPHA_MODES.indexOf(choice('alpha', options.alpha ?? 'independent', ALPHA_MODES)),
    precision: precisionOf(options.precision ?? 'auto', device, manifest),
    depth: depthTerms(options.depthConvention ?? {}),
    motionScale: [...checkedMotionScale(options.motionScale ?? [1, 1])],
    jitteredMotion: flag('jitteredMotion', options.jitteredMotion ?? false),
  };
}

function precisionOf(wanted: Precision | 'auto', device: GPUDevice, manifest: Manifest): Precision {
  const hasHalves = device.features.has('shader-f16');
  if (choice('precision', wanted, ['auto', 'float', 'half']) === 'half' && !hasHalves) {
    throw new DeviceError("precision 'half' needs a device with the feature shader-f16; request it, or use 'auto'");
  }
  const isVouchedFor = manifest.plans.some((plan) => plan.precision === 'half');
  return wanted !== 'float' && hasHalves && isVouchedFor ? 'half' : 'float';
}
