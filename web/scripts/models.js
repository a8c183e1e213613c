// Exports the shipped temporal models with the Python package, and wraps each as a module that any bundler can carry.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const MODELS = ['temporal-fast', 'temporal-balanced'];
const ownPython = join('..', '.venv', process.platform === 'win32' ? 'Scripts/python.exe' : 'bin/python');
const python = process.env.RSR_PYTHON ?? ownPython;

function expression(name, content) {
  if (name.endsWith('.weights')) return `bytes('${content.toString('base64')}')`;
  const text = content.toString();
  return JSON.stringify(name.endsWith('.json') ? JSON.stringify(JSON.parse(text)) : text);
}

function moduleOf(folder) {
  const entries = readdirSync(folder).map((name) => `'${name}': ${expression(name, readFileSync(join(folder, name)))}`);
  return [
    'const bytes = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));',
    `const files = {\n${entries.join(',\n')}\n};`,
    'export default async (name) => files[name];\n',
  ].join('\n');
}

mkdirSync('models', { recursive: true });
for (const model of MODELS) {
  const folder = mkdtempSync(join(tmpdir(), 'rsr-'));
  try {
    const command = ['-m', 'rsr_runtime', 'export', model, '--to', 'webgpu', '-o', folder];
    execFileSync(python, command, { stdio: ['ignore', 'ignore', 'inherit'] });
    writeFileSync(join('models', `${model}.model.js`), moduleOf(folder));
  } finally {
    rmSync(folder, { recursive: true });
  }
}
