import { z } from 'zod';
import { orBlank } from '../../data-files/shape.js';
import { scopeEntry } from '../../squad/team-file.js';
import { login } from './agents.js';

export const laneMode = z.enum(['enforce', 'advisory']);

export const lanesSection = z
  .strictObject({
    mode: laneMode
      .default('enforce')
      .describe('`enforce` fails the check on a path out of lane. In `advisory` the check never fails.'),
    override: z
      .enum(['anyone', 'other'])
      .default('anyone')
      .describe(
        'Who may apply `tower:override` or a further team label, or send `/tower allow`: `anyone` with write access, or someone `other` than the author.',
      ),
    requireTeam: z.boolean().default(false).describe('Whether a pull request without a team fails the check.'),
    reviewers: orBlank(z.record(z.string(), orBlank(z.array(login).default([]))).default({})).describe(
      "By team name, the logins that may consent to another team's change in its lane, as code owners may.",
    ),
    shared: orBlank(z.array(scopeEntry).default([])).describe('Folders, files and globs that every team may change.'),
  })
  .describe('How teams are kept in their lanes.');
