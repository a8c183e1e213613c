import { Bindings, type BoundStep } from './bindings.js';
import { checkedSize, type Pair, refuse, within } from './checks.js';
import { checkDevice, watchDevice } from './device.js';
import { ClosedError } from './errors.js';
import { type Frame, noPictures, readFrame } from './frame.js';
import type { Plan, Precision } from './manifest.js';
import { destroyAfterSubmit, Memory } from './memory.js';
import { Model, type ModelSource } from './model.js';
import { readOptions, type Settings, type UpscalerOptions } from './options.js';
import { type Choice, Programs } from './programs.js';
import { Schedule } from './schedule.js';
import { Shape } from './shape.js';
import { Uniforms } from './uniforms.js';

/** Runs an exported model on a `GPUDevice`. Give each view of a split screen its own. */
export class Upscaler {
  /** Whether the model takes jitter, depth and motion. */
  readonly temporal: boolean;
  /** What 'auto' came to. */
  readonly precision: Precision;

  readonly #device: GPUDevice;
  readonly #model: Model;
  readonly #plans: Plan[];
  readonly #settings: Settings;
  readonly #programs: Programs;
  readonly #memory: Memory;
  readonly #uniforms: Uniforms;
  readonly #bindings: Bindings;
  readonly #shape: Shape;
  readonly #pictures = noPictures();
  readonly #passDescriptor: GPUComputePassDescriptor = { label: 'rsr' };
  #schedule: Schedule | undefined;
  #outputSize: Pair | undefined;
  #sharpness = 0;
  #framesAtThisSize = 0;
  #destroyed = false;

  /** Loads the model, and compiles its shaders for the usual frame without stalling the GPU. */
  static async create(
    device: GPUDevice,
    source: ModelSource = 'temporal-fast',
    options: UpscalerOptions = {},
  ): Promise<Upscaler> {
    watchDevice(device);
    const model = await Model.open(source);
    const settings = readOptions(options, device, model.manifest);
    const plans = model.manifest.plans.filter((plan) => plan.precision === settings.precision);
    await model.load(plans);
    checkDevice(device);
    const upscaler = new Upscaler(device, model, plans, settings);
    try {
      upscaler.sharpness = options.sharpness ?? model.manifest.sharpness;
      if (options.outputSize) upscaler.resize(options.outputSize);
      await upscaler.#programs.warmUp(upscaler.#choice(upscaler.#plan(false), true));
      checkDevice(device);
    } catch (error) {
      upscaler.destroy();
      throw error;
    }
    return upscaler;
  }

  private constructor(device: GPUDevice, model: Model, plans: Plan[], settings: Settings) {
    const { temporal, scale, sampler_binding } = model.manifest;
    this.temporal = temporal;
    this.precision = settings.precision;
    this.#device = device;
    this.#model = model;
    this.#plans = plans;
    this.#settings = settings;
    this.#programs = new Programs(device, model);
    this.#memory = new Memory(device, model);
    this.#uniforms = new Uniforms(device, this.#plan(false).frame, settings);
    this.#bindings = new Bindings(device, this.#memory, this.#uniforms, sampler_binding);
    this.#shape = new Shape(scale, device.limits.maxTextureDimension2D);
  }

  /** From 0, which is off, to 1. It may change between frames. */
  get sharpness(): number {
    return this.#sharpness;
  }

  set sharpness(value: number) {
    this.#sharpness = within('sharpness', value, 0, 1, 'give 0 (off) to 1');
  }

  /** Sets the output's size. At a new one, the next frame replaces the memory and starts the history again. */
  resize(outputSize: Pair): void {
    this.#checkUsable();
    const [width, height] = checkedSize('outputSize', outputSize);
    this.#shape.checkOutputSize(width, height);
    this.#outputSize = [width, height];
  }

  /** Compiles what such a frame needs in the background, where its first `encode` would stall the GPU. */
  async warmUp(frame: Frame): Promise<void> {
    await this.#programs.warmUp(this.#choice(this.#read(frame), !!frame.motion));
  }

  /** Adds one compute pass to the encoder. Returns `out`, or a texture of ours that the next frame overwrites. */
  encode(encoder: GPUCommandEncoder, frame: Frame): GPUTexture {
    const plan = this.#read(frame);
    if (typeof encoder?.beginComputePass !== 'function') refuse('the encoder', encoder, 'give a GPUCommandEncoder');
    const shape = this.#shape;
    const pictures = this.#pictures;
    const schedule = this.#schedule?.serves(plan, shape) ? this.#schedule : this.#reschedule(plan);
    pictures.target ??= this.#memory.provideTexture(
      'out',
      this.#settings.outputFormat,
      shape.outWidth,
      shape.outHeight,
    );
    const sharpened = this.#sharpness > 0;
    const steps =
      this.#bindings.find(plan, sharpened, pictures) ??
      this.#bindings.add(plan, sharpened, pictures, this.#programs.get(this.#choice(plan, !!frame.motion)));

    this.#uniforms.setFrame(shape, this.#sharpness);
    if (this.temporal) this.#uniforms.setTemporal(frame, shape, this.#framesAtThisSize === 0);
    this.#passDescriptor.timestampWrites = frame.timestampWrites;
    this.#launch(encoder.beginComputePass(this.#passDescriptor), schedule, steps);
    this.#framesAtThisSize++;
    return pictures.target;
  }

  /** Frees all its memory, its own output included. Submit its last frame first. */
  destroy(): void {
    this.#destroyed = true;
    for (const object of [...this.#memory.release(), this.#uniforms.buffer]) object.destroy();
    this.#bindings.clear();
  }

  #checkUsable(): void {
    if (this.#destroyed) throw new ClosedError('this upscaler was destroyed; create a new one');
    checkDevice(this.#device);
  }

  /** Checks the frame, takes in its pictures and shape, and returns the plan for them. */
  #read(frame: Frame): Plan {
    this.#checkUsable();
    readFrame(frame, this.#model.manifest, this.#settings.hdr, this.#device, this.#pictures);
    this.#shape.read(frame, this.#pictures, this.#outputSize);
    return this.#plan(!this.#shape.hasModelsFactor);
  }

  #plan(resampling: boolean): Plan {
    const sharpening = this.#sharpness > 0;
    for (const plan of this.#plans) {
      const { features } = plan;
      if (features.includes('sharpening') === sharpening && features.includes('resampling') === resampling) return plan;
    }
    return this.#plans[0] as Plan; // a temporal model has one for every frame
  }

  #choice(plan: Plan, hasMotion: boolean): Choice {
    const { hdr, alpha, depth, outputFormat } = this.#settings;
    const { source, reactive, exposure, target } = this.#pictures;
    const options = {
      HDR: Number(hdr),
      SRGB: Number(!!source?.format.endsWith('-srgb')),
      ALPHA: alpha,
      DEPTH_KIND: depth.kind,
      HAS_MOTION: Number(hasMotion),
      HAS_REACTIVE: Number(!!reactive),
      HAS_EXPOSURE: Number(!!exposure),
      SHARPENED: Number(this.#sharpness > 0),
    };
    return { plan, options, format: target?.format ?? outputFormat };
  }

  #reschedule(plan: Plan): Schedule {
    const schedule = new Schedule(plan, this.#shape);
    const last = this.#schedule?.largest;
    this.#schedule = undefined; // in case the memory is refused
    if (last?.out_width !== this.#shape.outWidth || last.out_height !== this.#shape.outHeight) {
      destroyAfterSubmit(this.#memory.release());
      this.#bindings.clear();
      this.#framesAtThisSize = 0;
    }
    if (this.#memory.provide(schedule)) this.#bindings.clear();
    this.#schedule = schedule;
    return schedule;
  }

  #launch(pass: GPUComputePassEncoder, schedule: Schedule, steps: (BoundStep | undefined)[]): void {
    const swapped = this.#framesAtThisSize % 2 === 1;
    for (const { geometry, launches } of schedule.bands) {
      this.#uniforms.write(geometry);
      for (const { step, across, down } of launches) {
        const bound = steps[step];
        if (!bound) continue;
        pass.setPipeline(bound.pipeline);
        pass.setBindGroup(0, swapped ? bound.swappedGroup : bound.group, this.#uniforms.offset, 0, 1);
        pass.dispatchWorkgroups(across, down);
      }
    }
    pass.end();
  }
}
