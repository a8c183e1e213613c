// WebGPU and three.js in Node, through Dawn, for the tests and the benchmark.
import { WebGPURenderer } from 'three/webgpu';
import { create, globals } from 'webgpu';

const BYTES_PER_TEXEL: Partial<Record<GPUTextureFormat, number>> = { rgba16float: 8, rgba32float: 16 };

export function installWebGpu(): void {
  // three.js starts a loop of its own. Here the caller advances the frames, with `renderer.updateFrame`.
  const animation = { requestAnimationFrame: () => 0, cancelAnimationFrame: () => {} };
  Object.assign(globalThis, globals, animation, { self: globalThis });
  Object.defineProperty(globalThis, 'navigator', { value: { gpu: create([]), userAgent: '' }, configurable: true });
}

export async function headlessRenderer(device: GPUDevice, options: object = {}): Promise<WebGPURenderer> {
  const canvas = { width: 1, height: 1, style: {}, getContext: () => ({ configure: () => {} }) };
  const renderer = new WebGPURenderer({ ...options, device, canvas: canvas as unknown as HTMLCanvasElement });
  renderer.frameAutoUpdate = false;
  return renderer.init();
}

/** With tight rows, from the top. */
export async function readTexture(device: GPUDevice, texture: GPUTexture): Promise<Uint8Array> {
  const { width, height } = texture;
  const rowBytes = width * (BYTES_PER_TEXEL[texture.format] ?? 4);
  const bytesPerRow = 256 * Math.ceil(rowBytes / 256);
  const usage = GPUBufferUsage.COPY_DST | GPUBufferUsage.MAP_READ;
  const buffer = device.createBuffer({ size: bytesPerRow * height, usage });
  const encoder = device.createCommandEncoder();
  encoder.copyTextureToBuffer({ texture }, { buffer, bytesPerRow }, [width, height]);
  device.queue.submit([encoder.finish()]);
  await buffer.mapAsync(GPUMapMode.READ);
  const padded = new Uint8Array(buffer.getMappedRange());
  const tight = new Uint8Array(rowBytes * height);
  for (let y = 0; y < height; y++)
    tight.set(padded.subarray(y * bytesPerRow, y * bytesPerRow + rowBytes), y * rowBytes);
  buffer.destroy();
  return tight;
}
