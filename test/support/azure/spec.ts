import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Json } from './world.js';

/** A checkout of MicrosoftDocs/vsts-rest-api-specs, which is not on npm. Without it, nothing is compared. */
const folder = process.env.AZURE_REST_SPECS;
const FILES = [
  'git/7.1/git',
  'wit/7.1/workItemTracking',
  'policy/7.1/policy',
  'security/7.1/security',
  'ims/7.1/identities',
];
/** Microsoft's client calls it, and the specification leaves it out. */
const UNPUBLISHED = '_apis/connectionData';

const specs: Json[] = folder
  ? FILES.map((file) => JSON.parse(readFileSync(join(folder, 'specification', `${file}.json`), 'utf8').trim()))
  : [];

function faultsIn(value: any, schema: Json, spec: Json, at: string): string[] {
  const named = (it: Json): Json => (it.$ref ? spec.definitions[it.$ref.split('/').at(-1)] : it);
  const own = named(schema);
  if (value === undefined || value === null) return [];
  // The specification's own examples contradict the types that it gives these two.
  if (at.endsWith('.settings') || schema.$ref?.endsWith('/IdentityDescriptor')) return [];
  // Microsoft's client sends an enumeration as its number.
  if (own.enum) return own.enum.includes(value) || typeof value === 'number' ? [] : [`${at} cannot be ${value}`];
  if (own.type === 'array')
    return Array.isArray(value) ? value.flatMap((it) => faultsIn(it, own.items, spec, at)) : [`${at} is no list`];
  const propertiesOf = (it: Json): Json =>
    Object.assign({}, ...(it.allOf ?? []).map(named).map(propertiesOf), it.properties);
  const properties = propertiesOf(own);
  if (/JObject|PropertiesCollection|JsonPatchDocument/.test(schema.$ref ?? '')) return [];
  if (Object.keys(properties).length === 0 && !own.additionalProperties) {
    return own.type === 'object' || typeof value === own.type?.replace('integer', 'number')
      ? []
      : [`${at} is no ${own.type}`];
  }
  return Object.entries(value).flatMap(([key, it]) => {
    const inner = properties[key] ?? own.additionalProperties;
    return inner ? faultsIn(it, inner, spec, `${at}.${key}`) : [`${at} has no ${key}`];
  });
}

/** How a call and its reply differ from the published route: its parameters, its body and its result. */
export function specFaults(verb: string, template: string, query: Json, body: unknown, result: unknown): string[] {
  if (!folder || template === UNPUBLISHED) return [];
  const plain = (path: string) => path.replace(/^\/\{organization\}\/|\/?\{team\}|\?.*/g, '').toLowerCase();
  const choices = specs.flatMap((spec) =>
    Object.entries<Json>({ ...spec.paths, ...spec['x-ms-paths'] }).flatMap(([path, verbs]) => {
      const operation = plain(path) === template.toLowerCase() && verbs[verb.toLowerCase()];
      if (!operation) return [];
      const sent = operation.parameters.find((it: Json) => it.in === 'body');
      const schema = (operation.responses[200] ?? operation.responses[201])?.schema;
      const isKnown = (name: string) =>
        name === 'api-version' || operation.parameters.some((it: Json) => it.name === name);
      return [
        [
          ...Object.keys(query).flatMap((name) => (isKnown(name) ? [] : `there is no parameter ${name}`)),
          ...(sent ? faultsIn(body, sent.schema, spec, 'the body') : []),
          ...(schema ? faultsIn(result, schema, spec, 'the reply') : []),
        ],
      ];
    }),
  );
  const [fewest = ['there is no such route']] = choices.sort((a, b) => a.length - b.length);
  return fewest.map((fault) => `${verb} ${template}: ${fault}`);
}
