import { z } from 'zod';
import { SKILL_FILE } from '../../features/subscriptions/skill-files.js';
import { parseYaml } from '../../platform/data-files/data-file.js';
import type { Environment } from '../../util/environment.js';
import { decodeText } from '../../util/files.js';
import type { Problem } from '../../util/problem.js';
import { secretSpans, secretsOf } from '../../util/text/redact.js';
import { listOf } from '../../util/text/words.js';

const FRONT_MATTER = /^(---[ \t]*\r?\n(?:.*?\n)??)---[ \t]*(?:\r?\n|$)/s;
const NAME = /^[\p{Ll}\p{Lo}\p{N}]+(?:-[\p{Ll}\p{Lo}\p{N}]+)*$/u;

/** The fields of https://agentskills.io/specification. */
const fields = z.looseObject({
  name: z.string().max(64).regex(NAME, 'use lower-case letters and digits, with single hyphens between them'),
  description: z.string().trim().min(1, 'say what the skill does and when to use it').max(1024),
  license: z.string().optional(),
  compatibility: z.string().min(1).max(500).optional(),
  metadata: z.record(z.string(), z.unknown()).optional(),
  'allowed-tools': z.union([z.string(), z.array(z.string())]).optional(),
});

/** A long value with letters and digits, given to a name such as `api_key`. */
const ASSIGNED =
  /(?:(?:api|access|account|private|secret|signing|encryption)[_-]?key|secret|token|passw(?:or)?d)["']?[ \t]{0,8}[:=][ \t]{0,8}["']?((?=[\w+/~-]{0,99}\d)(?=[\w+/~-]{0,99}[a-z])[\w+/~-]{16,})/dgi;
/** People's passwords are shorter, and have signs. With a bracket or a dot, the value is code. */
const PASSWORD =
  /passw(?:or)?d["']?[ \t]{0,8}[:=][ \t]{0,8}["']?((?=[^\s"']{0,99}\d)[\w!#$%&*+@^~?-]{12,99})(?![^\s"'`;,])/dgi;
/** Skills teach how to sign in, so they are full of stand-ins. */
const STAND_IN = /^[$<{%[`\\]|example|your|x{4}|\*{3}|\.{3}|…|^(?:pass(?:word)?|secret|token)\W*$/i;
const VARIABLE = /^[A-Z]+(?:_[A-Z]+)+\W*$/;
/** Gitleaks' mark, so that one comment serves both. */
const ALLOWED = 'gitleaks:allow';
/** A shorter value of a variable, such as `postgres`, is also a word. */
const SHORTEST_VALUE = 12;

/** Names the lines that hold a secret, and never the secret. */
export function secretsIn(file: string, content: Buffer, env: Environment): Problem[] {
  // Without its NULs, UTF-16 reads as the rest does.
  const text = content.toString().replaceAll('\0', '');
  const values = secretsOf(env).filter((value) => value.length >= SHORTEST_VALUE);
  const assigned = [...text.matchAll(ASSIGNED), ...text.matchAll(PASSWORD)].flatMap(({ indices }) =>
    indices?.[1] ? [indices[1]] : [],
  );
  const lines = [...secretSpans(text, values), ...assigned]
    .filter(([start, end]) => {
      const found = text.slice(start, end);
      if (values.includes(found)) return true;
      return found.startsWith('-----') ? /[\w+/]{40}/.test(found) : !STAND_IN.test(found) && !VARIABLE.test(found);
    })
    .map(([start]) => text.slice(0, start).split('\n').length);
  const message = `this looks like a secret: put a stand-in such as $TOKEN there or, if it is none, ${ALLOWED} on its line`;
  const written = text.split('\n');
  return [...new Set(lines)]
    .filter((line) => !written[line - 1]?.includes(ALLOWED))
    .map((line) => ({ severity: 'error', file, line, message }));
}

/** Holds the `SKILL.md` of a folder to the Agent Skills format. */
export async function checkFormat(
  folder: string,
  content: Buffer | undefined,
): Promise<{ description: string; problems: Problem[] }> {
  const file = `${folder}/${SKILL_FILE}`;
  const refuse = (message: string, line?: number) => ({
    description: '',
    problems: [{ severity: 'error', file, line, message } satisfies Problem],
  });
  if (!content) return refuse('a skill needs this file, with exactly this name');
  const [, matter] = FRONT_MATTER.exec(decodeText(file, content)) ?? [];
  if (!matter) return refuse('start the file with `name:` and `description:` between two lines of ---', 1);
  const { value, problems, lineOf } = await parseYaml(file, matter, fields);
  if (!value) return { description: '', problems };
  if (!folder.normalize().endsWith(`/${value.name.normalize()}`))
    return refuse(`name: "${value.name}" must be the name of the skill's folder`, lineOf(['name']));
  // Squad and Claude Code both write fields of their own.
  const extra = Object.keys(value).filter((key) => !Object.hasOwn(fields.shape, key));
  const message = `the format has no ${listOf(extra, 10, 'or')}, which strict readers refuse: move such fields under metadata`;
  return { description: value.description, problems: extra.length > 0 ? [{ severity: 'warning', file, message }] : [] };
}
