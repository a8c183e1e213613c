// Emissive panels on a wall: digits that change and print that scrolls, none of it in the vectors.
import { PIXEL, frameAt, makeStage } from './stage.js';

const FONTS = ['monospace', 'sans-serif', 'serif'];
const DIGITS = '0123456789', LETTERS = 'abcdefghijklmnopqrstuvwxyz  AEHKMRSTW  0123456789';

export default async function (kit) {
  const { random, pick, many, colour, add, animate } = kit;
  const { spread, unlit, grey, flat, backdrop, film, varyExposure, drift, scroll, rough } = makeStage(kit);

  /** Rows of print. `rewrite` changes the last `count` characters of a row. */
  function sheet(alphabet) {
    const rows = pick([5, 7, 9, 12, 15]), pitch = 256 / rows, columns = 2 * rows + 2;
    const font = `${pick(['', 'bold'])} ${pitch * random(0.6, 0.95)}px ${pick(FONTS)}`;
    const shades = [`hsl(${random(0, 360)} ${pick([0, 40])}% ${35 * random() ** 2}%)`, `hsl(${random(0, 360)} ${pick([0, 100])}% ${random(55, 95)}%)`];
    const [paper, ink] = random() < 0.75 ? shades : shades.reverse();
    const lines = many(rows, () => many(columns, () => pick(alphabet)));
    const map = kit.painted(() => {}), pen = map.image.getContext('2d');
    function rewrite(row, count) {
      lines[row].splice(columns - count, count, ...many(count, () => pick(alphabet)));
      pen.fillStyle = paper;
      pen.fillRect(0, Math.floor(row * pitch), 256, Math.ceil(pitch) + 1);
      Object.assign(pen, { font, fillStyle: ink, textAlign: 'right' });
      pen.fillText(lines[row].join(''), 252, (row + 0.8) * pitch);
      map.needsUpdate = true;
    }
    many(rows, row => rewrite(row, 0));
    return { map, rows, columns, rewrite };
  }

  function counters() {
    const { map, rows, columns, rewrite } = sheet(DIGITS);
    many(rows, row => {
      const every = pick([1, 3, 6, 11, 17]), phase = pick([0, 2, 5]), count = pick([4, columns, columns]);
      animate(time => (frameAt(time) + phase) % every || rewrite(row, count));
    });
    return map;
  }

  function ticker(side) {
    const speed = pick([-1, 1]) * pick([spread(0.2, 6), 1, 2, 4]) * PIXEL / side;
    return scroll(sheet(pick([DIGITS, LETTERS])).map, ...pick([[0, speed], [0, speed], [speed, 0]]));
  }

  const notice = () => sheet(LETTERS).map;

  backdrop(unlit(grey(spread(0.1, 1)), { map: rough([9, 6]) }));
  many(24, i => {
    const side = random(3.4, 4.3), map = pick([counters, counters, ticker, ticker, notice])(side);
    const place = [(i % 6 - 2.5) * 4.4, (Math.floor(i / 6) - 1.5) * 4.4, random(-1, 0.5)];
    const panel = add(flat(side, side), unlit(grey(pick([1, 2, spread(0.5, 20)])), { map }), place);
    panel.add(add(flat(side + 0.2, side + 0.2), unlit(colour(random(), 0.5, random(0, 0.5))), [0, 0, -0.02]));
    if (random() < 0.5) panel.rotation.set(random(-0.3, 0.3), random(-0.5, 0.5), random(-0.15, 0.15));
    if (random() < 0.1) drift(panel, 2);
  });
  varyExposure();
  film();
}
