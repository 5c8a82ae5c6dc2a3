import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { startWatching } from '../daemon/watch';
import { buildEnvelope } from '../envelope/testing/build';
import { editPairing } from '../settings/trust';
import { loadRecord } from '../store/record';
import { addEvents } from '../store/write';
import { type Side, unpairedHermes } from '../testing/sides';
import { answerRequests } from './answer';
import { MOST_WAITING } from './backlog';
import { sharingSides } from './testing/sharing';

const sentBy = async (side: Side) => (await side.call('list', { filter: 'sent', limit: 1000 })).transfers;
const signedBy = (side: Side, fields: Record<string, unknown>, files = {}) =>
  buildEnvelope({ key: side.engine.key(), files, fields });

describe('get', { timeout: 60_000 }, () => {
  it('is answered by a watcher, sets off no rule, and leaves nothing unread on either side', async () => {
    const { codex, hermes, saveTo } = await sharingSides();
    for (const [side, name] of [[hermes, 'codex'] as const, [codex, 'hermes'] as const])
      await side.call('updatePeer', { name, onArrival: { action: 'command', command: ['true'], reply: true } });
    onTestFinished(startWatching(hermes.engine).stop);

    const got = await codex.call('get', { from: 'hermes', path: './logs\\build.log/', dir: saveTo });
    expect(readFileSync(got.saved[0] ?? '', 'utf8')).toBe('compiled\n');
    expect(await codex.call('listShared', { from: 'hermes' })).toMatchObject({ entries: [{ name: 'logs' }] });
    for (const side of [codex, hermes]) {
      const { transfers, counts } = await side.call('list', {});
      expect([counts.unread, transfers.flatMap(({ jobs }) => jobs ?? [])]).toEqual([0, []]);
    }
    expect((await codex.call('list', {})).total).toBe(2);
    const asked = (await hermes.call('list', { filter: 'received' })).transfers.map(({ request }) => request?.path);
    expect(asked).toEqual(['', 'logs/build.log']);
  });

  it('gives no database without the log that has its latest commits', async () => {
    const { hermes, get } = await sharingSides();
    for (const name of ['live.db', 'live.db-wal']) hermes.write(`logs/${name}`, 'pages');
    await expect(get('logs/live.db')).rejects.toMatchObject({ advice: { params: { cause: 'database-open' } } });
    expect(await get('logs')).toMatchObject({ fileCount: 3 });
  });

  it('has the doctor name a share whose folder has moved', async () => {
    const { hermes, logs } = await sharingSides();
    const codes = async () => (await hermes.call('doctor', {})).problems.map(({ code }) => code);
    expect(await codes()).not.toContain('share-missing');
    renameSync(logs, `${logs}2`);
    expect(await codes()).toContain('share-missing');
  });

  it('tells the same of a path that is missing, secret, ignored or outside, even where agents may send secrets', async () => {
    const { codex, hermes, logs, request, serve } = await sharingSides();
    await hermes.call('configure', { allowCredentials: true });
    for (const file of ['logs/.env', 'logs/cache/a', 'logs/.git/config', 'private.txt']) hermes.write(file, 'x');
    hermes.write('logs/.gitignore', 'cache\n');
    await hermes.call('send', { paths: [logs], include: ['cache'] });
    symlinkSync('../private.txt', path.join(logs, 'out'));
    const paths = ['nope', '.env', '.ENV', 'cache', 'cache/a', '.git/config', '../private.txt', 'out', 'build.log/x'];
    const ids = [await request('other')];
    for (const one of paths) ids.push(await request(`logs/${one}`), await request(`logs/${one}`, true));
    await serve();
    await codex.receive();
    for (const id of ids)
      expect((await codex.call('show', { id })).noReply).toEqual({
        code: 'not-shared',
        message: 'That path is not shared.',
      });
    expect(await sentBy(hermes)).toHaveLength(1);
  });

  it('never sends a queued answer once its share is off, and tells the requester', async () => {
    const { codex, hermes, request, collect } = await sharingSides();
    await hermes.call('share', { name: 'codex', dir: path.dirname(hermes.write('docs/a.txt', 'a')) });
    const [recalled, kept] = [await request('logs/build.log'), await request('docs/a.txt')];
    await hermes.receive();
    const landing = hermes.engine.settings.read().peers[0]?.folder ?? '';
    renameSync(landing, `${landing}.away`);
    await answerRequests(hermes.engine);
    expect((await sentBy(hermes)).map(({ state }) => state)).toEqual(['queued', 'queued']);

    await hermes.call('share', { name: 'codex', as: 'logs', off: true });
    renameSync(`${landing}.away`, landing);
    await hermes.receive();
    await expect(collect(recalled)).rejects.toMatchObject({ code: 'not-shared' });
    expect((await collect(kept)).saved).toHaveLength(1);
    expect((await codex.call('list', { filter: 'received' })).total).toBe(1);
  });

  it('says what each of its two forms lacks', async () => {
    const { codex } = await sharingSides();
    await expect(codex.call('get', {} as { id: string })).rejects.toThrow(/^from: .*; or id: /);
  });

  it('gives a folder with only a count of what stayed, and no version', async () => {
    const { hermes, get } = await sharingSides();
    hermes.write('logs/.env', 'TOKEN=1');
    const { dir, answer, files } = await get('logs');
    expect([answer, files.map((file) => file.path)]).toEqual([{ path: 'logs', leftOut: 1 }, ['logs/build.log']]);
    expect(readFileSync(path.join(dir, 'manifest.json'), 'utf8')).not.toMatch(/\.env|"project"|"omitted"/);
  });

  it('follows a link that stays inside, and takes either Unicode form', async () => {
    const { hermes, logs, get, saveTo } = await sharingSides();
    hermes.write('logs/회의/기록.txt'.normalize('NFD'), 'minutes');
    symlinkSync('회의/기록.txt'.normalize('NFD'), path.join(logs, 'latest'));
    await get('logs/latest');
    await get('logs/회의/기록.txt');
    for (const name of ['latest', '기록.txt']) expect(readFileSync(path.join(saveTo, name), 'utf8')).toBe('minutes');
  });

  it('shares nothing once a share is off, or a link has taken its place', async () => {
    const { hermes, logs, get } = await sharingSides();
    renameSync(logs, `${logs}.old`);
    symlinkSync(`${logs}.old`, logs);
    await expect(get('logs/build.log')).rejects.toMatchObject({ code: 'not-shared' });
    expect(await hermes.call('share', { name: 'codex' })).toMatchObject({ shares: [{ missing: true }] });
    rmSync(logs);
    renameSync(`${logs}.old`, logs);
    expect(await hermes.call('share', { name: 'codex', dir: logs, off: true })).toMatchObject({ shares: [] });
    await expect(get('logs/build.log')).rejects.toMatchObject({ code: 'not-shared' });
  });

  it('refuses to share a secret folder, or two folders under one name', async () => {
    const { hermes } = await sharingSides();
    const share = (file: string) => hermes.call('share', { name: 'codex', dir: path.dirname(hermes.write(file, 'x')) });
    await expect(share('.ssh/config')).rejects.toMatchObject({ code: 'secret' });
    await expect(share('app/logs/a')).rejects.toMatchObject({ code: 'share-exists' });
  });

  it('never shares the store or the settings, even inside a shared home folder', async () => {
    const { hermes, get } = await sharingSides();
    const { transferId } = await hermes.call('send', {
      paths: [hermes.write('.env', 'TOKEN=1')],
      includeSecrets: true,
    });
    await hermes.call('share', { name: 'codex', dir: hermes.root, as: 'all' });
    expect((await get('all')).files.map((file) => file.path)).toEqual(['all/logs/build.log']);
    for (const own of ['home', `home/outbox/${transferId}/envelope.zip`])
      await expect(get(`all/${own}`)).rejects.toMatchObject({ code: 'not-shared' });
    const outbox = path.join(hermes.home, 'outbox');
    await expect(hermes.call('share', { name: 'codex', dir: outbox })).rejects.toMatchObject({ code: 'withheld' });
  });

  it('pages a long listing', async () => {
    const { codex, hermes } = await sharingSides();
    for (let index = 0; index < 1100; index++) hermes.write(`logs/${index}.log`, '');
    onTestFinished(startWatching(hermes.engine).stop);
    const first = await codex.call('listShared', { from: 'hermes', path: 'logs' });
    const second = await codex.call('listShared', { from: 'hermes', path: 'logs', cursor: first.next });
    expect([first.entries.length, second.entries.length, second.next]).toEqual([1000, 101, undefined]);
    expect(new Set([...first.entries, ...second.entries].map(({ name }) => name)).size).toBe(1101);
  });

  it('answers a replayed request once, also after its record is deleted or pruned', async () => {
    const { hermes, request, serve } = await sharingSides();
    const [deleted] = [await request('logs/build.log'), await request('logs')];
    const letters = hermes.intercept();
    const replay = () => (hermes.land(...letters), serve());
    await replay();
    await replay();
    rmSync(path.join(hermes.home, 'inbox', deleted, 'envelope.zip'));
    await hermes.call('delete', { id: deleted });
    expect((await hermes.call('prune', { keep: 0, filter: 'received' })).pruned).toHaveLength(1);
    await replay();
    expect(await sentBy(hermes)).toHaveLength(2);
  });

  it('answers once if it was cut off just after storing the answer', async () => {
    const { hermes, request, serve } = await sharingSides();
    const id = await request('logs/build.log');
    await serve();
    const record = loadRecord(hermes.engine.store(), `inbox/${id}`);
    // The timeline then ends as it did before the answer was marked as given.
    if (record) addEvents(hermes.engine.store(), record, { event: 'requested' });
    await serve();
    expect(await sentBy(hermes)).toHaveLength(1);
  });

  it('bounds a flood from a peer that confirms nothing, and serves it again once it has', async () => {
    const { codex, hermes, serve, get } = await sharingSides();
    const flood = (count: number) =>
      hermes.land(...Array.from({ length: count }, () => signedBy(codex, { request: { path: 'logs' } })));
    flood(MOST_WAITING + 6);
    await serve();
    flood(3);
    await serve();
    expect(await sentBy(hermes)).toHaveLength(MOST_WAITING);
    const { transfers } = await hermes.call('list', { filter: 'received', limit: 1000 });
    expect(transfers.filter(({ noReply }) => noReply?.code === 'busy')).toHaveLength(9);

    await codex.receive();
    expect((await get('logs/build.log')).saved).toHaveLength(1);
    const kept = (await sentBy(hermes)).filter(({ dir }) => existsSync(path.join(dir, 'envelope.zip')));
    expect(kept.length).toBeLessThan(10);
  });

  it('gives nothing to a requester that is not proven', async () => {
    const hermes = await unpairedHermes();
    await hermes.call('share', { name: 'codex', dir: path.dirname(hermes.write('logs/a.log', 'x')) });
    const { transferId: id, ...letter } = buildEnvelope({ files: {}, fields: { request: { path: 'logs' } } });
    hermes.land(letter);
    await hermes.receive();
    await answerRequests(hermes.engine);
    expect(await hermes.call('show', { id })).toMatchObject({ noReply: { code: 'not-proven' } });
    expect(await sentBy(hermes)).toEqual([]);
  });

  it('takes a request that carries files for an ordinary, unread transfer', async () => {
    const { codex, hermes, serve } = await sharingSides();
    hermes.land(signedBy(codex, { request: { path: 'logs' } }, { 'hidden.txt': 'x' }));
    await serve();
    expect([(await hermes.call('list', {})).counts.unread, await sentBy(hermes)]).toEqual([1, []]);
  });

  it('saves nothing of an answer that holds more than was asked for', async () => {
    const { codex, hermes, request, collect, saveTo } = await sharingSides();
    const id = await request('logs/build.log');
    const sender = { name: 'hermes', node: 'server' };
    const files = { 'build.log': 'x', Makefile: 'x' };
    const fields = { inReplyTo: id, answer: { path: 'logs/build.log', leftOut: 0 } };
    codex.land(
      buildEnvelope({ key: hermes.engine.key(), sender, recipient: { name: 'codex', node: 'desk' }, files, fields }),
    );
    await expect(collect(id)).rejects.toMatchObject({ code: 'bad-answer' });
    expect(existsSync(saveTo)).toBe(false);
  });

  it('queues one request for a peer that is away, however often it is asked', async () => {
    const { codex, hermes } = await sharingSides();
    rmSync(hermes.downloads, { recursive: true });
    const get = () => codex.call('get', { from: 'hermes', path: 'logs/build.log', timeoutSeconds: 0 });
    for (let time = 0; time < 2; time++)
      await expect(get()).rejects.toMatchObject({ code: 'timed-out', advice: { params: { stage: 'queued' } } });
    const [queued, ...others] = await sentBy(codex);
    expect(others).toEqual([]);
    mkdirSync(hermes.downloads);
    onTestFinished(startWatching(hermes.engine).stop);
    expect(await codex.call('get', { id: queued?.transferId ?? '' })).toMatchObject({ fileCount: 1, unread: true });
  });

  it('says to upgrade a peer that has not announced it', async () => {
    const { codex, request } = await sharingSides();
    const { id = '' } = codex.engine.settings.read().peers[0] ?? {};
    await codex.engine.trust.update((draft) => (editPairing(draft, id).announced = undefined));
    await expect(request('logs')).rejects.toThrow('upgrade hermes');
  });
});
