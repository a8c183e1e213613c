// Arguments as JavaScript may really pass them. Nothing here allocates unless it throws.
import { InputError } from './errors.js';

export type Pair = readonly [number, number];

export function shown(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(shown).join(', ')}]`.slice(0, 80);
  return typeof value === 'string' ? `'${value.slice(0, 80)}'` : String(value);
}

export function refuse(name: string, value: unknown, remedy: string): never {
  throw new InputError(`${name} is ${shown(value)}; ${remedy}`);
}

export function checkKeys(what: string, given: object, known: readonly string[]): void {
  if (typeof given !== 'object' || given === null) refuse(what, given, `give an object with ${known.join(', ')}`);
  for (const key in given) {
    if (!known.includes(key)) throw new InputError(`'${key}' is unknown in ${what}; give ${known.join(', ')}`);
  }
}

export function choice<Choice extends string>(name: string, value: Choice, choices: readonly Choice[]): Choice {
  return choices.includes(value) ? value : refuse(name, value, `choose one of ${choices.join(', ')}`);
}

/** Text is refused, since 'false' would count as true. */
export function flag(name: string, value: boolean): boolean {
  return typeof value === 'boolean' ? value : refuse(name, value, 'give true or false');
}

export function within(name: string, value: number, least: number, most: number, remedy: string): number {
  return typeof value === 'number' && value >= least && value <= most ? value : refuse(name, value, remedy);
}

export function areNumbers(values: ArrayLike<number> | undefined, count: number, test = Number.isFinite): boolean {
  if (values?.length !== count) return false;
  for (let index = 0; index < count; index++) if (!test(values[index])) return false;
  return true;
}

export function checkedSize(name: string, size: Pair): Pair {
  const valid = areNumbers(size, 2, Number.isInteger) && size[0] > 0 && size[1] > 0;
  return valid ? size : refuse(name, size, 'give [width, height], as whole numbers above 0');
}

export function checkedMotionScale(scale: Pair): Pair {
  const valid = areNumbers(scale, 2) && scale[0] !== 0 && scale[1] !== 0;
  return valid ? scale : refuse('motionScale', scale, 'give the [x, y] that turns the vectors into pixels');
}

export function checkedMatrix(name: string, matrix: ArrayLike<number>): ArrayLike<number> {
  return areNumbers(matrix, 16) ? matrix : refuse(name, matrix, 'give 16 finite numbers, column by column');
}
