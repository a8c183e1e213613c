// Puts the two sides' pictures on the canvas, with the split and the magnifier.
import { screenCoordinate, textureLoad, uniform, vec2, vec4 } from 'three/tsl';
import { type Node, type Renderer, RenderPipeline, RenderTarget, Vector2 } from 'three/webgpu';

export class Compositor {
  readonly targets = { left: sideTarget(), right: sideTarget() };
  // All in the canvas's pixels.
  readonly split = uniform(0);
  readonly lensCentre = uniform(new Vector2());
  /** Of each of the lens's two squares, which show the same place. With 0 there is no lens. */
  readonly lensSide = uniform(0);
  readonly zoom = uniform(4);
  readonly #pipeline: RenderPipeline;

  constructor(renderer: Renderer) {
    const fromLens = screenCoordinate.sub(this.lensCentre);
    const inLens = fromLens.x.abs().max(fromLens.y.abs().mul(2)).lessThan(this.lensSide);
    const fromSquare = fromLens.sub(vec2(fromLens.x.sign().mul(this.lensSide).div(2), 0));
    const place = inLens.select(this.lensCentre.add(fromSquare.div(this.zoom)), screenCoordinate) as Node<'vec2'>;
    const isLeft = screenCoordinate.x.lessThan(inLens.select(this.lensCentre.x, this.split));
    const { left, right } = this.targets;
    const colour = isLeft.select(textureLoad(left.texture, place).rgb, textureLoad(right.texture, place).rgb);
    this.#pipeline = Object.assign(new RenderPipeline(renderer, vec4(colour, 1)), { outputColorTransform: false });
  }

  setSize(width: number, height: number): void {
    for (const target of Object.values(this.targets)) target.setSize(width, height);
  }

  draw(): void {
    this.#pipeline.render();
  }
}

function sideTarget(): RenderTarget {
  return new RenderTarget(1, 1, { depthBuffer: false });
}
