// One method, drawn whole into a texture with the page's bloom and tone map, and timed.
import { bloom } from 'three/addons/tsl/display/BloomNode.js';
import { renderOutput } from 'three/tsl';
import {
  ACESFilmicToneMapping,
  GPUTimer,
  type Node,
  type PerspectiveCamera,
  type Renderer,
  RenderPipeline,
  type RenderTarget,
  SRGBColorSpace,
} from 'three/webgpu';
import { RsrNode } from '../src/three/index.js';
import { disposeMethod, type Method, type MethodName, makeMethod } from './methods.js';
import { makeCamera, type Stage, setAspect } from './scenes/index.js';
import { Timing } from './timing.js';

export class Side {
  timing = new Timing();
  readonly #glow: Node<'vec4'>;
  readonly #pipeline: RenderPipeline;

  static async create(name: MethodName, renderer: Renderer, stage: Stage, scale: number): Promise<Side> {
    // Its own, as three.js keeps the last frame's matrices by camera.
    const camera = makeCamera();
    return new Side(name, renderer, stage, camera, await makeMethod(name, renderer, stage.scene, camera, scale));
  }

  private constructor(
    readonly name: MethodName,
    private readonly renderer: Renderer,
    private readonly stage: Stage,
    private readonly camera: PerspectiveCamera,
    private readonly method: Method,
  ) {
    const { picture, inputs, upscaler } = method;
    this.#glow = bloom(picture, 0.16, 0.5, 1.2);
    const result = renderOutput(picture.add(this.#glow), ACESFilmicToneMapping, SRGBColorSpace);
    this.#pipeline = Object.assign(new RenderPipeline(renderer, result), { outputColorTransform: false });
    this.#time('scene', inputs[0] as Node, []);
    if (upscaler) this.#time('upscale', upscaler, inputs);
  }

  get precision(): string | undefined {
    return this.method.upscaler instanceof RsrNode ? this.method.upscaler.precision : undefined;
  }

  draw(time: number, target: RenderTarget): void {
    setAspect(this.camera, target.width / target.height);
    this.stage.pose(time, this.camera);
    this.renderer.setRenderTarget(target);
    this.#pipeline.render();
    this.renderer.setRenderTarget(null);
  }

  dispose(): void {
    this.#pipeline.dispose();
    this.#glow.dispose();
    disposeMethod(this.method);
  }

  /** A node may draw its inputs on demand, so those are drawn before its timer starts. */
  #time(part: 'scene' | 'upscale', node: Node, inputs: Node[]): void {
    const timer = new GPUTimer(this.renderer);
    const draw = node.updateBefore.bind(node);
    node.updateBefore = (frame) => {
      const { timing } = this;
      for (const input of inputs) frame.updateBeforeNode(input);
      timer.begin();
      const result = draw(frame);
      void timer.end().then((span) => span && timing.add(part, span.delta));
      return result;
    };
  }
}
