// Which textures can be read and written. WebGPU would refuse the others later, and with the whole command buffer.
import { refuse } from './checks.js';
import { InputError } from './errors.js';

export interface Readable {
  formats: RegExp;
  remedy: string;
}

export const COLOUR = {
  formats: /^(rgb|bgr|rg11b10)\w*(unorm|float)(-srgb)?$/,
  remedy: 'an RGB format such as rgba8unorm or rgba16float',
};
export const HDR_COLOUR = { formats: /^(rgb|rg11b10)\w*float$/, remedy: 'an RGB format of floats, as hdr is set' };
export const DEPTH = { formats: /^depth|^r\w*(16unorm|float)$/, remedy: 'a depth format, or one of floats' };
export const MOTION = { formats: /^rg(ba)?(16|32)float$/, remedy: 'rg16float, or another with two signed floats' };
export const MASK = { formats: /^[rb]\w*(unorm|float)$/, remedy: 'a format such as r8unorm' };
export const NUMBER = { formats: /^r\w*float$/, remedy: 'a format of floats' };

// With the feature that a shader needs to write each.
const OUTPUT_FORMATS = new Map<GPUTextureFormat, string>([
  ['rgba8unorm', ''],
  ['rgba16float', ''],
  ['rgba32float', ''],
  ['bgra8unorm', 'bgra8unorm-storage'],
]);

export function checkOutputFormat(name: string, format: GPUTextureFormat, hdr: boolean, device: GPUDevice): void {
  const feature = OUTPUT_FORMATS.get(format);
  if (feature === undefined) refuse(name, format, `choose one of ${[...OUTPUT_FORMATS.keys()].join(', ')}`);
  if (feature && !device.features.has(feature)) refuse(name, format, `that needs a device with the feature ${feature}`);
  if (hdr && !format.endsWith('float')) refuse(name, format, 'that cannot hold HDR, so choose rgba16float');
}

export function checkOutput(texture: GPUTexture, hdr: boolean, device: GPUDevice): void {
  checkPlain('out', texture);
  checkOutputFormat("out's format", texture.format, hdr, device);
  if (!(texture.usage & GPUTextureUsage.STORAGE_BINDING)) {
    throw new InputError('out cannot be written by a shader; create it with the usage STORAGE_BINDING');
  }
}

export function checkInput(name: string, texture: GPUTexture | undefined, readable: Readable): asserts texture {
  checkPlain(name, texture);
  if (!readable.formats.test(texture.format)) refuse(`${name}'s format`, texture.format, `use ${readable.remedy}`);
  if (!(texture.usage & GPUTextureUsage.TEXTURE_BINDING)) {
    throw new InputError(`${name} cannot be read by a shader; create it with the usage TEXTURE_BINDING`);
  }
}

function checkPlain(name: string, texture: GPUTexture | undefined): asserts texture {
  if (typeof texture?.createView !== 'function') refuse(name, texture, 'give a GPUTexture');
  if (texture.sampleCount > 1) throw new InputError(`${name} is multisampled; turn MSAA off, or resolve it first`);
  if (texture.dimension !== '2d' || texture.depthOrArrayLayers > 1) {
    throw new InputError(`${name} is not a plain 2D texture; give one with a single layer`);
  }
}

export function viewOf(texture: GPUTexture): GPUTextureView {
  return texture.createView({ mipLevelCount: 1, aspect: texture.format.startsWith('depth') ? 'depth-only' : 'all' });
}
