// What comes with each frame. docs/temporal.md has the contract: here x is right and y is down.
import { areNumbers, checkedMatrix, checkedMotionScale, checkKeys, flag, type Pair, refuse, within } from './checks.js';
import { InputError } from './errors.js';
import type { Manifest } from './manifest.js';
import { COLOUR, checkInput, checkOutput, DEPTH, HDR_COLOUR, MASK, MOTION, NUMBER } from './textures.js';

export interface Frame {
  /** For a temporal model, drawn with the jitter and with no anti-aliasing. */
  colour: GPUTexture;
  depth?: GPUTexture;
  /** Where each surface was in the last frame, less where it is now. At the size of `colour`, or of the output. */
  motion?: GPUTexture;
  /** How far the picture was moved, in render pixels. */
  jitter?: Pair;
  /** Forget the history, at a cut. */
  reset?: boolean;
  /** From 0 to 1: where you know that the history is wrong. */
  reactive?: GPUTexture;
  /** In place of `motion`: from this frame's clip space to the last one's, column by column. */
  reprojection?: ArrayLike<number>;
  motionScale?: Pair;
  jitteredMotion?: boolean;
  /** What the colour was already multiplied by. */
  preExposure?: number;
  /** What the game will multiply it by before its tone map: a number or a 1x1 texture. Without it, HDR is metered. */
  exposure?: number | GPUTexture;
  /** The [x, y, width, height] that was drawn to, in all textures at the size of `colour`. */
  viewport?: readonly [number, number, number, number];
  /** Written in place of the upscaler's own output. */
  out?: GPUTexture;
  /** For the upscaler's one compute pass. */
  timestampWrites?: GPUComputePassTimestampWrites;
}

/** A frame's textures, by their names in a plan. */
export type Pictures = Record<(typeof PICTURE_NAMES)[number], GPUTexture | undefined>;
export const PICTURE_NAMES = ['source', 'depth', 'motion', 'reactive', 'exposure', 'target'] as const;

const NAMES = Object.keys({
  colour: 0,
  depth: 0,
  motion: 0,
  jitter: 0,
  reset: 0,
  reactive: 0,
  reprojection: 0,
  motionScale: 0,
  jitteredMotion: 0,
  preExposure: 0,
  exposure: 0,
  viewport: 0,
  out: 0,
  timestampWrites: 0,
} satisfies Record<keyof Frame, 0>);

export function noPictures(): Pictures {
  return Object.fromEntries(PICTURE_NAMES.map((name) => [name, undefined])) as Pictures;
}

/** Checks all but sizes, and fills `pictures` with those that the model uses. */
export function readFrame(frame: Frame, manifest: Manifest, hdr: boolean, device: GPUDevice, pictures: Pictures): void {
  checkKeys('the frame', frame, NAMES);
  const { temporal, needs_depth } = manifest;
  checkInput('colour', frame.colour, hdr ? HDR_COLOUR : COLOUR);
  if (needs_depth) checkInput('depth', frame.depth, DEPTH);
  if (temporal) checkTemporal(frame);
  pictures.source = frame.colour;
  pictures.depth = needs_depth ? frame.depth : undefined;
  pictures.motion = temporal ? frame.motion : undefined;
  pictures.reactive = temporal ? frame.reactive : undefined;
  pictures.exposure = temporal && typeof frame.exposure === 'object' ? frame.exposure : undefined;
  pictures.target = frame.out;
  if (!frame.out) return;
  checkOutput(frame.out, hdr, device);
  if (frame.out === frame.colour) throw new InputError('out is also the colour; give it a texture of its own');
}

function checkTemporal(frame: Frame): void {
  const { motion, reprojection, jitter, reactive, exposure } = frame;
  if (!motion === !reprojection) {
    throw new InputError("this model needs either motion or reprojection; give the vectors, or the camera's matrix");
  }
  if (reprojection) checkedMatrix('reprojection', reprojection);
  else checkInput('motion', motion, MOTION);
  if (!jitter || !areNumbers(jitter, 2) || Math.max(Math.abs(jitter[0]), Math.abs(jitter[1])) > 1) {
    refuse('jitter', jitter, 'give the [x, y] of jitterOffset(), in render pixels from -0.5 to 0.5');
  }
  if (reactive) checkInput('reactive', reactive, MASK);
  if (frame.motionScale) checkedMotionScale(frame.motionScale);
  flag('reset', frame.reset ?? false);
  flag('jitteredMotion', frame.jitteredMotion ?? false);
  checkExposure('preExposure', frame.preExposure ?? 1);
  if (exposure && typeof exposure === 'object') checkInput('exposure', exposure, NUMBER);
  else checkExposure('exposure', exposure ?? 1);
}

function checkExposure(name: string, value: number): void {
  within(name, value, 1e-12, 1e12, 'give a factor from 1e-12 to 1e12, not a count of stops');
}
