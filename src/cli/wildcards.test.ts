import path from 'node:path';
import { expect, test } from 'vitest';
import { put, scratch } from '../core/transport/testing/scratch';
import { expandWildcards } from './wildcards';

const FILES = ['.env', 'B.MD', 'LICENSE', 'a.md', 'amd', '[1] (초안).txt', 'docs/c.md', 'docs2/c.md', 'docs3/d.md'];

test.each([
  ['*.md', ['B.MD', 'a.md']],
  ['?.md', ['B.MD', 'a.md']],
  ['[1] (초?).*', ['[1] (초안).txt']],
  ['docs*/c.md', ['docs/c.md', 'docs2/c.md']],
  ['*.*', ['B.MD', 'LICENSE', '[1] (초안).txt', 'a.md', 'amd', 'docs', 'docs2', 'docs3']],
  ['.e*', ['.env']],
  ['*.pdf', ['*.pdf']],
])('on Windows, %s is expanded', (pattern, names) => {
  const root = scratch();
  for (const file of FILES) put(path.join(root, file), '');
  const typed = [path.join(root, pattern)];
  expect(expandWildcards(typed, 'win32')).toEqual(names.map((name) => path.join(root, name)));
  expect(expandWildcards(typed, 'linux')).toEqual(typed);
});
