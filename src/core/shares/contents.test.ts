import { mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import type { Peer } from '../settings/schema';
import { hasCode } from '../system/errors';
import { type Side, startEngine } from '../testing/sides';
import { listShared, sharedContents } from './contents';
import { Denial } from './denials';

const { signal } = new AbortController();

/** Every name and every byte that must never be given away has this in it, but for the secrets' own names. */
const FORBIDDEN = 'forbidden';
const SECRETS = ['.env', 'id_ed25519', '.ssh', '.git', 'ignored'];
const NAMES = ['a', 'b', 'A', '한글', '한글'.normalize('NFD'), 'x y'];
const UP_AND_OUT = ['..', '.', 'share', 'share-outside', `${FORBIDDEN}.txt`];

const pathOf = (names: string[], maxLength: number) =>
  fc.array(fc.constantFrom(...names), { minLength: 1, maxLength }).map((parts) => parts.join('/'));
const ANY = [...NAMES, ...NAMES, ...SECRETS, ...UP_AND_OUT];
const inside = pathOf([...NAMES, ...NAMES, ...SECRETS], 3);

const Case = fc.record({
  files: fc.array(inside, { minLength: 3, maxLength: 12 }),
  links: fc.array(
    fc.record({
      at: pathOf(NAMES, 2),
      // To a random path, or to one of the files, or out of the share; each relative or absolute.
      to: fc.oneof(
        pathOf(ANY, 4),
        fc.nat(),
        fc.constantFrom('..', '../share-outside', `../share-outside/${FORBIDDEN}.txt`),
      ),
      isAbsolute: fc.boolean(),
    }),
    { maxLength: 5 },
  ),
  requests: fc.array(pathOf([...ANY, '', '.ENV', 'IGNORED', '..\\..', '\0'], 4), { maxLength: 4 }),
});

const mustStay = (file: string) => file.split('/').some((name) => SECRETS.includes(name));

/** A name that is taken is skipped, as it would be by whoever made the folder. */
function unlessTaken(make: () => void): void {
  try {
    make();
  } catch (error) {
    if (!hasCode(error, 'EEXIST', 'ENOTDIR', 'EISDIR', 'ENOENT', 'ELOOP')) throw error;
  }
}

function sharing(side: Side): Peer {
  const shares = [{ name: 'share', dir: path.join(side.root, 'case/share') }];
  return { id: 'codex', name: 'codex', via: 'taildrop', node: 'desk', aliases: [], shares };
}

const orDenied = <T>(work: Promise<T>) =>
  work.catch((error: unknown) => {
    if (error instanceof Denial && error.code === 'not-shared') return undefined;
    throw error;
  });

describe.skipIf(process.platform === 'win32')('a share', () => {
  it('never yields a byte or a name from outside it, or a secret within it', { timeout: 120_000 }, async () => {
    const side = await startEngine('hermes', 'server');
    const peer = sharing(side);
    const root = path.join(side.root, 'case/share');
    const seen = { given: 0, denied: 0, throughLinks: 0 };

    const property = fc.asyncProperty(Case, async ({ files, links, requests }) => {
      rmSync(path.dirname(root), { recursive: true, force: true });
      for (const file of [`${FORBIDDEN}.txt`, `share-outside/${FORBIDDEN}.txt`, 'share-outside/a'])
        side.write(`case/${file}`, FORBIDDEN);
      side.write('case/share/.gitignore', 'ignored\n');
      // A folder that is only named like a secret file is none, so those names go last in a path.
      const written = files.map((file) => file.replace(/(\.env|id_ed25519)\/.*/, '$1'));
      for (const file of written)
        unlessTaken(() => side.write(`case/share/${file}`, mustStay(file) ? FORBIDDEN : file));
      // A repository inside has rules of its own.
      for (const file of written.filter((one) => one.includes('/.git')))
        unlessTaken(() => side.write(`case/share/${file.split('/.git')[0] ?? ''}/.gitignore`, 'ignored\n'));
      // First, so that no link's folder is made through another link.
      for (const { at } of links) unlessTaken(() => mkdirSync(path.dirname(path.join(root, at)), { recursive: true }));
      for (const { at, to, isAbsolute } of links) {
        const link = path.join(root, at);
        const target = path.join(root, typeof to === 'number' ? (written[to % written.length] ?? '') : to);
        unlessTaken(() => symlinkSync(isAbsolute ? target : path.relative(path.dirname(link), target) || '.', link));
      }

      const belowLinks = links.flatMap(({ at }) => [at, `${at}/a`, `${at}/${FORBIDDEN}.txt`, `${at}/.env`]);
      for (const asked of ['', ...written, ...belowLinks, ...requests]) {
        const requested = asked ? `share/${asked}` : 'share';
        const got = await orDenied(sharedContents(side.engine, peer, requested, signal));
        const listed = await orDenied(listShared(side.engine, peer, { path: requested }, signal));
        expect(listed === undefined).toBe(got === undefined);
        seen[got ? 'given' : 'denied']++;
        if (!got || !listed) continue;
        if (belowLinks.includes(asked)) seen.throughLinks++;
        const { files: sent, folders, omitted } = got.contents;
        const names = [...sent.map((file) => file.path), ...folders, ...listed.entries.map(({ name }) => name)];
        expect(names.filter((name) => name.includes(FORBIDDEN) || mustStay(name))).toEqual([]);
        expect(sent.filter(({ source }) => readFileSync(source, 'utf8').includes(FORBIDDEN))).toEqual([]);
        expect(omitted).toEqual([]);
        const children = [...sent.map((file) => file.path), ...folders].flatMap((one) => one.split('/').slice(1, 2));
        expect(listed.entries.map(({ name }) => name)).toEqual(expect.arrayContaining(children));
      }
    });
    await fc.assert(property, { seed: 1, numRuns: Number(process.env.WAYBILL_RUNS ?? 25) });
    expect(Math.min(...Object.values(seen))).toBeGreaterThan(10);
  });
});
