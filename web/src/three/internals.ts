// All that the node uses of three.js beyond its published types. Check these first when a new release breaks it.
import type { Node, NodeBuilder, PassNode, Renderer, Texture, TextureNode } from 'three/webgpu';

interface Backend {
  /** Absent where three.js has fallen back to WebGL. */
  device?: GPUDevice;
  get(texture: Texture): { texture: GPUTexture };
  initTimestampQuery(owner: object, descriptor: Pick<GPUComputePassDescriptor, 'timestampWrites'>): void;
}

interface BuilderContext {
  renderPipelineState?: { viewOffsetOwner: Node | null };
  getUV?: (node: TextureNode, builder: NodeBuilder) => Node | null;
}

export function backendOf(renderer: Renderer): Backend {
  return renderer.backend as unknown as Backend;
}

export function contextOf(builder: NodeBuilder): BuilderContext {
  return builder.context as BuilderContext;
}

export function shaderStageOf(builder: NodeBuilder): string {
  return (builder as unknown as { shaderStage: string }).shaderStage;
}

export function materialContextOf(scenePass: PassNode): object | undefined {
  return (scenePass.contextNode as unknown as { getFlowContextData(): object } | null)?.getFlowContextData();
}
