import { z } from 'zod';
import { orBlank } from '../../data-files/shape.js';
import { repository } from './repository.js';

const contract = z.strictObject({
  from: repository.describe('The repository that holds the contract, as `owner/name`.'),
  paths: z
    .array(z.string().regex(/[^\s!]/, 'write a file, a folder or a glob'))
    .min(1, 'name at least one file, folder or glob')
    .describe('Its files, folders and globs. One that starts with `!` is left out.'),
  to: z.string().min(1).optional().describe('The member or role who gets the request. Default: the routing rules.'),
});

export const subscriptionsSection = z
  .strictObject({
    contracts: orBlank(z.array(contract).default([])).describe(
      'Paths of other repositories. When they change, this repository gets a cross-squad request.',
    ),
    shareWith: orBlank(z.array(repository).default([])).describe(
      'Repositories, as `owner/name`, that may subscribe to this one although they are more public or have another owner.',
    ),
  })
  .describe('What this repository follows in others, and who may follow it.');
