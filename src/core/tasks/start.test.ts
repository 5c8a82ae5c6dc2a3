import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { versionId } from '../envelope/file-list';
import { dispatch } from '../outbox/send';
import { choosePeer } from '../peers/choose';
import { Parcel } from '../selection/gather';
import { findRecord } from '../store/find';
import { requireManifest } from '../store/record';
import { deskAndWorker, textsIn } from './testing/worker';

const FILES = { 'a.txt': 'one\n' };
const setAsideIn = ({ note }: { note?: string | null }) => /set aside, in (.*)/.exec(note ?? '')?.[1] ?? '';

describe.skipIf(process.platform === 'win32')('what a task starts from', () => {
  it('is named as the base of its reply, though another task has carried the same version', async () => {
    const { give, serve, replyTo } = await deskAndWorker({ 'a.txt': 'a' });
    const ids = [await give('echo b > b.txt'), await give('echo c > c.txt')];
    await serve();
    for (const id of ids) expect((await replyTo(id)).base).toBe(id);
  });

  it('is the file that was sent, even where an earlier task left an ignored one of that name', async () => {
    const { edit, round } = await deskAndWorker(FILES);
    await round('echo lock.txt > .gitignore; echo stale > lock.txt');
    edit('lock.txt', 'sent\n');
    const { reply } = await round('cat lock.txt; echo more >> lock.txt');
    expect(reply).toMatchObject({ note: expect.stringMatching(/^sent\n/) as string, omitted: [] });
    expect(reply.files).toMatchObject([{ path: 'client/lock.txt' }]);
    expect(textsIn(setAsideIn(reply))).toMatchObject({ 'lock.txt': 'stale\n' });
  });

  it('may be an empty folder, for more than one round', async () => {
    const { desk, round, stateOf } = await deskAndWorker(FILES);
    const dir = path.join(desk.root, 'app');
    mkdirSync(dir);
    const first = await round('echo Which language', { paths: [dir] });
    expect([first.reply.note, await stateOf(first.id)]).toEqual(['Which language', 'done']);
    await round('echo go > main.go', { after: first.id });
    const { reply } = await round('echo more >> main.go', { after: first.id });
    await desk.call('apply', { id: reply.transferId });
    expect(textsIn(dir)).toEqual({ 'main.go': 'go\nmore\n' });
  });

  it('may be a loose file that comes again, which displaces only edits that no reply has carried', async () => {
    const { edit, round, folderOf } = await deskAndWorker(FILES);
    const paths = [edit('a.txt', 'one\n')];
    const { id } = await round('echo two >> a.txt', { paths });
    edit('a.txt', 'one\ntwo\nthree\n');
    expect((await round('echo "[$OVERRIDDEN]"; echo four >> a.txt', { after: id, paths })).reply.note).toBe('[]');
    writeFileSync(path.join(await folderOf(id), 'a.txt'), 'The owner’s edit');
    edit('a.txt', 'five');
    const { reply } = await round('true', { after: id, paths });
    expect(readFileSync(path.join(setAsideIn(reply), 'a.txt'), 'utf8')).toBe('The owner’s edit');
  });

  it('may be a version that is refused, which fails that task and no other', async () => {
    const { desk, server, round, stateOf } = await deskAndWorker(FILES);
    const { id: base } = await round('true');
    const sound = requireManifest(findRecord(desk.engine.store(), base)).project ?? expect.unreachable();
    const faulty = { list: 'a'.repeat(64), parents: [sound.version] };
    const project = { ...sound, ...faulty, version: versionId(faulty), start: sound.version };
    const contents = { files: [], folders: [], omitted: [], describe: () => ({ files: [], project, base }) };
    const peer = choosePeer(desk.engine.settings.read(), server.name);
    const { transferId } = await dispatch(desk.engine, { peer, parcel: Parcel.parse({ note: 'true' }), contents }, {});
    expect((await round('echo Next')).reply.note).toBe('Next');
    expect(await stateOf(transferId)).toBe('failed');
  });
});
