import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { CHECKS } from '../core/envelope/verify';
import { en } from './en';
import { ko } from './ko';

/** Only the command line and agents can meet these. */
const NEVER_IN_THE_WINDOW =
  /^(ambiguous-id|bad-glob|cancelled|not-allowed|not-the-lead|rejected|review-open|timed-out|service-.*)$/;

function codesIn(folder: string): string[] {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.ts') && !file.includes('test'))
    .flatMap((file) => [
      ...readFileSync(`${folder}/${file}`, 'utf8').matchAll(/(?:(?:misuse|refused|notYet)\(|code:)\s*'([a-z-]+)'/g),
    ])
    .map(([, code = '']) => code);
}

test('every problem that the window can meet has Korean words', () => {
  const codes = new Set([...codesIn('src/core'), ...codesIn('src/main')]);
  expect(codes).toContain('disk-full');
  expect(
    [...codes].filter((code) => !(code in ko.problem || code in ko.reason || NEVER_IN_THE_WINDOW.test(code))),
  ).toEqual([]);
});

test('every check has words', () => {
  expect(Object.keys(en.check)).toEqual(CHECKS);
});
