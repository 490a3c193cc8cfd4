import { z } from 'zod';
import { orBlank } from '../../data-files/shape.js';
import { scopeEntry } from '../../squad/team-file.js';

export const updateSection = z
  .strictObject({
    auto: z
      .boolean()
      .default(false)
      .describe('Whether the base is merged, unasked, into a pull request whose conflicts `merge=union` all resolves.'),
    autoResolve: z
      .boolean()
      .default(false)
      .describe('As `auto`, with all else that is certain: JSON and YAML keys, `keepBoth`, and a squashed parent.'),
    keepBoth: orBlank(z.array(scopeEntry).default([])).describe(
      'Folders, files and globs in which the lines that two changes add at one place are both kept.',
    ),
  })
  .describe('When pull requests are brought up to date with their base.');
