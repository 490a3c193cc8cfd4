import { basename } from 'node:path';
import { z } from 'zod';
import { parseJson } from '../../platform/data-files/data-file.js';
import { sha256 } from '../../util/digest.js';
import { UnreadableFile } from '../../util/files.js';
import { slugOf } from '../../util/text/words.js';
import type { Signal } from './types.js';

const LONGEST_SLUG = 60;
const LONGEST_TYPE = 20;

export type Fields = Record<string, unknown>;

export interface StoredSignal {
  signal: Signal;
  /** Everything in the file, unknown keys included. */
  fields: Fields;
  /** Tells it from any other signal that is ever written under the same name. */
  identity: string;
  /** The time inside it, if it has one. */
  written: string | null;
  modifiedMs: number;
}

function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Throws `UnreadableFile`. */
export function parseFields(file: string, text: string): Fields {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    // The slower parser, which can say what is wrong and where.
    const [fault] = parseJson(file, text, z.unknown()).problems;
    const cause = fault ? `${fault.message}${fault.line ? ` (line ${fault.line})` : ''}` : 'not valid JSON';
    throw new UnreadableFile(file, `${cause}; or it is only half written`);
  }
  if (!isFields(value)) throw new UnreadableFile(file, 'it must hold one JSON object');
  return value;
}

export function renderFields(fields: Fields): string {
  return `${JSON.stringify(fields, null, 2)}\n`;
}

export function textOf(value: unknown): string | null {
  return (typeof value === 'string' && value !== '') || typeof value === 'number' ? String(value) : null;
}

/** The first of the values that is a time, as text or in milliseconds. */
export function firstTime(...values: unknown[]): string | null {
  for (const value of values) {
    if (typeof value !== 'string' && typeof value !== 'number') continue;
    const time = new Date(typeof value === 'string' && /^\d{13}$/.test(value) ? Number(value) : value);
    if (!Number.isNaN(time.getTime())) return time.toISOString();
  }
  return null;
}

function timeInName(name: string): string | undefined {
  const iso = /^(\d{4}-\d\d-\d\dT\d\d)-(\d\d)-(\d\d)-(\d{3})Z/.exec(name);
  return iso ? `${iso[1]}:${iso[2]}:${iso[3]}.${iso[4]}Z` : /^\d{13}/.exec(name)?.[0];
}

function digest(...parts: unknown[]): string {
  return sha256(JSON.stringify(parts), 16);
}

/** Throws `UnreadableFile`. `modifiedMs` dates a signal that has no time inside it or in its name. */
export function parseSignal(file: string, text: string, modifiedMs: number): StoredSignal {
  const fields = parseFields(file, text);
  const { type, subject, metadata } = fields;
  if (typeof type !== 'string' || typeof subject !== 'string') {
    throw new UnreadableFile(file, 'it is not a signal, which needs "type" and "subject" as text');
  }
  const name = basename(file);
  const written = firstTime(fields['timestamp'], fields['ts'], isFields(metadata) ? metadata['timestamp'] : null);
  const from = textOf(fields['from']);
  const content = fields['body'] ?? '';
  const body = typeof content === 'string' ? content : JSON.stringify(content);
  const [id, to, replyTo] = [textOf(fields['id']), textOf(fields['to']), textOf(fields['reply_to'])];
  // This and the id are made only of what an acknowledgement, a clone and a move to another folder all leave alone.
  const identity = digest(id, written, from, to, type, subject, body, replyTo);
  const signal = {
    id: id ?? `sig-${digest(name, written, from, type, subject, body)}`,
    timestamp: written ?? firstTime(timeInName(name)) ?? new Date(modifiedMs).toISOString(),
    from,
    to,
    type,
    subject,
    body,
    replyTo,
    // An agent may make a new signal by editing the old one, marks and all.
    acknowledged: fields['acknowledged'] === true && (fields['acknowledged_signal'] ?? identity) === identity,
    file,
  };
  return { signal, fields, identity, written, modifiedMs };
}

/** Equal for the copies of one signal. The id is not enough, since agents make up ids such as `sig-1`. */
export function fingerprintOf({ id, type, subject, body }: Signal, sender: string | null): string {
  return digest(id, sender, type, subject, body);
}

/** The file's name without `.json`. */
export function stemOf({ timestamp, type, subject }: Pick<Signal, 'timestamp' | 'type' | 'subject'>): string {
  const slug = (text: string, most: number): string => slugOf(slugOf(text).slice(0, most)) || 'signal';
  return `${Date.parse(timestamp)}-${slug(type, LONGEST_TYPE)}-${slug(subject, LONGEST_SLUG)}`;
}
