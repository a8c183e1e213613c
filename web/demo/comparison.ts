// Keeps the two sides as the controls ask, draws them, and gathers their times.
import { type Renderer, Vector2 } from 'three/webgpu';
import { PRESETS } from '../src/index.js';
import { Compositor } from './compositor.js';
import { type Controls, element, HANDS, type Hand } from './controls.js';
import type { MethodName } from './methods.js';
import { SCENES, type SceneName, type Stage } from './scenes/index.js';
import { Side } from './side.js';
import { Timing } from './timing.js';

const MOST_PIXEL_RATIO = 2; // a phone draws the scene twice here
const LONGEST_STEP = 0.1; // seconds, so that a stall does not become a cut
const LENS_ZOOM = 3;

export class Comparison {
  /** At the present size, scene and preset. */
  readonly timings = new Map<MethodName, Timing>();
  readonly sides: Partial<Record<Hand, Side>> = {};
  readonly size = new Vector2();
  readonly #compositor: Compositor;
  readonly #stages = new Map<SceneName, Stage>();
  #setting = '';
  #time = 0;

  constructor(
    private readonly renderer: Renderer,
    private readonly controls: Controls,
  ) {
    this.#compositor = new Compositor(renderer);
  }

  get scale(): number {
    return 1 / PRESETS[this.controls.preset.value];
  }

  get isAsChosen(): boolean {
    const hasMethods = HANDS.every((hand) => this.sides[hand]?.name === this.controls[hand].value);
    return hasMethods && this.#setting === this.#chosenSetting;
  }

  /** Replaces each side that is not as the controls ask. */
  async follow(): Promise<void> {
    const { scale } = this;
    const scene = this.controls.scene.value;
    const stage = this.#stages.get(scene) ?? SCENES[scene]();
    const isNewSetting = this.#setting !== this.#chosenSetting;
    this.#stages.set(scene, stage);
    this.#setting = this.#chosenSetting;
    if (isNewSetting) this.timings.clear();
    for (const hand of HANDS) {
      const name = this.controls[hand].value;
      if (this.sides[hand]?.name === name && !isNewSetting) continue;
      this.sides[hand]?.dispose();
      this.sides[hand] = await Side.create(name, this.renderer, stage, scale);
    }
  }

  draw(seconds: number): void {
    const { controls } = this;
    const compositor = this.#compositor;
    if (!controls.pause.isOn) this.#time += Math.min(seconds, LONGEST_STEP);
    this.#fitWindow();
    this.renderer.updateFrame();
    for (const hand of HANDS) {
      const side = this.sides[hand] as Side;
      side.timing = this.timings.get(side.name) ?? new Timing();
      this.timings.set(side.name, side.timing);
      side.draw(this.#time, compositor.targets[hand]);
    }
    const ratio = this.renderer.getPixelRatio();
    compositor.split.value = controls.split * this.size.x;
    compositor.lensCentre.value.set(controls.lens.x, controls.lens.y).multiply(this.size).round();
    compositor.lensSide.value = element('#lens').offsetHeight * ratio;
    compositor.zoom.value = Math.round(LENS_ZOOM * ratio);
    compositor.draw();
  }

  get #chosenSetting(): string {
    return `${this.controls.scene.value} ${this.controls.preset.value}`;
  }

  #fitWindow(): void {
    const ratio = Math.min(devicePixelRatio, MOST_PIXEL_RATIO);
    if (this.size.x === Math.floor(innerWidth * ratio) && this.size.y === Math.floor(innerHeight * ratio)) return;
    this.renderer.setPixelRatio(ratio);
    this.renderer.setSize(innerWidth, innerHeight, false);
    this.renderer.getDrawingBufferSize(this.size);
    this.#compositor.setSize(this.size.x, this.size.y);
    this.timings.clear();
  }
}
