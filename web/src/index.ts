export { jitteredProjection, jitterOffset, jitterPhases, PRESETS, type Preset, renderSettings } from './camera.js';
export type { Pair } from './checks.js';
export type { DepthConvention } from './depth.js';
export { requestDevice } from './device.js';
export { ClosedError, DeviceError, InputError, ModelError, RsrError } from './errors.js';
export type { Frame } from './frame.js';
export type { ModelReader, ModelSource } from './model.js';
export type { UpscalerOptions } from './options.js';
export { Upscaler } from './upscaler.js';
