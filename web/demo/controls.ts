// The page's elements, and what the visitor has chosen with them. The address can set each: ?left=native&scene=meadow
import { PRESETS, type Preset } from '../src/index.js';
import { METHODS, type MethodName } from './methods.js';
import { SCENES, type SceneName } from './scenes/index.js';

export const HANDS = ['left', 'right'] as const;
export type Hand = (typeof HANDS)[number];

const query = new URLSearchParams(location.search);

export function element<Kind extends HTMLElement = HTMLElement>(selector: string): Kind {
  return document.querySelector(selector) as Kind;
}

export class Menu<Choice extends string> {
  readonly element: HTMLSelectElement;

  constructor(selector: string, key: string, labels: Record<Choice, string>, usual: NoInfer<Choice>) {
    this.element = element(selector);
    this.element.append(...Object.entries<string>(labels).map(([value, label]) => new Option(label, value)));
    const asked = query.get(key) ?? '';
    this.element.value = Object.hasOwn(labels, asked) ? asked : usual;
  }

  get value(): Choice {
    return this.element.value as Choice;
  }
}

class Switch {
  isOn = false;

  constructor(name: string, onChange: (isOn: boolean) => void = () => {}) {
    const button = element(`#${name}`);
    button.onclick = () => {
      this.isOn = !this.isOn;
      button.ariaPressed = String(this.isOn);
      onChange(this.isOn);
    };
    if (query.has(name)) button.click();
  }
}

export class Controls {
  readonly left = new Menu<MethodName>('#left select', 'left', METHODS, 'taau');
  readonly right = new Menu<MethodName>('#right select', 'right', METHODS, 'temporal-fast');
  readonly scene = new Menu<SceneName>('#scene', 'scene', labelled(SCENES, titled), 'fair');
  readonly preset = new Menu<Preset>('#preset', 'preset', labelled(PRESETS, presetLabel), 'performance');
  readonly pause = new Switch('pause');
  readonly magnify = new Switch('magnify', (isOn) => element('#lens').toggleAttribute('hidden', !isOn));
  readonly showTimes = new Switch('show-times', (isOn) => element('#times').toggleAttribute('hidden', !isOn));
  // As shares of the page.
  split = 0.5;
  lens = { x: 0.5, y: 0.38 };

  constructor() {
    onDrag(element('#picture'), (event) => this.#moveSplit(event.clientX / innerWidth));
    onDrag(element('#lens'), (event, last) =>
      this.#moveLens((event.clientX - last.clientX) / innerWidth, (event.clientY - last.clientY) / innerHeight),
    );
    element('#split').onkeydown = ({ key }) =>
      this.#moveSplit(this.split + 0.02 * (Number(key === 'ArrowRight') - Number(key === 'ArrowLeft')));
    this.#moveLens(0, 0);
  }

  #moveSplit(share: number): void {
    this.split = withinPage(share);
    document.documentElement.style.setProperty('--split', `${100 * this.split}%`);
    element('#split').ariaValueNow = (100 * this.split).toFixed();
  }

  #moveLens(byX: number, byY: number): void {
    this.lens = { x: withinPage(this.lens.x + byX), y: withinPage(this.lens.y + byY) };
    Object.assign(element('#lens').style, { left: `${100 * this.lens.x}%`, top: `${100 * this.lens.y}%` });
  }
}

function onDrag(target: HTMLElement, move: (event: PointerEvent, last: PointerEvent) => void): void {
  let last: PointerEvent;
  target.onpointerdown = (event) => {
    target.setPointerCapture(event.pointerId);
    last = event;
    move(event, last);
  };
  target.onpointermove = (event) => {
    if (target.hasPointerCapture(event.pointerId)) move(event, last);
    last = event;
  };
}

function withinPage(share: number): number {
  return Math.min(Math.max(share, 0), 1);
}

function labelled<Key extends string>(table: Record<Key, unknown>, label: (key: Key) => string): Record<Key, string> {
  return Object.fromEntries(Object.keys(table).map((key) => [key, label(key as Key)])) as Record<Key, string>;
}

function titled(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1).replace('-', ' ');
}

function presetLabel(preset: Preset): string {
  return `${PRESETS[preset]}× ${titled(preset)}`;
}
