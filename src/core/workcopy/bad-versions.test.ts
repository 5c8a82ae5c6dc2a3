import { hash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { hashList, versionId } from '../envelope/file-list';
import type { Manifest } from '../envelope/manifest';
import { parseManifest } from '../envelope/parse';
import type { Project } from '../envelope/project';
import { refusalOf } from '../envelope/refusal';
import { checkProject, listAfter } from '../envelope/version';
import { dispatch } from '../outbox/send';
import { choosePeer } from '../peers/choose';
import { Parcel } from '../selection/gather';
import { requireManifest } from '../store/record';
import type { Side } from '../testing/sides';
import { threeSides } from './testing/engine-player';
import { sharedProject, workingCopy } from './testing/project';

const digest = (text: string) => hash('sha256', text);
const files = [{ path: 'p/a', size: 1, sha256: digest('a') }];

/** A project whose hashes are right for its contents. */
function projectOf(fields: Partial<Project>, contents: Pick<Manifest, 'files'> = { files }): Project {
  const draft = { name: 'p', version: '', list: '', parents: [], ancestors: [], isProject: true, ...fields };
  const list = fields.list ?? hashList(listAfter(contents, draft));
  return { ...draft, list, version: fields.version ?? versionId({ list, parents: draft.parents }) };
}

const linked = (links: Record<string, string>) =>
  projectOf({ links: Object.entries(links).map(([file, target]) => ({ path: file, target })) });
const stray = { list: digest('list'), parents: [digest('itself')] };

test.for<[string, Project, string]>([
  ['an ID that is not its hash', projectOf({ version: digest('other') }), 'not the hash'],
  ['a list that is not its files', projectOf({ list: digest('other') }), 'not those'],
  ['a cycle', projectOf({ parents: [digest('itself')], ancestors: [stray] }), 'cycle'],
  ['a file outside its folder', projectOf({ name: 'q' }), 'outside'],
  ['an absolute link', linked({ x: '/etc' }), 'leads out'],
  ['a link that climbs out and back in', linked({ x: '../p/a' }), 'leads out'],
  ['a link that escapes through another', linked({ here: '.', x: 'here/..' }), 'leads out'],
  ['a link that escapes where case is ignored', linked({ HERE: '.', x: 'here/..' }), 'leads out'],
  ['a link that escapes on Windows', linked({ x: '..\\a' }), 'leads out'],
  ['links in a circle', linked({ x: 'y', y: 'x' }), 'circle'],
  ['a link under a file', linked({ 'a/x': '.' }), 'clashes'],
  ['a link in Git’s folder', linked({ '.git/hooks': '..' }), 'Git'],
])('%s is refused with its cause', ([, project, cause]) => {
  expect(refusalOf(() => checkProject({ files }, project))?.detail).toContain(cause);
});

test('a sound version passes, and a huge list of parents is refused before it is looked at', () => {
  expect(refusalOf(() => checkProject({ files }, linked({ 'd/x': '../a', dangling: 'later' })))).toBeUndefined();
  const party = { name: 'codex', node: 'desk' };
  const project = projectOf({ parents: Array.from({ length: 10_000 }, (_, at) => digest(String(at))) });
  const manifest = { protocol: 'waybill', schemaVersion: 1, transferId: crypto.randomUUID(), files, project };
  const bytes = Buffer.from(JSON.stringify({ ...manifest, createdAt: new Date(), sender: party, recipient: party }));
  expect(refusalOf(() => parseManifest(bytes))?.detail).toContain('at most 32 parents');
});

/** Sends a transfer with no files that states this version, as a faulty program might. */
async function sendStating(from: Side, to: Side, project: Project, base?: string): Promise<string> {
  const contents = { files: [], folders: [], omitted: [], describe: () => ({ files: [], project, base }) };
  const peer = choosePeer(from.engine.settings.read(), to.name);
  const { transferId } = await dispatch(from.engine, { peer, parcel: Parcel.parse({}), contents }, {});
  await to.receive();
  return transferId;
}

const projectIn = (side: Side, ref: string) => {
  const { project } = requireManifest({ dir: path.join(side.home, ref) } as Parameters<typeof requireManifest>[0]);
  return project ?? expect.unreachable();
};

test('changes that don’t rebuild to their ID, or whose link escapes through an earlier one, record and write nothing', async () => {
  const { theirs, codex, hermes, first } = await sharedProject({ a: '1' });
  const { version: start } = projectIn(codex, `outbox/${first}`);
  const log = () => readFileSync(path.join(hermes.home, 'projects/history.jsonl'), 'utf8');
  const startList = new Map([['a', `f:${digest('1')}` as const]]);
  const here = { name: 'project', start, parents: [start], links: [{ path: 'here', target: '.' }] };
  const sound = projectOf({ ...here, list: hashList(listAfter({ files: [] }, projectOf(here), startList)) });
  const second = await sendStating(codex, hermes, sound, first);
  const before = log();

  const next = { name: 'project', start: sound.version, parents: [sound.version] };
  const links = [{ path: 'x', target: 'here/..' }];
  const escaping = new Map([...startList, ['here', 'l:.'], ['x', 'l:here/..']] as const);
  for (const [project, code] of [
    [projectOf({ ...next, list: digest('other') }), 'manifest-invalid'],
    [projectOf({ ...next, links, list: hashList(escaping) }), 'unsafe-path'],
  ] as const) {
    await expect(theirs.apply(await sendStating(codex, hermes, project, second))).rejects.toMatchObject({ code });
  }
  expect([theirs.files(), log()]).toEqual([{ a: '1' }, before]);
});

test('a version that was exchanged with one peer counts for nothing when another names it', async () => {
  const [a, b, c] = (await threeSides()) as [Side, Side, Side];
  const mine = workingCopy(a, b, 'project');
  mine.edit({ private: 'for hermes alone' });
  const first = await mine.send({ to: b.name });
  const { version, list } = projectIn(a, `outbox/${first}`);

  const asStart = await sendStating(
    c,
    a,
    projectOf({ name: 'project', start: version, parents: [version], list }),
    first,
  );
  const dir = path.join(a.root, 'task');
  await expect(a.call('apply', { id: asStart, dir, mirror: true })).rejects.toMatchObject({ code: 'missing-base' });
  expect(existsSync(dir)).toBe(false);

  const asParent = await sendStating(c, a, projectOf({ name: 'project', parents: [version] }, { files: [] }));
  expect(await a.call('destination', { id: asParent })).toMatchObject({ dir: null });
  await mine.apply(asParent);
  expect(mine.files()).toEqual({ private: 'for hermes alone' });
});
