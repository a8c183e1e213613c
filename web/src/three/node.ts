// The upscaler as a node for three.js's WebGPURenderer.
import {
  convertToTexture,
  OnAfterRenderPipeline,
  OnBeforeRenderPipeline,
  passTexture,
  uniform,
  velocity,
} from 'three/tsl';
import {
  type Camera,
  HalfFloatType,
  Matrix4,
  Node,
  type NodeBuilder,
  type NodeFrame,
  NodeUpdateType,
  type PassNode,
  type Renderer,
  type RTTNode,
  StorageTexture,
  type TextureNode,
  Vector2,
} from 'three/webgpu';
import { jitteredProjection, jitterOffset, mipBias } from '../camera.js';
import { checkKeys } from '../checks.js';
import { DeviceError, InputError } from '../errors.js';
import type { Frame } from '../frame.js';
import type { ModelSource } from '../model.js';
import type { UpscalerOptions } from '../options.js';
import { Upscaler } from '../upscaler.js';
import { backendOf, contextOf } from './internals.js';
import { biasTextures } from './mip_bias.js';

export interface RsrNodeOptions extends Pick<UpscalerOptions, 'sharpness' | 'precision' | 'alpha' | 'hdr'> {
  model?: ModelSource;
  /** From 0 to 1 in its first channel, at the scene's size: where you know that the history is wrong. */
  reactive?: TextureNode;
}

/** It takes the arguments of three's `taau`. */
export function rsr(colour: Node, depth: TextureNode, motion: TextureNode, camera: Camera, options?: RsrNodeOptions) {
  return new RsrNode(colour, depth, motion, camera, options);
}

export class RsrNode extends Node<'vec4'> {
  /** The pass's textures get it by themselves. Add it where you sample with coordinates of your own: `.bias(mipBias)`. */
  readonly mipBias = uniform(0);
  /** What the colour was already multiplied by. */
  preExposure = 1;
  /** What it will be multiplied by before the tone map. Without it, the upscaler meters each frame. */
  exposure: number | undefined;
  sharpness: number | undefined;

  readonly #colour: TextureNode;
  readonly #ownPass: RTTNode | undefined;
  readonly #depth: TextureNode;
  readonly #motion: TextureNode;
  readonly #camera: Camera;
  readonly #options: RsrNodeOptions;
  readonly #scenePass: PassNode;
  readonly #result: TextureNode;
  readonly #plainProjection = new Matrix4();
  readonly #bufferSize = new Vector2();
  readonly #size: [number, number] = [0, 0];
  readonly #displaySize: [number, number] = [0, 0];
  readonly #jitter: [number, number] = [0, 0];
  readonly #motionScale: [number, number] = [1, 1];
  readonly #frame = { jitter: this.#jitter, motionScale: this.#motionScale, reset: false } as Partial<Frame> as Frame;
  #target = outputTexture(1, 1);
  #loading: Promise<void> | undefined;
  #upscaler: Upscaler | undefined;
  #frameNumber = 0;
  #isJittered = false;
  #isDisposed = false;

  constructor(colour: Node, depth: TextureNode, motion: TextureNode, camera: Camera, options: RsrNodeOptions = {}) {
    super('vec4');
    checkKeys('the options', options, ['model', 'reactive', 'sharpness', 'precision', 'alpha', 'hdr']);
    const scenePass = (depth as { passNode?: PassNode } | undefined)?.passNode;
    if (!scenePass || !colour?.isNode || !motion?.isTextureNode || !camera?.isCamera) {
      throw new InputError("rsr() takes a pass's texture nodes 'output', 'depth' and 'velocity', then its camera");
    }
    const isPicture = (colour as TextureNode).isTextureNode || (colour as PassNode).isPassNode;
    this.updateBeforeType = NodeUpdateType.FRAME;
    this.sharpness = options.sharpness;
    this.#colour = convertToTexture(colour);
    this.#ownPass = isPicture ? undefined : (this.#colour as RTTNode);
    this.#depth = depth;
    this.#motion = motion;
    this.#camera = camera;
    this.#options = options;
    this.#scenePass = scenePass;
    this.#result = passTexture(this as Node as PassNode, this.#target);
    Object.assign(this.#result, { mergeable: false }); // it shows the colour's texture while the model loads
    biasTextures(scenePass, this.mipBias);
  }

  /** Loads the model. The first frame starts this too, and frames are enlarged bilinearly until it is done. */
  init(renderer: Renderer): Promise<void> {
    this.#loading ??= this.#load(renderer);
    return this.#loading;
  }

  /** What 'auto' came to, once the model is loaded. */
  get precision(): Upscaler['precision'] | undefined {
    return this.#upscaler?.precision;
  }

  /** The result, for effects that sample it. */
  getTextureNode(): TextureNode {
    return this.#result;
  }

  /** Forgets the history in the next frame. Call it at a cut. */
  reset(): void {
    this.#frame.reset = true;
  }

  override setup(builder: NodeBuilder): Node {
    const { renderer } = builder;
    for (const input of [this.#depth, this.#motion, this.#options.reactive, this.#colour]) input?.build(builder);
    const pipeline = contextOf(builder).renderPipelineState;
    if (pipeline && !pipeline.viewOffsetOwner) {
      pipeline.viewOffsetOwner = this;
      OnBeforeRenderPipeline(() => this.#jitterCamera(renderer));
      OnAfterRenderPipeline(() => this.#restoreCamera());
    }
    this.#ownPass?.setResolutionScale(this.#scenePass.getResolutionScale());
    void this.init(renderer); // a failure reaches the console as an unhandled rejection
    return this.#result;
  }

  override updateBefore({ renderer }: NodeFrame): undefined {
    if (!this.#upscaler || !renderer) {
      this.#result.value = this.#colour.value;
      return;
    }
    try {
      this.#upscale(this.#upscaler, renderer);
    } catch (error) {
      this.#restoreCamera(); // the pipeline's own hook will not run
      throw error;
    }
  }

  override dispose(): void {
    super.dispose();
    this.#isDisposed = true;
    this.#upscaler?.destroy();
    this.#upscaler = undefined;
    this.#target.dispose();
    this.#ownPass?.dispose();
    this.mipBias.value = 0;
  }

  async #load(renderer: Renderer): Promise<void> {
    await renderer.init();
    const { device } = backendOf(renderer);
    if (!device) throw new DeviceError('there is no WebGPU here, and three.js runs on WebGL; use its taau() there');
    const { model, reactive, hdr = true, ...options } = this.#options;
    const upscaler = await Upscaler.create(device, model, {
      ...options,
      hdr,
      outputFormat: 'rgba16float',
      depthConvention: { kind: renderer.reversedDepthBuffer ? 'reversed' : 'standard' },
    });
    if (this.#isDisposed) upscaler.destroy();
    else this.#upscaler = upscaler;
  }

  #jitterCamera(renderer: Renderer): void {
    const scale = this.#scenePass.getResolutionScale();
    this.#ownPass?.setResolutionScale(scale);
    if (!this.#upscaler) return;
    this.mipBias.value = mipBias(scale, this.#upscaler.temporal);
    // The pass has not yet followed a resize, so its textures cannot tell.
    renderer.getDrawingBufferSize(this.#bufferSize).toArray(this.#displaySize);
    this.#bufferSize.multiplyScalar(scale).floor().toArray(this.#size);
    if (!this.#upscaler.temporal || !this.#size[0] || !this.#size[1]) return;

    const { projectionMatrix, projectionMatrixInverse } = this.#camera;
    jitterOffset(this.#frameNumber, this.#size, this.#displaySize, this.#jitter);
    velocity.setProjectionMatrix(this.#plainProjection.copy(projectionMatrix));
    jitteredProjection(this.#plainProjection.elements, this.#jitter, this.#size, projectionMatrix.elements);
    projectionMatrixInverse.copy(projectionMatrix).invert();
    this.#isJittered = true;
  }

  #restoreCamera(): void {
    if (!this.#isJittered) return;
    this.#isJittered = false;
    this.#camera.projectionMatrix.copy(this.#plainProjection);
    this.#camera.projectionMatrixInverse.copy(this.#plainProjection).invert();
    velocity.setProjectionMatrix(null);
  }

  #upscale(upscaler: Upscaler, renderer: Renderer): void {
    const { width, height } = renderer.getDrawingBufferSize(this.#bufferSize);
    if (!width || !height) return;
    if (this.#target.width !== width || this.#target.height !== height) {
      this.#target.dispose();
      this.#target = outputTexture(width, height);
    }
    renderer.initTexture(this.#target);
    this.#result.value = this.#target;

    const backend = backendOf(renderer);
    const device = backend.device as GPUDevice;
    const frame = this.#frame;
    const { reactive } = this.#options;
    frame.colour = backend.get(this.#colour.value).texture;
    frame.depth = backend.get(this.#depth.value).texture;
    frame.motion = backend.get(this.#motion.value).texture;
    frame.reactive = reactive && backend.get(reactive.value).texture;
    frame.out = backend.get(this.#target).texture;
    frame.preExposure = this.preExposure;
    frame.exposure = this.exposure;
    // three's vectors are this frame's place less the last one's, in clip space.
    this.#motionScale[0] = -frame.colour.width / 2;
    this.#motionScale[1] = frame.colour.height / 2;
    if (!this.#isJittered) this.#jitter.fill(0);
    upscaler.sharpness = this.sharpness ?? upscaler.sharpness;
    backend.initTimestampQuery(this, frame); // so that GPUTimer counts the pass

    const encoder = device.createCommandEncoder();
    upscaler.encode(encoder, frame);
    device.queue.submit([encoder.finish()]);
    frame.reset = false;
    this.#frameNumber++;
  }
}

function outputTexture(width: number, height: number): StorageTexture {
  return Object.assign(new StorageTexture(width, height), { name: 'rsr', type: HalfFloatType, generateMipmaps: false });
}
