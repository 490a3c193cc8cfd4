import { yamlDocument } from './yaml.js';

/** A Markdown file's front matter, which may be missing or broken, and the text below it. */
export function frontMatterOf(text: string): { field: (key: string) => string | undefined; body: string } {
  const [whole = '', matter = ''] = /^---[ \t]*\r?\n(.*?)\r?\n---/s.exec(text) ?? [];
  const document = yamlDocument(matter);
  function field(key: string): string | undefined {
    const line = matter.split('\n').find((each) => each.toLowerCase().startsWith(`${key}:`));
    const written = line?.slice(key.length + 1).trim() ?? '';
    // Agents write `focus_area: Issue #12: retries`, of which YAML would keep one word or none.
    const value = /^[^"'|>]/.test(written) && /: | #|^#/.test(written) ? written : document.get(key);
    return (typeof value === 'string' && value.replace(/\s+/g, ' ').trim()) || undefined;
  }
  return { field, body: text.slice(whole.length) };
}
