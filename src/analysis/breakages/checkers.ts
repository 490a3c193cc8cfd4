import type { Checker } from './checker.js';

export const CHECKERS: readonly Checker[] = [];
