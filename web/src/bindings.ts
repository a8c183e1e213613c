// Bind groups for the last few sets of textures, so that a caller who takes turns among some allocates nothing.
import { PICTURE_NAMES, type Pictures } from './frame.js';
import { hasTexels, type Plan, type Resource } from './manifest.js';
import type { Memory } from './memory.js';
import type { Program } from './programs.js';
import { viewOf } from './textures.js';
import type { Uniforms } from './uniforms.js';

const KEPT_SETS = 8;

export interface BoundStep {
  pipeline: GPUComputePipeline;
  group: GPUBindGroup;
  /** For every other frame, when persistent images have traded places. */
  swappedGroup: GPUBindGroup;
}

interface BoundSet {
  plan: Plan;
  sharpened: boolean;
  pictures: Pictures;
  steps: (BoundStep | undefined)[];
}

export class Bindings {
  readonly #sampler: GPUSampler;
  #sets: BoundSet[] = [];

  constructor(
    private readonly device: GPUDevice,
    private readonly memory: Memory,
    private readonly uniforms: Uniforms,
    private readonly samplerBinding: number,
  ) {
    this.#sampler = device.createSampler({ label: 'rsr bilinear', magFilter: 'linear', minFilter: 'linear' });
  }

  find(plan: Plan, sharpened: boolean, pictures: Pictures): BoundSet['steps'] | undefined {
    for (const set of this.#sets) {
      if (set.plan === plan && set.sharpened === sharpened && areSame(set.pictures, pictures)) return set.steps;
    }
    return undefined;
  }

  add(plan: Plan, sharpened: boolean, pictures: Pictures, programs: (Program | undefined)[]): BoundSet['steps'] {
    const steps = programs.map(
      (program) =>
        program && {
          pipeline: program.pipeline,
          group: this.#group(program, plan, pictures, false),
          swappedGroup: this.#group(program, plan, pictures, true),
        },
    );
    this.#sets = [{ plan, sharpened, pictures: { ...pictures }, steps }, ...this.#sets].slice(0, KEPT_SETS);
    return steps;
  }

  clear(): void {
    this.#sets = [];
  }

  #group({ layout, resources }: Program, plan: Plan, pictures: Pictures, swapped: boolean): GPUBindGroup {
    const entries = resources.map((resource) => ({
      binding: resource.vulkan_binding,
      resource: hasTexels(resource) ? viewOf(this.#texture(resource, plan, pictures, swapped)) : this.#buffer(resource),
    }));
    const sampler = { binding: this.samplerBinding, resource: this.#sampler };
    return this.device.createBindGroup({ label: 'rsr', layout, entries: [...entries, sampler] });
  }

  #buffer(resource: Resource): GPUBufferBinding {
    const { buffer, bytes } = this.uniforms;
    return resource.name === 'frame' ? { buffer, size: bytes } : { buffer: this.memory.buffer(resource) };
  }

  #texture(resource: Resource, plan: Plan, pictures: Pictures, swapped: boolean): GPUTexture {
    if (resource.lifetime === 'input' || resource.lifetime === 'output') {
      // The colour stands in for a plane that is absent, and that the options keep the shader from reading.
      return (pictures[resource.name as keyof Pictures] ?? pictures.source) as GPUTexture;
    }
    const owner = plan.resources.find(({ name }) => name === resource.view_of) ?? resource;
    return this.memory.texture((swapped && owner.swaps_with) || owner.name);
  }
}

function areSame(first: Pictures, second: Pictures): boolean {
  for (const name of PICTURE_NAMES) if (first[name] !== second[name]) return false;
  return true;
}
