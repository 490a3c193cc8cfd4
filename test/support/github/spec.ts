import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { Ajv } from 'ajv';
import formats from 'ajv-formats';

export interface Schema {
  $ref?: string;
  type?: string;
  format?: string;
  nullable?: boolean;
  enum?: unknown[];
  required?: string[];
  properties?: Record<string, Schema>;
  additionalProperties?: boolean | Schema;
  items?: Schema;
  allOf?: Schema[];
  anyOf?: Schema[];
  oneOf?: Schema[];
}

interface Message {
  $ref?: string;
  content?: Record<string, { schema: Schema }>;
}

interface Operation {
  requestBody?: Message;
  responses: Record<string, Message>;
}

interface Spec {
  paths: Record<string, Record<string, Operation>>;
  components: { schemas: Record<string, Schema>; responses: Record<string, Message> };
}

let loaded: Spec | undefined;

function spec() {
  const file = '@octokit/openapi/generated/api.github.com.json';
  if (loaded) return loaded;
  loaded = JSON.parse(readFileSync(createRequire(import.meta.url).resolve(file), 'utf8')) as Spec;
  // GitHub's guide to checks has this conclusion, and its description does not.
  loaded.components.schemas['check-run']?.properties?.conclusion?.enum?.push('stale');
  return loaded;
}

function nameOf(ref: string) {
  return ref.slice(ref.lastIndexOf('/') + 1);
}

export function component(name: string) {
  const schema = spec().components.schemas[name];
  if (!schema) throw new Error(`GitHub's description has no schema ${name}`);
  return schema;
}

function operation(route: string) {
  const [method = '', path = ''] = route.split(' ');
  const found = spec().paths[path]?.[method.toLowerCase()];
  if (!found) throw new Error(`GitHub's description has no ${route}`);
  return found;
}

export function requestSchema(route: string) {
  return operation(route).requestBody?.content?.['application/json']?.schema;
}

/** GitHub describes only some of each operation's errors; the others have the common shape. */
export function replySchema(route: string, status: number) {
  const listed = operation(route).responses[status];
  const message = listed?.$ref ? spec().components.responses[nameOf(listed.$ref)] : listed;
  const schema = message?.content?.['application/json']?.schema;
  if (!listed && status < 400) throw new Error(`${route} never answers ${status}`);
  return schema ?? (status >= 400 ? component('basic-error') : undefined);
}

const BLANK_STRINGS: Record<string, string> = {
  uri: 'https://github.invalid/',
  email: 'nobody@github.invalid',
  'date-time': '2020-01-01T00:00:00Z',
};

function blank(schema: Schema): unknown {
  if (schema.nullable) return null;
  if (schema.enum) return schema.enum[0];
  if (schema.type === 'string') return BLANK_STRINGS[schema.format ?? ''] ?? '';
  if (schema.type === 'integer' || schema.type === 'number') return 0;
  if (schema.type === 'boolean') return false;
  return fill(schema, schema.type === 'array' ? [] : {});
}

/** Adds the required fields that `value` lacks and drops those that GitHub does not send in this place. */
export function fill(schema: Schema, value: unknown): unknown {
  if (schema.$ref) return fill(component(nameOf(schema.$ref)), value);
  if (value === undefined) return blank(schema);
  if (value === null || typeof value !== 'object') return value;
  if (Array.isArray(value)) return value.map((item) => fill(schema.items ?? {}, item));
  if (schema.allOf) return Object.assign({}, ...schema.allOf.map((part) => fill(part, value)));
  const choice = (schema.anyOf ?? schema.oneOf)?.find((option) => option.type !== 'string');
  if (!schema.properties) return choice ? fill(choice, value) : value;
  const given = value as Record<string, unknown>;
  const filled = schema.additionalProperties ? { ...given } : {};
  for (const [key, property] of Object.entries(schema.properties)) {
    if (given[key] !== undefined || schema.required?.includes(key)) filled[key] = fill(property, given[key]);
  }
  // Some schemas require a field that they do not describe.
  for (const key of schema.required ?? []) filled[key] ??= given[key] ?? null;
  return filled;
}

const ajv = new Ajv({
  strict: false,
  meta: false,
  validateSchema: false,
  inlineRefs: false,
  logger: false,
  code: { optimize: false },
});
formats.default(ajv);
const registered = new Set<string>();

/** From OpenAPI 3.0 to JSON Schema. Registers only the components that are reached, as all of them take seconds. */
function convert(schema: Schema): object {
  if (schema.$ref) {
    const name = nameOf(schema.$ref);
    if (!registered.has(name)) {
      registered.add(name);
      ajv.addSchema(convert(component(name)), name);
    }
    return { $ref: name };
  }
  const { nullable, properties, items, allOf, anyOf, oneOf, additionalProperties: others, ...rest } = schema;
  const converted = {
    ...rest,
    properties: properties && Object.fromEntries(Object.entries(properties).map(([key, it]) => [key, convert(it)])),
    additionalProperties: typeof others === 'object' ? convert(others) : others,
    items: items && convert(items),
    allOf: allOf?.map(convert),
    // GitHub's alternatives overlap, so that "exactly one" would refuse what it accepts.
    anyOf: (anyOf ?? oneOf)?.map(convert),
  };
  return nullable ? { if: { type: 'null' }, else: converted } : converted;
}

const converted = new Map<Schema, object>();

/** What is wrong with `value`, if anything. */
export function violation(schema: Schema, value: unknown) {
  const json = converted.get(schema) ?? convert(schema);
  converted.set(schema, json);
  const validate = ajv.compile(json);
  return validate(value) ? undefined : ajv.errorsText(validate.errors, { dataVar: 'body' });
}
