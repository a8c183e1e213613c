import { checkKeys, choice, flag, refuse } from './checks.js';

/** What a depth buffer's values mean. Clip space's z runs from 0 to 1, as it always does in WebGPU. */
export interface DepthConvention {
  /** 'standard' has 0 near, 'reversed' 1, and 'linear' holds the distance along the view axis, and needs `near`. */
  kind?: 'standard' | 'reversed' | 'linear';
  near?: number;
  far?: number;
  /** Give `near`, and the `far` that a finite projection would have had. */
  infiniteFar?: boolean;
}

/** Both pairs of terms apply to 1 - d, d or 1 / d, by kind. */
export interface DepthTerms {
  kind: number;
  /** These give what 1 - d is in a standard, finite buffer. */
  gain: number;
  offset: number;
  /** These give clip space's z. */
  slope: number;
  intercept: number;
}

const KINDS = ['standard', 'reversed', 'linear'] as const;

export function depthTerms(convention: DepthConvention): DepthTerms {
  checkKeys('depthConvention', convention, ['kind', 'near', 'far', 'infiniteFar']);
  const { kind = 'standard', near = 0, far = Infinity, infiniteFar = false } = convention;
  const linear = choice("depthConvention's kind", kind, KINDS) === 'linear';
  if ((linear || near !== 0 || far !== Infinity) && !(near > 0 && near < far)) {
    refuse("depthConvention's [near, far]", [convention.near, convention.far], 'they must satisfy 0 < near < far');
  }
  const ratio = flag('infiniteFar', infiniteFar) || linear ? near / far : 0;
  const gain = (linear ? near : 1) / (1 - ratio);
  const offset = -ratio / (1 - ratio);
  const clipZ = {
    standard: { slope: -1, intercept: 1 },
    reversed: { slope: 1, intercept: 0 },
    linear: { slope: -gain, intercept: 1 - offset },
  };
  return { kind: KINDS.indexOf(kind), gain, offset, ...clipZ[kind] };
}
