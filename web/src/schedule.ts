// A plan applied to one shape of frame, by the rules of docs/exports.md: bands, launches and scratch.
import { bytesAt, countAt, type Geometry, type Plan, type Resource } from './manifest.js';
import type { Shape } from './shape.js';

export interface Launch {
  step: number;
  across: number;
  down: number;
}

/** Launches that share their geometry. */
export interface Band {
  geometry: Geometry;
  launches: Launch[];
}

export class Schedule {
  readonly bands: Band[];
  readonly #whole: Geometry;
  readonly #cuts: Geometry[];

  constructor(
    readonly plan: Plan,
    shape: Shape,
  ) {
    this.#whole = wholeFrame(plan, shape.width, shape.height, shape);
    this.#cuts = cut(plan, this.#whole);
    const passes = this.#cuts.length > 1 ? plan.bands.passes : [{ steps: [...plan.steps.keys()], banded: true }];
    this.bands = passes.flatMap(({ steps, banded }) =>
      (banded ? this.#cuts : [this.#whole]).map((geometry) => band(plan, geometry, steps)),
    );
    this.largest = wholeFrame(plan, shape.sourceWidth, shape.sourceHeight, shape);
  }

  /** The same frame without its viewport. */
  readonly largest: Geometry;

  serves(plan: Plan, shape: Shape): boolean {
    const { width, height, out_width, out_height } = this.#whole;
    const sameInput = width === shape.width && height === shape.height;
    return plan === this.plan && sameInput && out_width === shape.outWidth && out_height === shape.outHeight;
  }

  /** Enough for other viewports of the same texture too, so that dynamic resolution allocates nothing. */
  bytesFor(resource: Resource): number {
    const whole = bytesAt(resource, this.largest);
    if (resource.lifetime !== 'scratch') return whole;
    const needs = this.#cuts.map((geometry) => bytesAt(resource, geometry));
    return Math.max(...needs, Math.min(whole, this.plan.bands.scratch_limit));
  }
}

function wholeFrame(plan: Plan, width: number, height: number, shape: Shape): Geometry {
  const sizes = { width, height, out_width: shape.outWidth, out_height: shape.outHeight };
  const geometry = { ...sizes, band_top: 0, band_rows: 0, out_top: 0, out_rows: shape.outHeight };
  return { ...geometry, band_rows: countAt(plan.bands.rows, geometry) };
}

/** The fewest bands of equal height that keep the scratch within the plan's limit. */
function cut(plan: Plan, whole: Geometry): Geometry[] {
  const { min_rows, margin_rows, margin_out_rows, scratch_limit } = plan.bands;
  const height = whole.band_rows;
  const even = (rows: number) => 2 * Math.ceil(rows / 2);
  const outRow = (row: number) => Math.ceil((row * whole.out_height) / height);
  const margin = even(margin_rows + Math.ceil((margin_out_rows * height) / whole.out_height));
  const scratch = plan.resources.filter((resource) => resource.lifetime === 'scratch');
  const fits = (rows: number) => {
    const tallest = { ...whole, band_rows: Math.min(rows + 2 * margin, height), out_rows: outRow(rows) };
    return scratch.reduce((sum, resource) => sum + bytesAt(resource, tallest), 0) <= scratch_limit;
  };

  let rows = height;
  for (let count = 2; rows > Math.max(min_rows, margin) && !fits(rows); count++) rows = even(height / count);
  return Array.from({ length: Math.ceil(height / rows) }, (_, number) => {
    const top = number * rows;
    const bottom = Math.min(top + rows, height);
    const band_top = Math.max(top - margin, 0);
    const band_rows = Math.min(bottom + margin, height) - band_top;
    return { ...whole, band_top, band_rows, out_top: outRow(top), out_rows: outRow(bottom) - outRow(top) };
  });
}

function band(plan: Plan, geometry: Geometry, steps: number[]): Band {
  const launches = plan.steps.flatMap(({ groups: [across, down] }, step) =>
    steps.includes(step) ? { step, across: countAt(across, geometry), down: countAt(down, geometry) } : [],
  );
  return { geometry, launches };
}
