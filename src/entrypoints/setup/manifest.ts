import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { UsageError } from '../../util/errors.js';
import { eventsOn } from '../app/events.js';

export interface Manifest {
  name: string;
  url: string;
  public: boolean;
  hook_attributes: { url: string };
  default_permissions: Record<string, string>;
  default_events: string[];
}

const LONGEST_NAME = 34;

export function buildManifest(webhookUrl: string, name: string | undefined, apiUrl: string): Manifest {
  const shipped = shippedManifest();
  const chosen = name?.trim() ?? shipped.name;
  if (!chosen || chosen.length > LONGEST_NAME) throw new UsageError(`--name must have 1 to ${LONGEST_NAME} characters`);
  return {
    ...shipped,
    name: chosen,
    url: new URL(webhookUrl).origin,
    hook_attributes: { url: webhookUrl },
    default_events: eventsOn(apiUrl),
  };
}

function shippedManifest(): Manifest {
  return parse(readFileSync(new URL('../../../app.yml', import.meta.url), 'utf8')) as Manifest;
}
