import { TowerError } from '../../util/errors.js';

/** `forbidden`: our credentials may not do it. `missing`: it does not exist, or is hidden from them. */
export type Refusal = 'forbidden' | 'missing';

/** A call to the forge failed. Without a `refusal`, a write may or may not have taken effect. */
export class ForgeError extends TowerError {
  constructor(
    message: string,
    readonly refusal?: Refusal,
  ) {
    super(message);
  }
}

export function isRefusal(error: unknown, ...refusals: Refusal[]): boolean {
  return error instanceof ForgeError && refusals.some((refusal) => refusal === error.refusal);
}

/** For `.catch`: these refusals are an answer, `undefined`. Any other failure stays one. */
export function absentIf(...refusals: Refusal[]): (error: unknown) => undefined {
  return (error) => {
    if (isRefusal(error, ...refusals)) return undefined;
    throw error;
  };
}
