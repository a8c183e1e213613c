// scripts/models.js writes these modules. Bundlers follow an import, where a file's address would need setting up.

export type ShippedModel = 'temporal-fast' | 'temporal-balanced';

type Module = { default(name: string): Promise<string | Uint8Array> };

export const SHIPPED_MODELS: Record<ShippedModel, () => Promise<Module>> = {
  'temporal-fast': () => import('../models/temporal-fast.model.js'),
  'temporal-balanced': () => import('../models/temporal-balanced.model.js'),
};
