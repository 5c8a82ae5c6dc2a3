import { readFileSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { expect, it, vi } from 'vitest';
import { pack } from '../envelope/pack';
import type { Peer } from '../settings/schema';
import { startEngine } from '../testing/sides';
import { listShared, sharedContents } from './contents';

/** Runs before each call that goes by a path, which is every moment at which another program could swap a folder. */
const disk = vi.hoisted((): { beforeCall: (file: string) => void } => ({ beforeCall: () => undefined }));

vi.mock('node:fs', async (original) => {
  const fs = await original<typeof import('node:fs')>();
  const watched = (['lstatSync', 'statSync', 'readdirSync', 'openSync'] as const).map((name) => {
    const call = fs[name] as (...args: unknown[]) => unknown;
    return [name, (...args: unknown[]) => (disk.beforeCall(String(args[0])), call(...args))] as const;
  });
  return { ...fs, ...Object.fromEntries(watched) };
});

const FORBIDDEN = 'forbidden';

it.runIf(process.platform === 'linux')(
  'gives away nothing from outside, whenever a folder is swapped for a link and back',
  { timeout: 120_000 },
  async () => {
    const side = await startEngine('hermes', 'server');
    const at = (file: string) => path.join(side.root, file);
    side.write('share/dir/same', 'shared ok');
    for (const name of ['same', `${FORBIDDEN}.txt`]) side.write(`outside/${name}`, FORBIDDEN);
    symlinkSync(at('outside'), at('spare'));
    const swap = () => {
      renameSync(at('share/dir'), at('between'));
      renameSync(at('spare'), at('share/dir'));
      renameSync(at('between'), at('spare'));
    };

    const shares = [{ name: 'share', dir: at('share') }];
    const peer: Peer = { id: 'codex', name: 'codex', via: 'taildrop', node: 'desk', aliases: [], shares };
    const { signal } = new AbortController();
    const party = { name: 'codex', node: 'desk' };
    const draft = {
      transferId: crypto.randomUUID(),
      createdAt: new Date().toISOString(),
      sender: party,
      recipient: party,
    };
    const options = { file: at('answer.zip'), key: side.engine.key(), maxUnpackedBytes: 1e6 };
    async function answer() {
      rmSync(options.file, { force: true });
      await pack(draft, (await sharedContents(side.engine, peer, 'share/dir', signal)).contents, options);
      return readFileSync(options.file, 'latin1');
    }
    const listing = async () => JSON.stringify(await listShared(side.engine, peer, { path: 'share/dir' }, signal));

    /** What was given, and how many calls that took, with a swap before each of the numbered calls. */
    async function askWithSwaps(ask: () => Promise<string>, swaps: number[]) {
      let calls = 0;
      disk.beforeCall = (file) => {
        if (file.startsWith(at('share/dir')) && swaps.includes(++calls)) swap();
      };
      const given = await ask().catch(() => '');
      disk.beforeCall = () => undefined;
      if (swaps.filter((call) => call <= calls).length === 1) swap();
      return { given, calls };
    }

    for (const ask of [answer, listing]) {
      const { given, calls } = await askWithSwaps(ask, []);
      expect(given).toContain('same');
      expect(calls).toBeGreaterThan(3);
      for (let first = 1; first <= calls; first++) {
        for (let second = first + 1; second <= 2 * calls; second++)
          expect((await askWithSwaps(ask, [first, second])).given, `${first} ${second}`).not.toContain(FORBIDDEN);
      }
    }
  },
);
