import { execFileSync } from 'node:child_process';
import {
  appendFileSync,
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { available } from '../../../e2e/support/needs';
import { problemOf } from '../system/errors';
import { entriesUnder } from '../system/files';
import { pairedSides, type Side } from '../testing/sides';

async function receiveProject() {
  const { codex, hermes } = await pairedSides();
  for (const file of ['main.c', 'vendor/lib.c', '.git/objects/ab']) codex.write(`proj/${file}`, file);
  mkdirSync(path.join(codex.root, 'proj/empty'));
  const { transferId: id } = await codex.call('send', { paths: [path.join(codex.root, 'proj')], include: ['.git'] });
  await hermes.receive();
  const { dir } = await hermes.call('read', { id });
  return { hermes, id, dir, at: (name: string) => path.join(dir, name) };
}

/** Root may write anywhere, and would never meet a read-only folder. */
async function asOrdinaryUser<T>({ root }: Side, work: () => Promise<T>): Promise<T> {
  if (process.getuid?.() !== 0) return work();
  execFileSync('chown', ['-R', '65534', root]);
  process.seteuid?.(65534);
  return work().finally(() => process.seteuid?.(0));
}

function describeEntry(file: string) {
  const stats = lstatSync(file);
  return [stats.mode, stats.isFile() ? readFileSync(file, 'utf8') : stats.isSymbolicLink() && readlinkSync(file)];
}

type At = (name: string) => string;
const MINE = 'payload/proj/mine';

/** Each leaves something of the user's, at the path that it is listed under. */
const WORK: [what: string, name: string, make: (file: string, at: At) => void][] = [
  ['an edit', 'payload/proj/main.c', (file) => writeFileSync(file, 'edited')],
  ['a file beside the payload', 'report.md', (file) => writeFileSync(file, 'mine')],
  ['a renamed payload', 'mine', (file, at) => renameSync(at('payload'), file)],
  ['an empty folder', MINE, (file) => mkdirSync(file, 0o750)],
  ['a dangling link', MINE, (file) => symlinkSync('nowhere', file)],
  ['a loop', MINE, (file) => symlinkSync('..', file)],
  ['a pipe', MINE, (file) => execFileSync('mkfifo', [file])],
  [
    'a link to the same files elsewhere',
    'payload/proj/vendor',
    (file, at) => {
      renameSync(file, at('../../vendor'));
      symlinkSync(at('../../vendor'), file);
    },
  ],
];

describe.skipIf(!available('posix'))("a transfer's folder", () => {
  it.each(WORK)('with %s survives prune, delete, quarantine and release', async (_, name, make) => {
    const { hermes, id, at } = await receiveProject();
    make(at(name), at);
    const before = describeEntry(at(name));
    expect((await hermes.call('prune', { olderThanSeconds: 0 })).kept).toEqual([{ transferId: id, why: 'edited' }]);
    await expect(hermes.call('delete', { id })).rejects.toMatchObject({ code: 'has-edits' });
    await hermes.call('quarantine', { id });
    await expect(hermes.call('delete', { id })).rejects.toMatchObject({ code: 'has-edits' });
    await hermes.call('release', { id });
    const kept = at(name.replace('payload', 'edited'));
    expect(describeEntry(kept)).toEqual(before);
    if (name.endsWith('vendor')) expect(readdirSync(kept)).toEqual(['lib.c']);
    expect(await hermes.call('verify', { id })).toMatchObject({ ok: true });
  });

  it("with a report.json of the user's keeps it, although quarantine writes one too", async () => {
    const { hermes, id, at } = await receiveProject();
    writeFileSync(at('report.json'), '{"mine":true}');
    expect((await hermes.call('prune', { olderThanSeconds: 0 })).kept).toEqual([{ transferId: id, why: 'edited' }]);
    await hermes.call('quarantine', { id });
    await hermes.call('release', { id });
    expect(readFileSync(at('report (1).json'), 'utf8')).toBe('{"mine":true}');
  });

  it('keeps a repository whole in quarantine, and no other file that came', async () => {
    const { hermes, id, at } = await receiveProject();
    writeFileSync(at('payload/proj/.git/objects/cd'), 'my commit');
    const { editedDir = '' } = await hermes.call('quarantine', { id });
    const files = [...entriesUnder(editedDir)].filter(({ isFile }) => isFile);
    expect(files.map(({ file }) => path.relative(editedDir, file)).sort()).toEqual([
      'proj/.git/objects/ab',
      'proj/.git/objects/cd',
    ]);
  });

  it("keeps Waybill's journals through quarantine and release, and they don't count as the user's work", async () => {
    const { hermes, id, at } = await receiveProject();
    for (const journal of ['codex.json', 'telegram.json']) writeFileSync(at(journal), journal);
    await hermes.call('quarantine', { id });
    await hermes.call('release', { id });
    for (const journal of ['codex.json', 'telegram.json']) expect(readFileSync(at(journal), 'utf8')).toBe(journal);
    rmSync(at('payload/proj/main.c'));
    expect((await hermes.call('prune', { olderThanSeconds: 0 })).pruned).toEqual([id]);
  });

  it.each(['delete', 'quarantine'] as const)('with a read-only folder is gone after %s', async (operation) => {
    const { hermes, id, dir, at } = await receiveProject();
    chmodSync(at('payload/proj/vendor'), 0o555);
    await asOrdinaryUser(hermes, () => hermes.call(operation, { id }));
    expect(existsSync(dir)).toBe(false);
    expect([...entriesUnder(hermes.home)].filter(({ file }) => file.endsWith('lib.c'))).toEqual([]);
  });

  it('that cannot be moved stays whole, and prune goes on to the next', async () => {
    const { hermes, id, dir } = await receiveProject();
    chmodSync(dir, 0o555);
    const { pruned, failed } = await asOrdinaryUser(hermes, () => hermes.call('prune', { olderThanSeconds: 0 }));
    chmodSync(dir, 0o755);
    expect([pruned, failed]).toMatchObject([[], [{ problem: { code: 'no-access' } }]]);
    expect(await hermes.call('verify', { id })).toMatchObject({ ok: true });
    expect(readdirSync(path.join(hermes.home, 'deleted'))).toEqual([]);
  });
});

it('no sequence of edits and commands loses a byte that the user wrote', async () => {
  const places = ['notes.md', 'payload/proj/main.c', 'payload/proj/new/mine.c', 'edited/proj/main.c', 'work/a.md'];
  const commands = ['quarantine', 'release', 'delete', 'undo', 'prune', 'receive'] as const;
  const step = fc.oneof(fc.constantFrom(...commands), fc.record({ write: fc.constantFrom(...places) }));
  const sequence = fc.asyncProperty(fc.array(step, { minLength: 6, maxLength: 12 }), async (steps) => {
    const { hermes, id } = await receiveProject();
    const written: string[] = [];
    const run = {
      quarantine: () => hermes.call('quarantine', { id }),
      release: () => hermes.call('release', { id }),
      delete: () => hermes.call('delete', { id }),
      undo: () =>
        hermes
          .call('deleteMany', { ids: [id], undoable: true, force: true })
          .then(() => hermes.call('undelete', { refs: [id] })),
      prune: () => hermes.call('prune', { olderThanSeconds: 0, includeUnread: true }),
      receive: () => hermes.receive(),
    };
    for (const next of steps) {
      const [transfer] = (await hermes.call('list', {})).transfers;
      if (!transfer) break;
      if (typeof next === 'string') {
        const refusal = await run[next]().then(() => undefined, problemOf);
        expect([undefined, 'wrong-state', 'has-edits']).toContain(refusal?.code);
        continue;
      }
      const file = path.join(transfer.dir, next.write);
      const line = `<my line ${written.length}>`;
      mkdirSync(path.dirname(file), { recursive: true });
      appendFileSync(file, line);
      written.push(line);
    }
    const files = [...entriesUnder(hermes.home)].filter(({ file, isFile }) => isFile && !file.includes('.work'));
    const everything = files.map(({ file }) => readFileSync(file, 'utf8')).join('');
    expect(written.filter((line) => !everything.includes(line))).toEqual([]);
  });
  await fc.assert(sequence, { seed: 14, numRuns: 15 });
});
