import { randomBytes } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { Readable } from 'node:stream';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import type { EngineEvent } from '../store/events';
import type { TimelineEvent } from '../store/timeline';
import { addPeer, collectAll, pairedSides, startEngine } from '../testing/sides';
import type { Upload } from '../transport/transport';
import { isBackingOff } from './deliver';

describe('send', () => {
  it('finds a peer by name, alias or Korean name, and never falls back on the default', async () => {
    const { codex } = await pairedSides();
    await codex.call('updatePeer', { name: 'hermes', aliases: ['Server Bot'] });
    for (const to of ['HERMES', 'server bot', '헤르메스', '헤르메스'.normalize('NFD')]) {
      expect((await codex.call('send', { note: 'hi', to })).peer).toBe('hermes');
    }
    for (const to of ['hermez', '', '코덱스']) {
      await expect(codex.call('send', { note: 'hi', to })).rejects.toMatchObject({ code: 'unknown-peer' });
    }
  });

  it('sends standard input as a named file', async () => {
    const { codex, hermes } = await pairedSides();
    await codex.call('send', { stdinName: 'build.log' }, { stdin: Readable.from([Buffer.from([0, 255, 10])]) });
    const [received] = (await hermes.receive()).received;
    expect([...readFileSync(path.join(received?.payloadDir ?? '', 'build.log'))]).toEqual([0, 255, 10]);
  });

  it("never packs Waybill's own key, by any path", async () => {
    const { codex } = await pairedSides();
    const link = path.join(codex.root, 'innocent');
    symlinkSync(path.join(codex.home, 'secrets'), link, 'junction');
    await expect(codex.call('send', { paths: [path.join(link, 'key.pem')] })).rejects.toMatchObject({
      code: 'withheld',
    });
    const { files, omitted } = await codex.call('send', { paths: [codex.home] });
    expect(files.filter((file) => file.path.includes('secrets'))).toEqual([]);
    expect(omitted.map((file) => file.path)).toContain('home/secrets');
  });

  it('leaves nothing behind when it fails', async () => {
    const { codex, hermes } = await pairedSides();
    await expect(codex.call('send', {})).rejects.toMatchObject({ code: 'nothing-to-send' });
    await expect(codex.call('send', { paths: [path.join(codex.root, 'nope')] })).rejects.toThrow('nope');
    expect([
      (await codex.call('list', {})).total,
      hermes.intercept(),
      readdirSync(path.join(codex.home, '.work/staging')),
    ]).toEqual([0, [], []]);
  });

  it('can be stopped while it is packing, and then nothing is stored or sent', async () => {
    const { codex, hermes } = await pairedSides();
    const unsubscribe = codex.engine.bus.subscribe(
      (event) => event.type === 'started' && void codex.call('cancel', { id: event.transferId }),
    );
    await expect(codex.call('send', { paths: [codex.write('a.bin', randomBytes(2 ** 24))] })).rejects.toMatchObject({
      name: 'AbortError',
    });
    unsubscribe();
    expect([(await codex.call('list', {})).total, hermes.intercept()]).toEqual([0, []]);
  });

  it('brackets its progress with started and completed', async () => {
    const { codex } = await pairedSides();
    const events: EngineEvent[] = [];
    const unsubscribe = codex.engine.bus.subscribe((event) => events.push(event));
    await codex.call('send', { paths: [codex.write('plan.md', 'plan')] });
    unsubscribe();
    const types = events.map(({ type }) => type);
    expect([types[0], types.includes('progress'), types.at(-1)]).toEqual(['started', true, 'completed']);
  });
});

describe('the outbox', () => {
  async function queueOne() {
    const sides = await pairedSides();
    rmSync(sides.hermes.downloads, { recursive: true });
    const queued = await sides.codex.call('send', {
      paths: [sides.codex.write('site/plan.md', 'plan')],
      note: 'later',
    });
    return { ...sides, queued, id: queued.transferId };
  }

  it('queues for a peer that is away, says so once, and delivers when it is back', async () => {
    const { codex, hermes, queued, id } = await queueOne();
    expect(queued).toMatchObject({
      state: 'queued',
      handedOff: false,
      sending: true,
      watcherRunning: false,
      problem: { code: 'folder-unavailable' },
    });
    await collectAll(codex);
    expect((await codex.call('show', { id })).events.map(({ event }) => event)).toEqual(['packed', 'queued']);
    mkdirSync(hermes.downloads);
    await collectAll(codex, hermes);
    expect(await codex.call('show', { id })).toMatchObject({ state: 'verified', problem: undefined });
  });

  it('asks once after a peer that is away, however long its queue', async () => {
    const { codex } = await queueOne();
    for (let n = 0; n < 20; n++) await codex.call('send', { note: `${n}` });
    const route = vi.spyOn(codex.engine.transports.folder, 'route');
    onTestFinished(() => route.mockRestore());
    await codex.receive();
    expect(route).toHaveBeenCalledOnce();
  });

  it('leaves a large upload to go on after `receive`', async () => {
    const { codex, hermes } = await pairedSides();
    rmSync(hermes.downloads, { recursive: true });
    await codex.call('send', { paths: [codex.write('disk.img', randomBytes(17 * 2 ** 20))] });
    const retryLater = vi.fn();
    await codex.call('receive', {}, { retryLater });
    mkdirSync(hermes.downloads);
    await codex.call('receive', {}, { retryLater });
    expect([retryLater.mock.calls.length, hermes.intercept()]).toEqual([1, []]);
    expect(await codex.call('retry', {})).toEqual({ waiting: [] });
  });

  it('carries on with an upload while the settings are half saved', async () => {
    const { codex } = await pairedSides();
    const { file } = codex.engine.settings;
    const settings = readFileSync(file);
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
    onTestFinished(() => void vi.useRealTimers());
    function deliver({ signal }: Upload) {
      writeFileSync(file, '{');
      try {
        vi.advanceTimersByTime(1000);
      } finally {
        writeFileSync(file, settings);
      }
      return Promise.resolve(signal?.throwIfAborted());
    }
    const route = vi.spyOn(codex.engine.transports.folder, 'route').mockResolvedValue({ deliver });
    onTestFinished(() => route.mockRestore());
    expect(await codex.call('send', { note: 'hi' })).toMatchObject({ state: 'handedOff' });
  });

  it('finishes an upload that began early, although a resend came the moment it was packed', async () => {
    const { codex } = await pairedSides();
    const deliver = ({ growing }: Upload) =>
      vi.waitUntil(() => growing?.isWhole() ?? true, 20_000).then(() => undefined);
    const route = vi.spyOn(codex.engine.transports.folder, 'route');
    route.mockResolvedValue({ deliver, followsFromBytes: 0 });
    onTestFinished(() => route.mockRestore());
    let resent: Promise<unknown> | undefined;
    onTestFinished(
      codex.engine.bus.subscribe((event) => {
        if (event.type === 'transfer') resent ??= codex.call('resend', { id: event.transferId });
      }),
    );
    const paths = [codex.write('photo.raw', randomBytes(2 ** 20))];
    expect([await codex.call('send', { paths }), await resent]).toMatchObject([
      { handedOff: true },
      { handedOff: true },
    ]);
  });

  it('sends nothing after a cancel', async () => {
    const { codex, hermes, id } = await queueOne();
    expect(await codex.call('cancel', { id })).toMatchObject({ state: 'cancelled', mayArrive: false, sending: false });
    mkdirSync(hermes.downloads);
    await codex.receive();
    expect(hermes.intercept()).toEqual([]);
    await expect(codex.call('wait', { id, for: 'verified' })).rejects.toMatchObject({ code: 'cancelled' });
  });

  it.each(['cancel', 'delete', 'removePeer'] as const)('clears away what a killed attempt left, on %s', async (how) => {
    const { codex, hermes, id } = await queueOne();
    hermes.write(`Downloads/.codex-to-hermes--${id}.zip.part`, 'half');
    await (how === 'removePeer' ? codex.call(how, { name: 'hermes' }) : codex.call(how, { id }));
    expect(readdirSync(hermes.downloads)).toEqual([]);
  });

  it('readdresses what is queued when the peer is renamed', async () => {
    const { codex, hermes, id } = await queueOne();
    await hermes.call('init', { name: 'courier' });
    await codex.call('updatePeer', { name: 'hermes', rename: 'courier' });
    mkdirSync(hermes.downloads);
    await collectAll(codex, hermes);
    expect(await hermes.call('show', { id })).toMatchObject({
      note: 'later',
      identity: 'proven',
      files: [{ path: 'plan.md' }],
    });
    expect(await codex.call('show', { id })).toMatchObject({ peer: 'courier', state: 'verified' });
  });

  it('cancels what is queued for a removed peer, so that it goes to nobody else', async () => {
    const { codex, id } = await queueOne();
    const other = await startEngine('hermes', 'laptop');
    await codex.call('removePeer', { name: 'hermes' });
    await addPeer(codex, other);
    await codex.receive();
    expect([(await codex.call('show', { id })).state, other.intercept().length]).toEqual(['cancelled', 1]);
  });

  it('reports a failure that retrying cannot fix, and keeps the envelope even from prune', async () => {
    const { codex, id } = await queueOne();
    await codex.engine.settings.update((draft) => (draft.peers = []));
    await codex.receive();
    expect((await codex.call('prune', { olderThanSeconds: 0 })).kept).toEqual([{ transferId: id, why: 'unsent' }]);
    expect(await codex.call('show', { id })).toMatchObject({
      sending: false,
      canResend: true,
      state: 'failed',
      problem: { code: 'peer-removed' },
    });
  });

  it('resends the very bytes that the peer may hold, although our node has changed', async () => {
    const { codex, hermes } = await pairedSides();
    const { transferId: id } = await codex.call('send', { note: 'memo' });
    const first = hermes.intercept();
    await codex.engine.settings.update((draft) => (draft.node = 'study'));
    await codex.call('cancel', { id });
    expect(await codex.call('resend', { id })).toMatchObject({ state: 'handedOff' });
    // The cancel also sent a stop, in case a rule had begun on it.
    expect(hermes.intercept().filter(({ name }) => name.includes(id))).toEqual(first);
  });

  it('still finds its work when the index is gone', async () => {
    const { codex, hermes } = await queueOne();
    renameSync(path.join(codex.home, '.index'), path.join(codex.root, 'lost'));
    mkdirSync(hermes.downloads);
    await codex.receive();
    expect(hermes.intercept()).toHaveLength(1);
  });

  it('pauses twice as long after each upload that breaks off, up to two minutes', () => {
    const at = new Date(0).toISOString();
    const brokeOff: TimelineEvent[] = [
      { event: 'uploading', at },
      { event: 'queued', at, problem: { code: 'upload-stalled', message: '' } },
    ];
    const pauseAfter = (uploads: number) => {
      const events = Array.from({ length: uploads }, () => brokeOff).flat();
      return Array.from({ length: 200 }, (_, second) => isBackingOff(events, second * 1000)).indexOf(false);
    };
    expect([1, 2, 3, 20].map(pauseAfter)).toEqual([2, 4, 8, 120]);
    expect(isBackingOff([...brokeOff, { event: 'resent', at }], 0)).toBe(false);
  });
});
