import { expect, test } from 'vitest';
import { html, link } from '../../../src/util/text/html.js';

test('values are escaped once, however deeply they are nested', () => {
  const items = ['<b>', `"&'`].map((text) => html`<li>${text}</li>`);
  expect(String(html`<ul>${items}</ul>`)).toBe('<ul><li>&#60;b&#62;</li><li>&#34;&#38;&#39;</li></ul>');
});

test('false, null and undefined give nothing, and zero is shown', () => {
  expect(String(html`${false}${null}${undefined}${0}`)).toBe('0');
});

test('only web addresses become links', () => {
  expect(String(link('https://example.com/1', 'one'))).toContain('href="https://example.com/1"');
  expect(String(link('javascript:void(0)', 'one'))).toBe('one');
});
