// scripts/models.js writes these modules. Bundlers follow an import, where a file's address would need setting up.

export const SHIPPED_MODELS = {
  'temporal-fast': () => import('../models/temporal-fast.model.js'),
  'temporal-balanced': () => import('../models/temporal-balanced.model.js'),
};

export type ShippedModel = keyof typeof SHIPPED_MODELS;
