// Prints what the helpers give, for Python to compare with its own.
import { jitteredProjection, jitterOffset, PRESETS, renderSettings } from 'rsr-runtime';

const { display, projection } = JSON.parse(process.argv[2]);
const results = Object.keys(PRESETS).map((preset) => {
  const [single, { size, mipBias }] = [false, true].map((temporal) => renderSettings(display, preset, { temporal }));
  const jitters = Array.from({ length: 80 }, (_, number) => jitterOffset(number, size, display));
  const moved = jitteredProjection(projection, jitters[5], size, []);
  return [preset, [size, single.mipBias, mipBias, jitters, moved].flat(2)];
});
console.log(JSON.stringify(Object.fromEntries(results)));
