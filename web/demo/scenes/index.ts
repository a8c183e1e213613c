import { PerspectiveCamera } from 'three/webgpu';
import { fair } from './fair.js';
import { meadow } from './meadow.js';
import { orrery } from './orrery.js';

export type { Stage } from './kit.js';

export const SCENES = { fair, orrery, meadow };
export type SceneName = keyof typeof SCENES;

export function makeCamera(): PerspectiveCamera {
  return new PerspectiveCamera(50, 16 / 9, 0.5, 600);
}

/** An upright screen sees more of the height, so that the scene's middle still fits. */
export function setAspect(camera: PerspectiveCamera, aspect: number): void {
  camera.aspect = aspect;
  camera.zoom = Math.min(1, aspect / 1.05);
  camera.updateProjectionMatrix();
}
