import { z } from 'zod';
import { orBlank } from '../../data-files/shape.js';

const address = z.url({ protocol: /^https?$/, error: 'write an address that starts with https:// or http://' });
const words = z.array(z.string().regex(/[^\s-]/, 'write a word or a phrase')).default([]);

export const watchSection = z
  .strictObject({
    feeds: orBlank(z.array(address).default([])).describe('The addresses of RSS, Atom and JSON feeds.'),
    interests: orBlank(words).describe('Words and phrases to look for in news, beside the dependencies and the stack.'),
    judge: z.boolean().default(false).describe('Whether an agent, with no tools, judges the best matches of the news.'),
    offline: z.boolean().default(false).describe('Whether `osv-scanner` uses its local database and no network.'),
    skip: orBlank(words).describe('The names of squads that are not watched.'),
  })
  .describe('What `watch` looks for in advisories and news.');
