// Each way of making a display-sized HDR picture of a scene, for the demo and the benchmark alike.
import { fsr1 } from 'three/addons/tsl/display/FSR1Node.js';
import { taau } from 'three/addons/tsl/display/TAAUNode.js';
import { mrt, output, pass, rtt, sRGBTransferEOTF, sRGBTransferOETF, uniform, vec4, velocity } from 'three/tsl';
import type { Camera, Node, PassNode, Renderer, Scene } from 'three/webgpu';
import { mipBias } from '../src/camera.js';
import { biasTextures, RsrNode, rsr } from '../src/three/index.js';

export const METHODS = {
  'temporal-fast': 'rsr fast',
  'temporal-balanced': 'rsr balanced',
  taau: 'three.js TAAU',
  fsr1: 'FSR 1 + MSAA',
  bilinear: 'Bilinear',
  native: 'Native',
};
export type MethodName = keyof typeof METHODS;

const FSR1_SHARPNESS = 1; // in stops below the strongest
const BRIGHTEST_MAPPED = 0.95; // sharpening overshoots, which the way back to light would turn into fireflies

export interface Method {
  picture: Node<'vec4'>;
  /** What draws the upscaler's input, in order. */
  inputs: Node[];
  /** The node whose passes are the upscaling, where there are any. */
  upscaler?: Node;
}

/** `peerBias` replaces the mip bias that suits TAAU or FSR 1 in theory. */
export async function makeMethod(
  name: MethodName,
  renderer: Renderer,
  scene: Scene,
  camera: Camera,
  scale: number,
  peerBias?: number,
): Promise<Method> {
  // FSR 1 is made for anti-aliased input.
  const scenePass = pass(scene, camera, { samples: name === 'fsr1' ? 4 : 0 });
  scenePass.setResolutionScale(name === 'native' ? 1 : scale);
  const colour = scenePass.getTextureNode('output');
  if (name === 'native') return { picture: colour, inputs: [scenePass] };
  if (name === 'fsr1' || name === 'taau') biasTextures(scenePass, uniform(peerBias ?? mipBias(scale, name === 'taau')));
  if (name === 'fsr1' || name === 'bilinear') return spatialMethod(name, scenePass);

  scenePass.setMRT(mrt({ output, velocity }));
  const inputs = [colour, scenePass.getTextureNode('depth'), scenePass.getTextureNode('velocity'), camera] as const;
  const upscaler = name === 'taau' ? taau(...inputs) : rsr(...inputs, { model: name });
  if (upscaler instanceof RsrNode) await upscaler.init(renderer);
  return { picture: upscaler, inputs: [scenePass], upscaler };
}

export function disposeMethod({ inputs, upscaler }: Method): void {
  for (const node of [...inputs, upscaler]) node?.dispose();
}

/** From light to 0..1, reversibly: c / (1 + c), then sRGB. */
export function toLevels(light: Node<'vec4'>): Node<'vec4'> {
  const { rgb } = light.max(0);
  return vec4(sRGBTransferOETF(rgb.div(rgb.add(1))) as Node<'vec3'>, 1);
}

function toLight(levels: Node<'vec4'>): Node<'vec4'> {
  const mapped = (sRGBTransferEOTF(levels.rgb.saturate()) as Node<'vec3'>).min(BRIGHTEST_MAPPED);
  return vec4(mapped.div(mapped.oneMinus()), 1);
}

/** Both are made for perceptual levels from 0 to 1: in linear light, they turn a small lamp into a fat square. */
function spatialMethod(name: 'fsr1' | 'bilinear', scenePass: PassNode): Method {
  const levels = rtt(toLevels(scenePass.getTextureNode())).setResolutionScale(scenePass.getResolutionScale());
  const upscaler = name === 'fsr1' ? fsr1(levels, FSR1_SHARPNESS) : undefined;
  return { picture: toLight(upscaler ?? levels), inputs: [scenePass, levels], upscaler };
}
