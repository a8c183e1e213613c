export { biasTextures } from './mip_bias.js';
export { RsrNode, type RsrNodeOptions, rsr } from './node.js';
