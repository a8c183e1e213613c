// The buffers and textures that an upscaler owns.
import { InputError } from './errors.js';
import { countAt, hasTexels, type Resource } from './manifest.js';
import type { Model } from './model.js';
import type { Schedule } from './schedule.js';

const STATE_FORMATS: Record<string, GPUTextureFormat> = { uint8: 'rgba8unorm', float16: 'rgba16float' };

export function stateFormat(resource: Resource): GPUTextureFormat {
  return STATE_FORMATS[resource.format] as GPUTextureFormat;
}

export class Memory {
  readonly #buffers = new Map<string, GPUBuffer>();
  readonly #textures = new Map<string, GPUTexture>();

  constructor(
    private readonly device: GPUDevice,
    private readonly model: Model,
  ) {}

  /** Makes what the schedule lacks. Returns whether that replaced a buffer. */
  provide(schedule: Schedule): boolean {
    let replaced = false;
    for (const resource of schedule.plan.resources) {
      if (resource.view_of || resource.lifetime === 'input' || resource.lifetime === 'output') continue;
      if (hasTexels(resource)) {
        const { across, down } = resource.size[0];
        const [width, height] = [countAt(across, schedule.largest), countAt(down, schedule.largest)];
        this.provideTexture(resource.name, stateFormat(resource), width, height);
      } else {
        replaced = this.#provideBuffer(resource, schedule.bytesFor(resource)) || replaced;
      }
    }
    return replaced;
  }

  provideTexture(name: string, format: GPUTextureFormat, width: number, height: number): GPUTexture {
    let texture = this.#textures.get(name);
    if (!texture) {
      const usage = GPUTextureUsage.TEXTURE_BINDING | GPUTextureUsage.STORAGE_BINDING | GPUTextureUsage.COPY_SRC;
      texture = this.device.createTexture({ label: `rsr ${name}`, size: [width, height], format, usage });
      this.#textures.set(name, texture);
    }
    return texture;
  }

  buffer(resource: Resource): GPUBuffer {
    return this.#buffers.get(resource.file ?? resource.view_of ?? resource.name) as GPUBuffer;
  }

  texture(name: string): GPUTexture {
    return this.#textures.get(name) as GPUTexture;
  }

  /** Hands over all that it holds, for the caller to destroy. */
  release(): (GPUBuffer | GPUTexture)[] {
    const all = [...this.#buffers.values(), ...this.#textures.values()];
    this.#buffers.clear();
    this.#textures.clear();
    return all;
  }

  #provideBuffer(resource: Resource, size: number): boolean {
    const key = resource.file ?? resource.name;
    const old = this.#buffers.get(key);
    if (old && old.size >= size) return false;
    if (size > this.device.limits.maxStorageBufferBindingSize) {
      throw new InputError(`this frame needs a buffer of ${size >> 20} MB, past the device's limit; use a smaller one`);
    }
    const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST;
    const buffer = this.device.createBuffer({ label: `rsr ${resource.name}`, size, usage });
    if (resource.file) this.device.queue.writeBuffer(buffer, 0, this.model.bytes(resource.file));
    this.#buffers.set(key, buffer);
    if (old) destroyAfterSubmit([old]);
    return !!old;
  }
}

/** The caller's encoder may hold a frame that uses them, and is submitted before the caller returns. */
export function destroyAfterSubmit(objects: (GPUBuffer | GPUTexture)[]): void {
  queueMicrotask(() => {
    for (const object of objects) object.destroy();
  });
}
