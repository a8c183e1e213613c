// Each way of making a display-sized HDR picture of a scene, for the demo and the benchmark alike.
import { fsr1 } from 'three/addons/tsl/display/FSR1Node.js';
import { taau } from 'three/addons/tsl/display/TAAUNode.js';
import { mrt, output, pass, rtt, sRGBTransferEOTF, sRGBTransferOETF, uniform, vec4, velocity } from 'three/tsl';
import type { Camera, Node, PassNode, Renderer, Scene, TextureNode } from 'three/webgpu';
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
  if (name === 'native' || name === 'bilinear') return { picture: colour, inputs: [scenePass] };
  if (name === 'fsr1' || name === 'taau') biasTextures(scenePass, uniform(peerBias ?? mipBias(scale, name === 'taau')));
  if (name === 'fsr1') return withFsr1(scenePass, colour);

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

/** FSR 1 is also made for perceptual levels from 0 to 1. */
function withFsr1(scenePass: PassNode, colour: TextureNode): Method {
  const levels = rtt(toLevels(colour)).setResolutionScale(scenePass.getResolutionScale());
  const upscaler = fsr1(levels, FSR1_SHARPNESS);
  const mapped = (sRGBTransferEOTF(upscaler.rgb.saturate()) as Node<'vec3'>).min(BRIGHTEST_MAPPED);
  return { picture: vec4(mapped.div(mapped.oneMinus()), 1), inputs: [scenePass, levels], upscaler };
}

const FSR1_SHARPNESS = 1; // in stops below the strongest
const BRIGHTEST_MAPPED = 0.95; // its sharpening overshoots, which the way back would turn into fireflies
