import { areNumbers, type Pair, refuse } from './checks.js';
import { InputError } from './errors.js';
import type { Frame, Pictures } from './frame.js';

/** The sizes of the frame at hand. */
export class Shape {
  x = 0;
  y = 0;
  width = 0;
  height = 0;
  sourceWidth = 0;
  sourceHeight = 0;
  outWidth = 0;
  outHeight = 0;
  displayMotion = false;

  constructor(
    private readonly scale: number,
    private readonly longestSide: number,
  ) {}

  get hasModelsFactor(): boolean {
    return this.outWidth === this.scale * this.width && this.outHeight === this.scale * this.height;
  }

  read(frame: Frame, pictures: Pictures, outputSize: Pair | undefined): void {
    this.#readInput(frame);
    this.#readOutput(frame.out, outputSize);
    const { depth, motion, reactive, exposure } = pictures;
    const { sourceWidth, sourceHeight } = this;
    checkSize('depth', depth, sourceWidth, sourceHeight, "the colour's");
    checkSize('reactive', reactive, sourceWidth, sourceHeight, "the colour's");
    checkSize('exposure', exposure, 1, 1, 'one pixel,');
    this.displayMotion = !!motion && !hasSize(motion, sourceWidth, sourceHeight);
    if (this.displayMotion) checkSize('motion', motion, this.outWidth, this.outHeight, "the colour's, or the output's");
  }

  checkOutputSize(width: number, height: number): void {
    if (Math.max(width, height) > this.longestSide) {
      throw new InputError(`an output of ${width}x${height} is past this device's limit of ${this.longestSide} a side`);
    }
  }

  #readInput({ colour, viewport }: Frame): void {
    this.sourceWidth = colour.width;
    this.sourceHeight = colour.height;
    this.x = viewport ? viewport[0] : 0;
    this.y = viewport ? viewport[1] : 0;
    this.width = viewport ? viewport[2] : colour.width;
    this.height = viewport ? viewport[3] : colour.height;
    if (!viewport) return;
    const { x, y, width, height } = this;
    const inside = Math.min(x, y, width - 1, height - 1, colour.width - x - width, colour.height - y - height) >= 0;
    if (!(inside && areNumbers(viewport, 4, Number.isInteger))) {
      const size = `${colour.width}x${colour.height}`;
      refuse('viewport', viewport, `give [x, y, width, height] in whole pixels, within the colour's ${size}`);
    }
  }

  #readOutput(out: GPUTexture | undefined, outputSize: Pair | undefined): void {
    this.outWidth = outputSize?.[0] ?? out?.width ?? this.scale * this.width;
    this.outHeight = outputSize?.[1] ?? out?.height ?? this.scale * this.height;
    const { width, height, outWidth, outHeight } = this;
    checkSize('out', out, outWidth, outHeight, 'that of outputSize or the last resize(),');
    this.checkOutputSize(outWidth, outHeight);
    if (outWidth < width || outHeight < height) {
      const sizes = `the output is ${outWidth}x${outHeight}, but the input is ${width}x${height}`;
      throw new InputError(`${sizes}; render no larger than the output`);
    }
  }
}

function hasSize(texture: GPUTexture, width: number, height: number): boolean {
  return texture.width === width && texture.height === height;
}

function checkSize(name: string, texture: GPUTexture | undefined, width: number, height: number, what: string): void {
  if (texture && !hasSize(texture, width, height)) {
    throw new InputError(`${name} is ${texture.width}x${texture.height}; its size must be ${what} ${width}x${height}`);
  }
}
