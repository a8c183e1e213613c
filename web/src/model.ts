// Reads an export, and refuses one that is damaged or newer.
import { shown } from './checks.js';
import { ModelError, messageOf } from './errors.js';
import { MANIFEST_VERSION, type Manifest, type Plan } from './manifest.js';
import { SHIPPED_MODELS, type ShippedModel } from './shipped.js';

/** Gives the content of one of an export's files. */
export type ModelReader = (name: string) => Promise<string | Uint8Array | ArrayBuffer>;
/** A shipped name, the address of an export's folder or manifest, or a function that reads its files. */
export type ModelSource = ShippedModel | (string & {}) | URL | ModelReader;

type Bytes = Uint8Array<ArrayBuffer>;

const MANIFEST = 'manifest.json';
const EXPORT_AGAIN = 'write it again with rsr export --to webgpu';
const SOURCES = `give ${Object.keys(SHIPPED_MODELS).join(', ')}, or the address of a folder from rsr export --to webgpu`;

export class Model {
  readonly #files = new Map<string, Bytes>();

  private constructor(
    readonly manifest: Manifest,
    private readonly read: (name: string) => Promise<Bytes>,
  ) {}

  static async open(source: ModelSource): Promise<Model> {
    const reader = readerOf(source);
    const read = async (name: string) => {
      try {
        return bytesOf(await reader(name));
      } catch (cause) {
        const what = typeof source === 'function' ? 'the model' : `the model ${shown(source)}`;
        throw new ModelError(`${what} has no readable ${name} (${messageOf(cause)}); ${SOURCES}`, { cause });
      }
    };
    return new Model(await checkedManifest(await read(MANIFEST)), read);
  }

  /** Reads the files that these plans name, and no others. */
  async load(plans: Plan[]): Promise<void> {
    const names = new Set(
      plans.flatMap((plan) => [...plan.steps, ...plan.resources].flatMap(({ file }) => file ?? [])),
    );
    await Promise.all([...names].map(async (name) => this.#files.set(name, await this.#checkedFile(name))));
  }

  bytes(name: string): Bytes {
    return this.#files.get(name) as Bytes;
  }

  text(name: string): string {
    return textOf(this.bytes(name));
  }

  async #checkedFile(name: string): Promise<Bytes> {
    const stored = await this.read(name);
    // Git and editors may have changed the ends of lines.
    const content = name.endsWith('.wgsl') ? bytesOf(textOf(stored).replaceAll('\r\n', '\n')) : stored;
    if ((await sha256(content)) !== this.manifest.sha256?.[name]) {
      throw new ModelError(`the model's ${name} is damaged, or from another export; ${EXPORT_AGAIN}`);
    }
    return content;
  }
}

function readerOf(source: ModelSource): ModelReader {
  if (typeof source === 'function') return source;
  if (Object.hasOwn(SHIPPED_MODELS, String(source))) {
    return async (name) => (await SHIPPED_MODELS[source as ShippedModel]()).default(name);
  }
  return async (name) => {
    const address = new URL(source, globalThis.document?.baseURI ?? globalThis.location?.href);
    address.pathname = `${address.pathname.replace(/\/(manifest\.json)?$/, '')}/${name}`;
    // Exports all use the same names, so a cached file may be an earlier one's.
    const response = await fetch(address, { cache: 'no-cache' });
    if (!response.ok) throw new Error(`status ${response.status}`);
    if (response.headers.get('content-type')?.startsWith('text/html')) throw new Error('the server sent a web page');
    return response.arrayBuffer();
  };
}

async function checkedManifest(content: Bytes): Promise<Manifest> {
  let manifest: Manifest;
  try {
    manifest = { ...JSON.parse(textOf(content)) };
  } catch (cause) {
    throw new ModelError(`the model's ${MANIFEST} is damaged (${messageOf(cause)}); ${EXPORT_AGAIN}`, { cause });
  }
  const { checksum, sha256: _ofFiles, ...sealed } = manifest;
  if (sealed.manifest_version > MANIFEST_VERSION) {
    const versions = `its manifest has version ${sealed.manifest_version}, and this package reads ${MANIFEST_VERSION}`;
    throw new ModelError(`the model is from a newer release: ${versions}; upgrade the package rsr-runtime`);
  }
  if (sealed.language !== 'wgsl') throw new ModelError(`the model is not an export for WebGPU; ${EXPORT_AGAIN}`);
  if ((await sha256(bytesOf(JSON.stringify(sealed)))) !== checksum) {
    throw new ModelError(`the model's ${MANIFEST} is damaged, or was edited; ${EXPORT_AGAIN}`);
  }
  return manifest;
}

function bytesOf(content: string | Uint8Array | ArrayBuffer): Bytes {
  return typeof content === 'string' ? new TextEncoder().encode(content) : new Uint8Array(content);
}

function textOf(content: Bytes): string {
  return new TextDecoder().decode(content);
}

async function sha256(content: Bytes): Promise<string> {
  const digest = new Uint8Array(await crypto.subtle.digest('SHA-256', content));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, '0')).join('');
}
