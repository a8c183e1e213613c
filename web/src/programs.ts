// A plan's steps as pipelines, for one choice of options and one output format.
import { DeviceError, messageOf } from './errors.js';
import type { Plan, Resource, ShaderOptions, Step } from './manifest.js';
import { stateFormat } from './memory.js';
import type { Model } from './model.js';

export interface Program {
  resources: Resource[];
  layout: GPUBindGroupLayout;
  pipeline: GPUComputePipeline;
}

export interface Choice {
  plan: Plan;
  options: ShaderOptions;
  format: GPUTextureFormat;
}

export class Programs {
  readonly #programs = new Map<string, Program>();

  constructor(
    private readonly device: GPUDevice,
    private readonly model: Model,
  ) {}

  /** By step, with none for a step that the options leave out. What is not yet compiled stalls the GPU's next frame. */
  get(choice: Choice): (Program | undefined)[] {
    return choice.plan.steps.map((step) => {
      if (isLeftOut(step, choice)) return undefined;
      const key = keyOf(step, choice);
      if (!this.#programs.has(key)) {
        const { descriptor, ...program } = this.#describe(step, choice);
        this.#programs.set(key, { ...program, pipeline: this.device.createComputePipeline(descriptor) });
      }
      return this.#programs.get(key);
    });
  }

  /** Compiles in the background. */
  async warmUp(choice: Choice): Promise<void> {
    const compile = async (step: Step) => {
      const key = keyOf(step, choice);
      if (isLeftOut(step, choice) || this.#programs.has(key)) return;
      const { descriptor, ...program } = this.#describe(step, choice);
      try {
        this.#programs.set(key, { ...program, pipeline: await this.device.createComputePipelineAsync(descriptor) });
      } catch (cause) {
        throw new DeviceError(`this device refuses the shader of ${step.name}: ${messageOf(cause)}`, { cause });
      }
    };
    await Promise.all(choice.plan.steps.map(compile));
  }

  #describe(step: Step, choice: Choice) {
    const { device, model } = this;
    const label = `rsr ${step.name}`;
    const visibility = GPUShaderStage.COMPUTE;
    const names = ['frame', ...step.reads, ...step.writes];
    const resources = choice.plan.resources.filter(({ name }) => names.includes(name));
    const entries = resources.map((resource) => ({
      binding: resource.vulkan_binding,
      visibility,
      ...bindingType(resource, step, choice.format),
    }));
    const sampler = { binding: model.manifest.sampler_binding, visibility, sampler: {} };
    const layout = device.createBindGroupLayout({ label, entries: [...entries, sampler] });
    const code = model.text(step.file).replaceAll(model.manifest.target_format, choice.format);
    const descriptor = {
      label,
      layout: device.createPipelineLayout({ label, bindGroupLayouts: [layout] }),
      compute: { module: device.createShaderModule({ label, code }), constants: constantsOf(step, choice) },
    };
    return { resources, layout, descriptor };
  }
}

function isLeftOut(step: Step, { options }: Choice): boolean {
  return !!step.only_if && !options[step.only_if];
}

function constantsOf(step: Step, { plan, options }: Choice): Record<string, number> {
  const entries = plan.options.map((name, id) => [id, options[name]] as const);
  return Object.fromEntries(entries.filter(([id]) => step.overrides.includes(id)));
}

function keyOf(step: Step, choice: Choice): string {
  const place = [choice.plan.features, choice.plan.steps.indexOf(step)];
  return JSON.stringify([place, constantsOf(step, choice), step.writes.includes('target') && choice.format]);
}

function bindingType(resource: Resource, step: Step, outputFormat: GPUTextureFormat): Partial<GPUBindGroupLayoutEntry> {
  switch (resource.kind) {
    case 'uniform':
      return { buffer: { type: 'uniform', hasDynamicOffset: resource.name === 'frame' } };
    case 'storage':
      return { buffer: { type: step.writes.includes(resource.name) ? 'storage' : 'read-only-storage' } };
    case 'texture': // depth and 32-bit floats bind as unfilterable
      return { texture: { sampleType: resource.filter === 'linear' ? 'float' : 'unfilterable-float' } };
    case 'image':
      return { storageTexture: { format: resource.lifetime === 'output' ? outputFormat : stateFormat(resource) } };
  }
}
