import { readdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { expect, it, vi } from 'vitest';
import { smallDisk } from '../../../e2e/support/disk';
import { available } from '../../../e2e/support/needs';
import { buildEnvelope } from '../envelope/testing/build';
import { notYet } from '../system/errors';
import { freeBytes } from '../system/files';
import { unpairedHermes } from '../testing/sides';
import type { Arrival } from '../transport/transport';
import { withFreeSpace } from './intake';

vi.mock('../system/files', { spy: true });

it('copies an envelope whose files did not fit again only once space has come free', async () => {
  const arrival = { location: 'taildrop:big', size: 1000 } as Arrival;
  const copy = vi.fn(() => Promise.reject(notYet('disk-full', 'No room for the files.')));
  const copies = [];
  for (const free of [1500, 1500, 1510, 1900]) {
    vi.mocked(freeBytes).mockReturnValue(free);
    await expect(withFreeSpace(tmpdir(), arrival, copy)).rejects.toMatchObject({ code: 'disk-full' });
    copies.push(copy.mock.calls.length);
  }
  vi.mocked(freeBytes).mockRestore();
  expect(copies).toEqual([1, 1, 1, 2]);
});

it.skipIf(!available('namespace'))("a source that can't be removed is collected once, and removed later", async () => {
  const hermes = await unpairedHermes();
  const disk = await smallDisk(1);
  disk.adopt(hermes.downloads);
  hermes.land(buildEnvelope(), buildEnvelope({ edit: (entries) => entries.slice(0, 1) }));
  disk.remount('ro');
  const problems = [{ code: 'no-access' }, { code: 'no-access' }];
  expect(await hermes.receive()).toMatchObject({ received: [{}], quarantined: [{}], problems });
  const nothing = { received: [], quarantined: [], duplicates: [] };
  expect(await hermes.receive()).toMatchObject({ ...nothing, problems });

  disk.remount('rw');
  expect(await hermes.receive()).toMatchObject({ ...nothing, problems: [] });
  expect(readdirSync(hermes.downloads)).toEqual([]);
});
