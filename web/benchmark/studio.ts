// Plays one stretch of a scene through a method, or draws what it should look like.
import { pass, uniform } from 'three/tsl';
import { DirectionalLight, FloatType, type Node, type Renderer, RenderPipeline, RenderTarget } from 'three/webgpu';
import { disposeMethod, type MethodName, makeMethod, toLevels } from '../demo/methods.js';
import { makeCamera, type Stage, setAspect } from '../demo/scenes/index.js';
import { jitteredProjection } from '../src/index.js';
import { biasTextures } from '../src/three/index.js';
import { backendOf } from '../src/three/internals.js';
import { readTexture } from '../tools/headless.js';

/** RGBA levels from 0 to 1. */
export type Picture = Float32Array;
export type Take = Record<'moving' | 'resting', Picture[]>;

const FRAME_TIME = 1 / 30;
// The scene rests until every method has converged, then moves for long enough that the rest is forgotten.
const RESTING_FRAMES = 160;
const MOVING_FRAMES = 64;
const SCORED_FRAMES = [40, 47, 54, 61]; // of the moving ones
const TRUTH_SAMPLES = 32;
const TRUTH_MIP_BIAS = -2;

export class Studio {
  readonly #camera = makeCamera();
  readonly #target: RenderTarget;
  #posedFrame: number | undefined;

  constructor(
    private readonly renderer: Renderer,
    private readonly device: GPUDevice,
    private readonly stage: Stage,
    width: number,
    height: number,
  ) {
    this.#target = new RenderTarget(width, height, { type: FloatType, depthBuffer: false });
    renderer.setSize(width, height, false);
    renderer.shadowMap.enabled = true;
    setAspect(this.#camera, width / height);
  }

  async take(name: MethodName, scale: number, peerBias: number): Promise<Take> {
    const method = await makeMethod(name, this.renderer, this.stage.scene, this.#camera, scale, peerBias);
    const pipeline = this.#pipeline(toLevels(method.picture));
    const hasHistory = name === 'taau' || name.startsWith('temporal');
    const take: Take = { moving: [], resting: [] };
    for (let frame = -RESTING_FRAMES; frame < MOVING_FRAMES; frame++) {
      const scored = frame === 0 ? take.resting : SCORED_FRAMES.includes(frame) ? take.moving : undefined;
      if (!scored && !hasHistory) continue;
      this.#pose(Math.max(frame, 0));
      await this.#draw(pipeline);
      scored?.push(await this.#read());
    }
    pipeline.dispose();
    disposeMethod(method);
    return take;
  }

  async truth(): Promise<Take> {
    const scenePass = pass(this.stage.scene, this.#camera);
    biasTextures(scenePass, uniform(TRUTH_MIP_BIAS));
    const pipeline = this.#pipeline(scenePass.getTextureNode());
    const take: Take = { moving: [], resting: [await this.#supersampled(pipeline, 0)] };
    for (const frame of SCORED_FRAMES) take.moving.push(await this.#supersampled(pipeline, frame));
    pipeline.dispose();
    scenePass.dispose();
    return take;
  }

  /** Samples are averaged after the tone map, as an edge against a lamp would otherwise stay jagged. */
  async #supersampled(pipeline: RenderPipeline, frame: number): Promise<Picture> {
    const { width, height } = this.#target;
    const { elements } = this.#camera.projectionMatrix;
    const mean = new Float32Array(4 * width * height);
    this.#pose(frame);
    for (let sample = 0; sample < TRUTH_SAMPLES; sample++) {
      const place = (step: number) => (((sample * step) % TRUTH_SAMPLES) + 0.5) / TRUTH_SAMPLES - 0.5;
      jitteredProjection([...elements], [place(1), place(7)], [width, height], elements); // an even lattice
      await this.#draw(pipeline);
      for (const [index, light] of (await this.#read()).entries()) {
        mean[index] = (mean[index] as number) + light / (1 + light) / TRUTH_SAMPLES;
      }
      this.#camera.updateProjectionMatrix();
    }
    return mean.map((value) => (value < 0.0031308 ? 12.92 * value : 1.055 * value ** (1 / 2.4) - 0.055));
  }

  #pipeline(picture: Node): RenderPipeline {
    return Object.assign(new RenderPipeline(this.renderer, picture), { outputColorTransform: false });
  }

  /** Shadows are drawn again only when time moves, as they take a software driver most of a frame. */
  #pose(frame: number): void {
    if (frame === this.#posedFrame) return;
    this.#posedFrame = frame;
    this.stage.pose(frame * FRAME_TIME, this.#camera);
    for (const child of this.stage.scene.children) {
      if (child instanceof DirectionalLight) Object.assign(child.shadow, { autoUpdate: false, needsUpdate: true });
    }
  }

  #draw(pipeline: RenderPipeline): Promise<void> {
    this.renderer.updateFrame();
    this.renderer.setRenderTarget(this.#target);
    pipeline.render();
    return this.device.queue.onSubmittedWorkDone();
  }

  async #read(): Promise<Picture> {
    const { texture } = backendOf(this.renderer).get(this.#target.texture);
    return new Float32Array((await readTexture(this.device, texture)).buffer);
  }
}
