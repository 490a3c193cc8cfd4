import { configJsonSchema } from '../../src/platform/config/schema.js';
import { actionPage } from './action.js';
import { commandsPage } from './commands.js';
import { configurationPage } from './configuration.js';

/** What each generated file should hold, by its path from the root. */
export function generatedFiles(): Record<string, string> {
  return {
    'docs/reference/action.md': actionPage(),
    'docs/reference/commands.md': commandsPage(),
    'docs/reference/configuration.md': configurationPage(),
    'squad-tower.schema.json': `${JSON.stringify(configJsonSchema(), null, 2)}\n`,
  };
}
