import type pc from 'picocolors';

/** The terminal that a result is worded for. */
export interface Screen {
  colors: ReturnType<typeof pc.createColors>;
  columns: number;
}

/** What a summary may fill. */
export const SCREEN_LINES = 40;
