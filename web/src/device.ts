import { DeviceError } from './errors.js';

const USEFUL_FEATURES: GPUFeatureName[] = [
  'core-features-and-limits',
  'shader-f16',
  'timestamp-query',
  'bgra8unorm-storage',
];

/** A device on the fastest adapter, with half arithmetic where there is any. Any other device serves too. */
export async function requestDevice(): Promise<GPUDevice> {
  const gpu = globalThis.navigator?.gpu;
  if (!gpu) throw new DeviceError('there is no WebGPU here; use a browser that has it, on https or localhost');
  const adapter = await gpu.requestAdapter({ powerPreference: 'high-performance' });
  if (!adapter)
    throw new DeviceError('WebGPU has no adapter here; turn on hardware acceleration, or update the driver');
  return adapter.requestDevice({ requiredFeatures: USEFUL_FEATURES.filter((name) => adapter.features.has(name)) });
}

// By device, so that its promise keeps no upscaler alive.
const watches = new WeakMap<GPUDevice, { loss?: GPUDeviceLostInfo }>();

export function watchDevice(device: GPUDevice): void {
  if (typeof device?.createComputePipeline !== 'function') {
    throw new DeviceError(`the device is ${device}; give a GPUDevice, such as that of await requestDevice()`);
  }
  if (watches.has(device)) return;
  const watch: { loss?: GPUDeviceLostInfo } = {};
  watches.set(device, watch);
  void device.lost.then((loss) => {
    watch.loss = loss;
  });
}

export function checkDevice(device: GPUDevice): void {
  const loss = watches.get(device)?.loss;
  if (!loss) return;
  const cause = loss.message.trim() || loss.reason;
  throw new DeviceError(`the GPU device was lost (${cause}); request a new one, and create a new upscaler on it`);
}
