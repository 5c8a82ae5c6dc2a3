import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { linesOf, mergeLines, regionsOf, settleLines } from './merge-lines';
import { randomFrom } from './testing/model';

const RUNS = Number(process.env.RUNS ?? 200);

type Choose = Parameters<typeof settleLines>[1];

function merged(sides: [ancestor: string, ours: string, theirs: string], choose?: Choose, encoding?: BufferEncoding) {
  const [ancestor, ours, theirs] = sides.map((text) => Buffer.from(text, encoding)) as [Buffer, Buffer, Buffer];
  const lines = mergeLines(ancestor, ours, theirs);
  if (!lines || (!choose && regionsOf(lines).length > 0)) return undefined;
  return settleLines(lines, choose ?? (() => 'mine')).toString(encoding);
}

test('a merge has Git’s very bytes wherever both merge cleanly', { timeout: RUNS * 200 }, () => {
  const dir = mkdtempSync(path.join(tmpdir(), 'waybill-merge-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const sources = readdirSync(import.meta.dirname).filter((name) => name.endsWith('.ts'));
  const counts = { both: 0, gitAlone: 0, differ: [] as string[][] };
  for (let seed = 0; seed < RUNS; seed++) {
    const { below, pick } = randomFrom(seed);
    // Real code, with its blank lines and closing braces; and text of so few lines that every match is in doubt.
    const pool =
      seed % 2
        ? linesOf(readFileSync(path.join(import.meta.dirname, pick(sources)), 'utf8'))
        : linesOf('a\nb\nc\n}\n\n');
    const from = below(pool.length);
    const original = seed % 2 ? pool.slice(from, from + 40) : Array.from({ length: 25 }, () => pick(pool));
    function edited(side: string): string {
      const lines = [...original];
      for (let edits = 1 + below(3); edits > 0; edits--) {
        const added = Array.from({ length: below(3) }, () => (below(2) ? pick(pool) : `${side} ${below(100)}\n`));
        lines.splice(below(lines.length + 1), below(3), ...added);
      }
      return below(10) ? lines.join('') : lines.join('').replace(/\n$/, '');
    }
    const sides = [original.join(''), edited('ours'), edited('theirs')] as const;
    for (const [at, name] of ['ancestor', 'ours', 'theirs'].entries())
      writeFileSync(path.join(dir, name), sides[at] ?? '');
    const git = spawnSync('git', ['merge-file', '-p', 'ours', 'ancestor', 'theirs'], { cwd: dir, encoding: 'utf8' });
    const ours = merged([...sides]);
    if (git.status !== 0) continue;
    counts[ours === undefined ? 'gitAlone' : 'both']++;
    if (ours !== undefined && ours !== git.stdout) counts.differ.push([...sides, ours, git.stdout]);
  }
  expect(counts.differ).toEqual([]);
  expect(counts.both).toBeGreaterThan(counts.gitAlone * 8);
});

test('a merged file keeps our line endings, line by line where they are mixed', () => {
  expect(merged(['a\nb\nc\n', 'A\r\nb\r\nc\r\n', 'a\nb\nC\nd\n'])).toBe('A\r\nb\r\nC\r\nd\r\n');
  expect(merged(['a\nb\nc\n', 'A\nb\nc\n', 'a\r\nb\r\nC\r\n'])).toBe('A\nb\nC\n');
  expect(merged(['a\n\nb\n\nc\n', 'A\n\r\nb\n\nc\n', 'a\n\nb\n\nC\n'])).toBe('A\n\r\nb\n\nC\n');
});

test('UTF-16 and single-byte encodings merge without being converted', () => {
  expect(
    merged(['\ufeff가\r\n-\r\n나\r\n', '\ufeff각\r\n-\r\n나\r\n', '\ufeff가\r\n-\r\n낙\r\n'], undefined, 'utf16le'),
  ).toBe('\ufeff각\r\n-\r\n낙\r\n');
  expect(merged(['não\n-\nb\n', 'nãõ\n-\nb\n', 'não\n-\né\n'], undefined, 'latin1')).toBe('nãõ\n-\né\n');
});

test('a choice settles only its region, and markers are Git’s', () => {
  const sides: [string, string, string] = ['1\n-\n2\n-\n3', 'mine\n-\n2\n-\nmine', 'theirs\n-\ntwo\n-\ntheirs'];
  expect(merged(sides, (region) => (region ? 'both' : 'mine'))).toBe('mine\n-\ntwo\n-\nmine\ntheirs');
  const marked = '<<<<<<< mine\nmine\n=======\ntheirs\n>>>>>>> theirs\n';
  expect(merged(sides, () => 'markers')).toBe(`${marked}-\ntwo\n-\n${marked}`);
});

test('a long file with many equal lines merges, and one that would take too long is a conflict', () => {
  const lockfile = Array.from({ length: 20_000 }, (_, at) => `"package-${at}": {\n  "dev": true\n},\n`).join('');
  expect(merged([lockfile, `first\n${lockfile}`, `${lockfile}last\n`]) === `first\n${lockfile}last\n`).toBe(true);
  const repeats = 'a\nb\n'.repeat(50_000);
  expect(
    mergeLines(
      ...([repeats, `first\n${repeats}`, `${repeats}last\n`].map((text) => Buffer.from(text)) as [
        Buffer,
        Buffer,
        Buffer,
      ]),
    ),
  ).toBeUndefined();
});

test('a binary file is not merged', () => {
  expect(merged(['a\n\0\nb\n', 'A\n\0\nb\n', 'a\n\0\nB\n'], () => 'mine')).toBeUndefined();
});

test('a byte-order mark that one side’s editor added is kept, and is no edit of the first line', () => {
  expect(merged(['a\n-\nb\n', '\ufeffa\n-\nB\n', 'A\n-\nb\n'])).toBe('\ufeffA\n-\nB\n');
  expect(merged(['a\n-\nb\n', 'A\n-\nb\n', '\ufeffa\n-\nB\n'])).toBe('\ufeffA\n-\nB\n');
});
