// node scripts/demo.js serve [PORT]    serves the demo on this machine alone
// node scripts/demo.js build [FOLDER]  writes it as static files
import { build, context } from 'esbuild';

const [job, place] = process.argv.slice(2);
const options = {
  entryPoints: ['demo/index.html', 'demo/style.css', 'demo/main.ts'],
  loader: { '.html': 'copy' },
  bundle: true,
  splitting: true,
  minify: true,
  format: 'esm',
  target: 'es2022',
  outdir: job === 'build' && place ? place : 'site',
};

if (job === 'build') {
  await build(options);
  console.log(`Wrote ${options.outdir}. Serve it over https, as WebGPU requires.`);
} else {
  const server = await context({ ...options, write: false });
  const { port } = await server.serve({ host: '127.0.0.1', port: place && Number(place) });
  console.log(`The demo is at http://127.0.0.1:${port}/ until you press Ctrl-C.`);
}
