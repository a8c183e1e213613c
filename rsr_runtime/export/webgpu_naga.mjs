// Writes NAME.wgsl for each NAME.spv on the command line.
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { delimiter } from 'node:path';
import { pathToFileURL } from 'node:url';

// `npm exec` makes a package known only by putting its folder on the PATH.
const folders = process.env.PATH.split(delimiter);
const naga = createRequire(import.meta.url).resolve('naga-wasm', { paths: folders });
const { translate } = await import(pathToFileURL(naga));

for (const file of process.argv.slice(2)) {
  const source = new Uint8Array(readFileSync(file));
  writeFileSync(file.replace(/spv$/, 'wgsl'), translate({ from: 'spirv', to: 'wgsl', source }));
}
