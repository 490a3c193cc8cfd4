import type { Checker } from '../checker.js';
import { dataFiles } from '../data-files/checker.js';
import { migrations } from '../migrations/checker.js';
import { python } from '../python/checker.js';
import { typescript } from '../typescript/checker.js';

export const CHECKERS: readonly Checker[] = [typescript, python, migrations, dataFiles];
