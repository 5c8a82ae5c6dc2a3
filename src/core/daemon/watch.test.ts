import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { buildEnvelope } from '../envelope/testing/build';
import { intake } from '../inbox/intake';
import { readTimeline } from '../store/timeline';
import { pairedSides, type Side, unpairedHermes } from '../testing/sides';
import { startWatching } from './watch';

vi.mock('../inbox/intake', { spy: true });

function watch(side: Side) {
  onTestFinished(startWatching(side.engine).stop);
  return () =>
    side.call('list', {}).then(({ transfers }) => transfers.map(({ note, state }) => `${note ?? ''} ${state}`));
}

describe('the watcher', () => {
  it('collects what came while it was off, and what comes later', async () => {
    const { codex, hermes } = await pairedSides();
    await codex.call('send', { note: 'before' });
    const received = watch(hermes);
    const sent = watch(codex);
    await expect.poll(received).toEqual(['before unpacked']);
    expect((await codex.call('send', { note: 'after' })).watcherRunning).toBe(true);
    await expect.poll(sent).toEqual(['after verified', 'before verified']);
  });

  it('sends what is queued by itself, through a folder that vanishes and returns', async () => {
    const { codex, hermes } = await pairedSides();
    const received = watch(hermes);
    watch(codex);
    rmSync(hermes.downloads, { recursive: true });
    expect((await codex.call('send', { note: 'memo' })).state).toBe('queued');
    mkdirSync(hermes.downloads);
    await expect.poll(received).toEqual(['memo unpacked']);
  });

  it('follows a change of folders', async () => {
    const { codex, hermes } = await pairedSides();
    const received = watch(hermes);
    const out = path.join(hermes.root, 'elsewhere');
    await codex.call('pack', { note: 'by hand', out });
    await hermes.call('configure', { watch: [out] });
    await expect.poll(received).toEqual(['by hand unpacked']);
  });

  it('restores what a power cut damaged before it starts a job on it', async () => {
    const { codex, hermes } = await pairedSides();
    await hermes.call('updatePeer', { name: 'codex', autoReview: true });
    await hermes.call('configure', { codexCommand: 'no-such-codex' });
    const { transferId } = await codex.call('review', { paths: [codex.write('a.txt', 'a')], timeoutSeconds: 0 });
    await hermes.receive();
    hermes.write(`home/inbox/${transferId}/payload/a.txt`, '');
    hermes.write(`home/.work/unsynced/${transferId}.1000`, '');

    watch(hermes);
    const events = () => readTimeline(path.join(hermes.home, 'inbox', transferId)).map(({ event }) => event);
    await expect.poll(events).toContain('jobFinished');
    expect(events().filter((name) => name === 'restored' || name === 'jobStarted')).toEqual(['restored', 'jobStarted']);
  });

  it('takes each envelope of a backlog once, however many hints come meanwhile', async () => {
    const hermes = await unpairedHermes();
    hermes.land(...Array.from({ length: 40 }, () => buildEnvelope()));
    const watcher = startWatching(hermes.engine);
    onTestFinished(watcher.stop);
    onTestFinished(hermes.engine.bus.subscribe(watcher.rescan));
    vi.mocked(intake).mockClear();
    await expect.poll(() => readdirSync(hermes.downloads)).toEqual([]);
    expect(intake).toHaveBeenCalledTimes(40);
  });
});
