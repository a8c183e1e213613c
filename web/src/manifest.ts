// What `rsr export --to webgpu` writes. docs/exports.md and docs/web.md define each key.

export const MANIFEST_VERSION = 3;

export type Precision = 'float' | 'half';

export interface Geometry {
  width: number;
  height: number;
  out_width: number;
  out_height: number;
  band_top: number;
  band_rows: number;
  out_top: number;
  out_rows: number;
}

export interface Count {
  of: keyof Geometry | '';
  add: number;
  per: number;
  times?: number;
}

export interface Extent {
  bytes: number;
  across: Count;
  down: Count;
}

export interface Resource {
  name: string;
  kind: 'uniform' | 'storage' | 'texture' | 'image';
  lifetime: 'input' | 'output' | 'constant' | 'scratch' | 'persistent';
  format: string;
  size: [Extent, ...Extent[]];
  vulkan_binding: number;
  filter?: 'linear' | 'nearest';
  swaps_with?: string;
  view_of?: string;
  file?: string;
}

export interface Step {
  name: string;
  reads: string[];
  writes: string[];
  groups: [Count, Count];
  only_if?: keyof ShaderOptions;
  file: string;
  overrides: number[];
}

export interface ShaderOptions {
  HDR: number;
  SRGB: number;
  ALPHA: number;
  DEPTH_KIND: number;
  HAS_MOTION: number;
  HAS_REACTIVE: number;
  HAS_EXPOSURE: number;
  SHARPENED: number;
}

export interface Plan {
  precision: Precision;
  features: ('sharpening' | 'resampling')[];
  frame: { bytes: number; fields: { name: string; offset: number; default?: number }[] };
  options: (keyof ShaderOptions)[];
  resources: Resource[];
  steps: Step[];
  bands: {
    rows: Count;
    min_rows: number;
    margin_rows: number;
    margin_out_rows: number;
    scratch_limit: number;
    passes: { steps: number[]; banded: boolean }[];
  };
}

export interface Manifest {
  manifest_version: number;
  language: string;
  scale: number;
  temporal: boolean;
  needs_depth: boolean;
  sharpness: number;
  target_format: string;
  sampler_binding: number;
  plans: Plan[];
  sha256?: Record<string, string>;
  checksum: string;
}

export function countAt({ of, add, per, times = 1 }: Count, geometry: Geometry): number {
  return Math.ceil(((of ? geometry[of] : 0) + add) / per) * times;
}

export function bytesAt(resource: Resource, geometry: Geometry): number {
  const bytesOf = (part: Extent) => part.bytes * countAt(part.across, geometry) * countAt(part.down, geometry);
  return resource.size.reduce((sum, part) => sum + bytesOf(part), 0);
}

export function hasTexels(resource: Resource): boolean {
  return resource.kind === 'texture' || resource.kind === 'image';
}
