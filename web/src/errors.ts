export class RsrError extends Error {}

/** A frame or option that cannot be used. */
export class InputError extends RsrError {
  override name = 'InputError';
}

/** An unknown, damaged or newer model. */
export class ModelError extends RsrError {
  override name = 'ModelError';
}

/** No WebGPU, a lost device, or a shader that the device refuses. */
export class DeviceError extends RsrError {
  override name = 'DeviceError';
}

/** Use after `destroy()`. */
export class ClosedError extends RsrError {
  override name = 'ClosedError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
