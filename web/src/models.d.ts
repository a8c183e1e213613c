declare module '*.model.js' {
  export default function read(name: string): Promise<string | Uint8Array>;
}
