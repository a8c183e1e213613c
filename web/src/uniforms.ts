// The kernels' `frame`: its fields by name, and a ring of slots on the device.
import type { DepthTerms } from './depth.js';
import type { Frame } from './frame.js';
import type { Geometry, Plan } from './manifest.js';
import type { Settings } from './options.js';
import type { Shape } from './shape.js';

// A queue's writes come before all that is submitted after them, so frames that share a submit need slots of their own.
const SLOTS = 1024;

const REPROJECTION_ROWS = [
  { row: 0, x: 'last_x_by_x', y: 'last_x_by_y', depth: 'last_x_by_depth', one: 'last_x_by_one' },
  { row: 1, x: 'last_y_by_x', y: 'last_y_by_y', depth: 'last_y_by_depth', one: 'last_y_by_one' },
  { row: 3, x: 'last_w_by_x', y: 'last_w_by_y', depth: 'last_w_by_depth', one: 'last_w_by_one' },
];

export class Uniforms {
  readonly buffer: GPUBuffer;
  /** Of the slot that was written last, as `setBindGroup` takes it. */
  readonly offset = new Uint32Array(1);
  readonly bytes: number;
  readonly #floats: Float32Array<ArrayBuffer>;
  readonly #integers: Int32Array;
  readonly #words = new Map<string, number>();
  readonly #stride: number;
  #slot = 0;
  // As a share of the frame, since the render size may change.
  #lastJitterX = 0;
  #lastJitterY = 0;

  constructor(
    private readonly device: GPUDevice,
    layout: Plan['frame'],
    private readonly settings: Settings,
  ) {
    const alignment = device.limits.minUniformBufferOffsetAlignment;
    this.bytes = layout.bytes;
    this.#stride = alignment * Math.ceil(layout.bytes / alignment);
    const usage = GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST;
    this.buffer = device.createBuffer({ label: 'rsr frame', size: SLOTS * this.#stride, usage });
    this.#floats = new Float32Array(layout.bytes / 4);
    this.#integers = new Int32Array(this.#floats.buffer);
    for (const field of layout.fields) {
      this.#words.set(field.name, field.offset / 4);
      this.#float(field.name, field.default ?? 0);
    }
    this.#integer('row_step', 1);
    this.#float('depth_gain', settings.depth.gain);
    this.#float('depth_offset', settings.depth.offset);
  }

  setFrame(shape: Shape, sharpness: number): void {
    this.#integer('source_x', shape.x);
    this.#integer('source_y', shape.y);
    this.#integer('display_motion', Number(shape.displayMotion));
    this.#float('sharpness', sharpness);
  }

  setTemporal(frame: Frame, shape: Shape, isFirst: boolean): void {
    const reset = isFirst || !!frame.reset;
    const scale = frame.motionScale ?? this.settings.motionScale;
    this.#float('reset', Number(reset));
    this.#float('motion_scale_x', scale[0]);
    this.#float('motion_scale_y', scale[1]);
    this.#float('pre_exposure', frame.preExposure ?? 1);
    this.#float('exposure', typeof frame.exposure === 'number' ? frame.exposure : 0);
    const jittered = !reset && !!frame.motion && (frame.jitteredMotion ?? this.settings.jitteredMotion);
    this.#setJitter(frame.jitter?.[0] ?? 0, frame.jitter?.[1] ?? 0, shape, jittered);
    if (frame.reprojection) this.#setReprojection(frame.reprojection, this.settings.depth);
  }

  /** Sends the fields, with this band's geometry, to the next slot. */
  write(geometry: Geometry): void {
    for (const name in geometry) this.#integer(name, geometry[name as keyof Geometry]);
    this.#slot = (this.#slot + 1) % SLOTS;
    this.offset[0] = this.#slot * this.#stride;
    this.device.queue.writeBuffer(this.buffer, this.#slot * this.#stride, this.#floats);
  }

  #setJitter(x: number, y: number, shape: Shape, inMotion: boolean): void {
    const shareX = x / shape.width;
    const shareY = y / shape.height;
    const motionWidth = shape.displayMotion ? shape.outWidth : shape.width;
    const motionHeight = shape.displayMotion ? shape.outHeight : shape.height;
    this.#float('jitter_x', x);
    this.#float('jitter_y', y);
    this.#float('motion_offset_x', inMotion ? (shareX - this.#lastJitterX) * motionWidth : 0);
    this.#float('motion_offset_y', inMotion ? (shareY - this.#lastJitterY) * motionHeight : 0);
    this.#lastJitterX = shareX;
    this.#lastJitterY = shareY;
  }

  /** Clip space's z is put in here, in double precision: far surfaces differ only in its last bits. */
  #setReprojection(matrix: ArrayLike<number>, { slope, intercept }: DepthTerms): void {
    let largest = Number.MIN_VALUE; // any multiple is the same mapping
    for (let index = 0; index < 16; index++) largest = Math.max(largest, Math.abs(matrix[index] as number));
    for (const { row, x, y, depth, one } of REPROJECTION_ROWS) {
      const byZ = (matrix[row + 8] as number) / largest;
      this.#float(x, (matrix[row] as number) / largest);
      this.#float(y, (matrix[row + 4] as number) / largest);
      this.#float(depth, byZ * slope);
      this.#float(one, (matrix[row + 12] as number) / largest + byZ * intercept);
    }
  }

  #float(name: string, value: number): void {
    this.#floats[this.#words.get(name) as number] = value;
  }

  #integer(name: string, value: number): void {
    this.#integers[this.#words.get(name) as number] = value;
  }
}
