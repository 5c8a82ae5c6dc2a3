import { expect, test } from 'vitest';
import { isPlainDocument } from './kinds';

test.each(['plan.md', 'a/b/Photo.JPG', 'report.pdf'])('%s is opened', (path) => {
  expect(isPlainDocument({ path })).toBe(true);
});

test.each([
  'a.exe',
  'a.pdf.lnk',
  'a.html',
  'a.svg',
  'a.docm',
  'a.desktop',
  'a.command',
  'Makefile',
  'a.txt/run',
  'a.txt ',
])('"%s" could run code, and is only revealed', (path) => {
  expect(isPlainDocument({ path })).toBe(false);
});

test('a file marked executable is only revealed, whatever its name', () => {
  expect(isPlainDocument({ path: 'notes.txt', executable: true })).toBe(false);
});
