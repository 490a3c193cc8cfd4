import { z } from 'zod';
import { orBlank } from '../../data-files/shape.js';
import { scopeEntry } from '../../squad/team-file.js';

export const laneMode = z.enum(['enforce', 'advisory']);

export const lanesSection = z
  .strictObject({
    mode: laneMode
      .default('enforce')
      .describe('`enforce` fails the check on a path out of lane. In `advisory` the check never fails.'),
    override: z
      .enum(['anyone', 'other'])
      .default('anyone')
      .describe('Who may apply `tower:override`: `anyone` with write access, or someone `other` than the author.'),
    requireTeam: z.boolean().default(false).describe('Whether a pull request without a team fails the check.'),
    shared: orBlank(z.array(scopeEntry).default([])).describe('Folders, files and globs that every team may change.'),
  })
  .describe('How teams are kept in their lanes.');
