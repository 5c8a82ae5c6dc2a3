import { readdirSync, renameSync } from 'node:fs';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { declareWatching } from '../store/watchers';
import { collectAll, pairedSides, transferOne } from '../testing/sides';
import { folderTransport } from '../transport/folder/transport';

describe('acknowledging', () => {
  it('clears away the half-written ack of a process that was killed', async () => {
    const { codex, hermes } = await pairedSides();
    await codex.call('send', { paths: [], note: 'hello' });
    codex.write('Downloads/.hermes-to-codex.part', 'PK');
    await hermes.receive();
    expect(readdirSync(codex.downloads)).toEqual([expect.stringMatching(/^hermes-to-codex--.*\.zip$/)]);
  });

  it('is left to a running watcher, so that reading never waits for the network', async () => {
    const { codex, hermes } = await pairedSides();
    const { id } = await transferOne(codex, hermes);
    onTestFinished(declareWatching(hermes.engine));
    expect(await hermes.call('read', { id })).toMatchObject({ state: 'read', peerTold: false });
    await collectAll(hermes, codex);
    expect((await codex.call('show', { id })).state).toBe('read');
  });

  it('does not try an absent peer again for each of its envelopes', async () => {
    const { codex, hermes } = await pairedSides();
    for (let n = 0; n < 30; n++) await codex.call('send', { paths: [], note: `${n}` });
    renameSync(codex.downloads, `${codex.downloads}.away`);
    const route = vi.spyOn(folderTransport, 'route');
    expect((await hermes.receive()).received).toHaveLength(30);
    expect(route.mock.calls.length).toBeLessThan(6);
  });

  it('does not try an absent peer again for each transfer that is read, and tells it of all once it is back', async () => {
    const { codex, hermes } = await pairedSides();
    const transferOf = async (file: string) => (await transferOne(codex, hermes, file)).id;
    const early = [await transferOf('a'), await transferOf('b')];
    const late = await transferOf('c');
    renameSync(codex.downloads, `${codex.downloads}.away`);
    vi.useFakeTimers({ toFake: ['performance'] });
    onTestFinished(() => void vi.useRealTimers());
    const route = vi.spyOn(folderTransport, 'route').mockClear();
    for (const id of early) await hermes.call('read', { id });
    expect(route).toHaveBeenCalledOnce();

    renameSync(`${codex.downloads}.away`, codex.downloads);
    vi.advanceTimersByTime(60_000);
    await hermes.call('read', { id: late });
    vi.useRealTimers();
    await codex.receive();
    for (const id of [...early, late]) expect((await codex.call('show', { id })).state).toBe('read');
  });
});
