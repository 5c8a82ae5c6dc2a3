import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { deskAndWorker, textsIn } from './testing/worker';

const LINES = 'one\ntwo\nthree\nfour\nfive\n';
const FILES = { 'a.txt': LINES, '.gitignore': 'node_modules/\n' };
const replace = (from: string, to: string) => `sed 's/${from}/${to}/' a.txt > new && mv new a.txt`;

describe.skipIf(process.platform === 'win32')('a task', () => {
  it('starts in a clean repository of what was sent, and its one reply has the answer and the changes', async () => {
    const { desk, project, round, stateOf, folderOf } = await deskAndWorker({
      ...FILES,
      'AGENTS.md': 'Be brief',
      'old.txt': '',
    });
    const script = `git status --short; git ls-files | xargs; rm old.txt; ${replace('one', 'ONE')}; git status --short | xargs`;
    const { id, reply } = await round(script);
    expect(reply).toMatchObject({
      note: '.gitignore AGENTS.md a.txt old.txt\nM a.txt D old.txt',
      changeCount: 2,
      automatic: true,
    });
    expect([await stateOf(id), reply.unfinished, path.basename(await folderOf(id))]).toEqual([
      'done',
      undefined,
      'client',
    ]);
    await desk.call('apply', { id: reply.transferId });
    expect(textsIn(project)).toEqual({ ...FILES, 'a.txt': LINES.replace('one', 'ONE'), 'AGENTS.md': 'Be brief' });
    expect((await desk.call('list', { filter: 'received' })).total).toBe(1);
  });

  it('shares its folder, and what is ignored there, with the next task on the project, but none of its changes', async () => {
    const { round, folderOf } = await deskAndWorker(FILES);
    const first = await round('mkdir node_modules; echo cached > node_modules/x; echo made > b.txt');
    const second = await round('cat node_modules/x; ls; git status --short');
    expect(second.reply.note).toBe('cached\na.txt\nnode_modules');
    expect(await folderOf(second.id)).toBe(await folderOf(first.id));
    // The first conversation carries on from its own reply.
    expect((await round('cat b.txt', { after: first.id })).reply.note).toBe('made');
  });

  it('that follows up while the first round is still due waits for it, and gets both sides’ edits', async () => {
    const { desk, project, edit, give, serve, replyTo } = await deskAndWorker(FILES);
    const first = await give(`${replace('one', 'ONE')}; ${replace('five', 'theirs')}`);
    edit('a.txt', LINES.replace('five', 'mine'));
    const second = await give(`echo "$OVERRIDDEN"; ${replace('three', 'THREE')}`, { after: first });
    await serve();
    const reply = await replyTo(second);
    expect(reply.note).toBe('a.txt');
    expect(await desk.call('apply', { id: reply.transferId })).toMatchObject({ written: true, conflicts: [] });
    expect(textsIn(project)['a.txt']).toBe('ONE\ntwo\nTHREE\nfour\nmine\n');
  });

  it('that follows a declined reply starts without its changes', async () => {
    const { desk, project, round } = await deskAndWorker(FILES);
    const first = await round(`${replace('one', 'ONE')}; echo no > unwanted.txt`);
    await desk.call('decline', { id: first.reply.transferId });
    const { reply } = await round(`ls; head -1 a.txt; ${replace('five', 'FIVE')}`, { after: first.reply.transferId });
    expect(reply.note).toBe('a.txt\none');
    await desk.call('apply', { id: reply.transferId });
    expect(textsIn(project)).toEqual({ ...FILES, 'a.txt': LINES.replace('five', 'FIVE') });
  });

  it('keeps the edits that the owner made in its folder, and says where on both sides', async () => {
    const { server, round, folderOf } = await deskAndWorker(FILES);
    const dir = await folderOf((await round('true')).id);
    writeFileSync(path.join(dir, 'a.txt'), 'The owner’s edit');
    writeFileSync(path.join(dir, 'notes.txt'), 'The owner’s notes');
    const { id, reply } = await round('ls');
    const keptIn = /set aside, in (.*)/.exec(reply.note ?? '')?.[1] ?? '';
    expect(Object.values(textsIn(keptIn)).sort()).toEqual(['The owner’s edit', 'The owner’s notes']);
    expect((await server.call('show', { id })).events).toContainEqual(expect.objectContaining({ keptIn }));
    expect(reply.changeCount).toBe(0);
  });

  it('never uses a folder of the owner’s, even one that has taken the place of its own', async () => {
    const { work, round, folderOf } = await deskAndWorker(FILES);
    mkdirSync(path.join(work, 'client'));
    const dir = await folderOf((await round('true')).id);
    renameSync(dir, path.join(work, 'adopted'));
    mkdirSync(dir);
    writeFileSync(path.join(dir, 'mine.txt'), 'Mine');
    expect((await round('echo made > b.txt; ls')).reply.note).toBe('a.txt\nb.txt');
    expect([dir, path.join(work, 'client'), path.join(work, 'adopted')].map(textsIn)).toEqual([
      { 'mine.txt': 'Mine' },
      {},
      FILES,
    ]);
  });

  it('runs no Git that its agent could have configured, and keeps the agent’s commits', async () => {
    const { server, round, folderOf } = await deskAndWorker(FILES);
    const ran = path.join(server.root, 'ran');
    const configure = `git config core.fsmonitor 'touch ${ran}'`;
    const commit = 'echo b > b.txt; git add b.txt; git -c user.name=a -c user.email=a@b commit -qm Work';
    const { id } = await round(`${commit}; ${configure}; git init -q sub; cd sub; echo c > c.txt; ${configure}`);
    expect((await round('git status --short; git log --oneline | wc -l | xargs', { after: id })).reply.note).toBe('1');
    await server.call('projects', {});
    expect(existsSync(ran)).toBe(false);
    const kept = textsIn(path.join(await folderOf(id), '../.waybill/repositories'));
    expect(Object.values(kept)).toContain('Work\n');
  });

  it('writes nothing through a link that an earlier one left', async () => {
    const { server, round } = await deskAndWorker({ ...FILES, 'src/b.txt': 'b' });
    const outside = path.dirname(server.write('outside/kept.txt', 'Kept'));
    await round(`rm -r src a.txt; ln -s ${outside} src; ln -s ${outside}/kept.txt a.txt`);
    expect((await round('cat src/b.txt; echo; head -1 a.txt')).reply.note).toMatch(/^b\none/);
    expect(textsIn(outside)).toEqual({ 'kept.txt': 'Kept' });
  });

  it('gets a new folder if an earlier one has left something that can’t be replaced', async () => {
    const { round } = await deskAndWorker({ ...FILES, 'b.txt': 'b' });
    await round('rm b.txt; mkfifo b.txt');
    expect((await round('test -f b.txt; cat b.txt')).reply.note).toMatch(/^b(\n|$)/);
  });

  it.each([
    ['fails', 'echo Half; echo No model >&2; exit 4', /^Half\n\nUnfinished.*status 4, saying: No model/],
    ['runs out of time', 'echo Half; sleep 60', /^Half\n\nUnfinished.*stopped after 2 seconds/],
  ])('that %s sends its changes so far as unfinished, and the next one works', async (_, script, note) => {
    const { round, stateOf } = await deskAndWorker(FILES, { timeoutSeconds: 2 });
    const { id, reply } = await round(`echo b > b.txt; ${script}`);
    expect(reply).toMatchObject({
      note: expect.stringMatching(note) as string,
      unfinished: true,
      files: [{ path: 'client/b.txt' }],
    });
    expect(await stateOf(id)).toBe('failed');
    expect((await round('cat b.txt', { after: id })).reply.note).toBe('b');
  });

  it('whose changes can’t be sent says so, and they go with the next reply', async () => {
    const { server, round } = await deskAndWorker(FILES);
    await server.call('configure', { maxUnpackedBytes: 1000 });
    const { id, reply } = await round('seq 1000 > b.txt; echo Done');
    expect(reply).toMatchObject({
      note: expect.stringMatching(/^Done\n\nUnfinished. The changes could not be sent/) as string,
      fileCount: 0,
    });
    await server.call('configure', { maxUnpackedBytes: 1e6 });
    expect((await round('true', { after: id })).reply.files).toMatchObject([{ path: 'client/b.txt' }]);
  });

  it('sends back no secret, and an answer too long for a note by its start and end', async () => {
    const { round } = await deskAndWorker(FILES);
    const { reply } = await round('echo TOKEN=1 > .env; mkfifo pipe; seq 30000');
    expect([reply.fileCount, reply.omitted.map((one) => one.path).sort()]).toEqual([0, ['client/.env', 'client/pipe']]);
    const file = /^1\n2\n[^]*\[…][^]*\n30000\n\n.*all of it is in (.*)$/.exec(reply.note ?? '')?.[1] ?? '';
    expect(readFileSync(file, 'utf8').split('\n')).toHaveLength(30_001);
  });

  it('waits for the whole folder if the server has lost what its changes start from', async () => {
    const { server, work, edit, give, serve, round, replyTo, stateOf } = await deskAndWorker(FILES);
    const first = await round('true');
    for (const id of [first.id, first.reply.transferId]) await server.call('delete', { id });
    for (const lost of [work, path.join(server.home, 'projects')]) rmSync(lost, { recursive: true });
    edit('b.txt', 'b');
    const id = await give('ls');
    await serve();
    expect(await stateOf(id)).toBe('waiting');
    await serve();
    expect((await replyTo(id)).note).toBe('a.txt\nb.txt');
  });

  it('of loose files, or of a note alone, has a folder for its conversation, and its changes apply beside them', async () => {
    const { desk, project, edit, round } = await deskAndWorker({ ...FILES, 'b.txt': 'b' });
    const paths = ['a.txt', 'b.txt'].map((file) => path.join(project, file));
    const first = await round(`${replace('one', 'ONE')}; rm b.txt; echo c > c.txt`, { paths });
    expect(await desk.call('apply', { id: first.reply.transferId, dir: project })).toMatchObject({
      ...{ added: ['c.txt'], changed: ['a.txt'], removed: ['b.txt'], conflicts: [] },
    });
    const second = await round('ls', { after: first.id, paths: [edit('d.txt', 'd')] });
    expect([second.reply.note, second.reply.fileCount]).toEqual(['a.txt\nc.txt\nd.txt', 0]);
    const alone = await round('ls; echo e > e.txt', {});
    expect(alone.reply).toMatchObject({ note: 'The task ended without a message.', files: [{ path: 'e.txt' }] });
  });

  it('is not set off by a transfer without a note', async () => {
    const { desk, work, project, serve, stateOf } = await deskAndWorker(FILES);
    const { transferId: id } = await desk.call('send', { paths: [project] });
    await serve();
    expect([await stateOf(id), textsIn(work)]).toEqual(['none', {}]);
  });

  it('can’t be allowed for a command that is missing, or in Waybill’s own folder', async () => {
    const { server, work } = await deskAndWorker(FILES);
    const set = (command: string, folder: string) =>
      server.call('updatePeer', { name: 'codex', onArrival: { action: 'command', command: [command], work: folder } });
    await expect(set('no-such-worker', work)).rejects.toMatchObject({ code: 'rule-missing' });
    await expect(set('sh', path.join(server.home, 'work'))).rejects.toMatchObject({ code: 'work-folder-unsafe' });
    expect((await server.call('peers', {})).peers[0]?.onArrival).toMatchObject({ command: { 0: process.execPath } });
  });
});
