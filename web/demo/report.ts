// What the page says about the two sides, and the panel that measures every method.
import type { Comparison } from './comparison.js';
import { type Controls, element, HANDS } from './controls.js';
import { METHODS, type MethodName } from './methods.js';
import { adapterName, asMarkdown, tableRows } from './timing.js';

const MEASURED_FRAMES = 60;

export class Report {
  readonly #measure = element<HTMLButtonElement>('#measure');
  readonly #copy = element<HTMLButtonElement>('#copy');
  readonly #hasTimestamps: boolean;
  /** While all are measured: the method that the right side goes back to. */
  #chosen: MethodName | undefined;
  #precision = '';

  constructor(
    private readonly device: GPUDevice,
    private readonly controls: Controls,
    private readonly comparison: Comparison,
  ) {
    this.#hasTimestamps = device.features.has('timestamp-query');
    this.#measure.disabled = this.#copy.disabled = !this.#hasTimestamps;
    this.#measure.onclick = () => {
      this.#chosen = controls.right.value;
      comparison.timings.clear();
    };
    this.#copy.onclick = () => this.#copyTable();
    element('#adapter').textContent = adapterName(device.adapterInfo);
  }

  update(): void {
    const { comparison } = this;
    for (const hand of HANDS) {
      const side = comparison.sides[hand];
      const time = side?.timing.mean('upscale');
      const input = this.#sizeAt(side?.name === 'native' ? 1 : comparison.scale);
      const cost = time === undefined ? '' : `${time.toFixed(2)} ms to upscale`;
      element(`#${hand} output`).textContent = `${input} → ${this.#sizeAt(1)}\n${cost}`;
      this.#precision = side?.precision ?? this.#precision;
    }
    element('tbody').replaceChildren(...tableRows(comparison.timings).map(rowOf));
    element('#note').textContent = this.#hasTimestamps ? this.#setting : 'This browser has no timestamp queries.';
    if (this.#chosen) this.#measureNext(this.#chosen);
  }

  get #setting(): string {
    const sizes = `${this.#sizeAt(this.comparison.scale)} to ${this.#sizeAt(1)}`;
    const precision = this.#precision && `, rsr in ${this.#precision} precision`;
    return `The ${this.controls.scene.value}, ${sizes}${precision}.`;
  }

  #sizeAt(scale: number): string {
    return this.comparison.size.clone().multiplyScalar(scale).floor().toArray().join('×');
  }

  #measureNext(chosen: MethodName): void {
    const names = Object.keys(METHODS) as MethodName[];
    const next = names.find((name) => (this.comparison.timings.get(name)?.frames ?? 0) < MEASURED_FRAMES);
    this.controls.right.element.value = next ?? chosen;
    this.#measure.textContent = next ? `Measuring ${names.indexOf(next) + 1} of ${names.length}` : 'Measure all';
    this.#measure.disabled = !!next;
    if (!next) this.#chosen = undefined;
  }

  async #copyTable(): Promise<void> {
    const title = `${adapterName(this.device.adapterInfo)}. ${this.#setting}\n${navigator.userAgent}`;
    try {
      await navigator.clipboard.writeText(asMarkdown(title, tableRows(this.comparison.timings)));
      this.#copy.textContent = 'Copied';
    } catch {
      this.#copy.textContent = 'No clipboard access';
    }
    setTimeout(() => this.#copy.replaceChildren('Copy table'), 2000);
  }
}

function rowOf(cells: string[]): HTMLTableRowElement {
  const row = document.createElement('tr');
  for (const text of cells) row.insertCell().textContent = text;
  return row;
}
