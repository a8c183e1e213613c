import { context, dFdx, dFdy } from 'three/tsl';
import {
  LinearFilter,
  NearestFilter,
  type Node,
  type NodeBuilder,
  type PassNode,
  type TextureNode,
} from 'three/webgpu';
import { contextOf, materialContextOf, shaderStageOf } from './internals.js';

/** Gives a pass's mipmapped textures a mip bias. WebGPU's samplers have none, so it scales their gradients. */
export function biasTextures(scenePass: PassNode, bias: Node<'float'>): void {
  const scale = bias.exp2();
  const getTextureGradient = (node: TextureNode, builder: NodeBuilder) => {
    const { minFilter } = node.value;
    const isMipmapped = minFilter !== LinearFilter && minFilter !== NearestFilter;
    if (!isMipmapped || node.getInputType(builder) !== 'texture' || shaderStageOf(builder) !== 'fragment') return null;
    const place = (contextOf(builder).getUV?.(node, builder) ?? node.getDefaultUV()) as Node<'vec2'>;
    return [dFdx(place).mul(scale), dFdy(place).mul(scale)];
  };
  scenePass.contextNode = context({ ...materialContextOf(scenePass), getTextureGradient });
  scenePass.needsUpdate = true;
}
