import { randomBytes } from 'node:crypto';
import { readdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { smallDisk } from '../../../e2e/support/disk';
import { available } from '../../../e2e/support/needs';
import { pairedSides, transferOne } from '../testing/sides';
import { appendTimeline } from './timeline';

async function oneTransferOnSmallDisk() {
  const { codex, hermes } = await pairedSides();
  const disk = await smallDisk(4);
  const { id } = await transferOne(codex, hermes);
  disk.adopt(hermes.home);
  return { hermes, disk, id };
}

describe.skipIf(!available('namespace'))('a store', () => {
  it('on a full disk says so when only part of a timeline line fits', async () => {
    const disk = await smallDisk(1);
    const dir = disk.folder('transfer');
    disk.fill(1);
    expect(() => appendTimeline(dir, [{ event: 'forwarded', to: 'x'.repeat(100_000) }])).toThrow('ENOSPC');
  });

  it('on a full disk can still delete a transfer', async () => {
    const { hermes, disk, id } = await oneTransferOnSmallDisk();
    disk.fill();
    await hermes.call('delete', { id });
    expect(['inbox', 'deleted'].map((area) => readdirSync(path.join(hermes.home, area)))).toEqual([[], [id]]);
  });

  it('with room for a large envelope but not its files says how much is missing, and does not fill the disk', async () => {
    const { codex, hermes } = await pairedSides();
    const disk = await smallDisk(45);
    // The same disk as Downloads, where an arrival is verified while it is being copied.
    for (const folder of [hermes.home, hermes.downloads]) disk.adopt(folder);
    await codex.call('send', { paths: [codex.write('disk.img', randomBytes(18_000_000))] });
    const { problems, received } = await hermes.receive();
    expect([received, problems]).toMatchObject([[], [{ code: 'disk-full' }]]);
    expect(problems[0]?.message).toContain('This needs');
  });

  it('packs text that is larger than the free space, and refuses noise that is', async () => {
    const { codex } = await pairedSides();
    const disk = await smallDisk(4);
    disk.adopt(codex.home);
    const send = (content: Buffer) => codex.call('send', { paths: [codex.write('big', content)] });
    expect(await send(Buffer.alloc(10_000_000, 'a line of a log\n'))).toMatchObject({ handedOff: true });
    await expect(send(randomBytes(10_000_000))).rejects.toMatchObject({
      code: 'disk-full',
      advice: { params: { needed: '11 MB' } },
    });
  });

  it('that is read-only can be listed without its index, and says why it can take no lock', async () => {
    const { hermes, disk, id } = await oneTransferOnSmallDisk();
    rmSync(path.join(hermes.home, '.index'), { recursive: true });
    disk.remount('ro');
    expect((await hermes.call('list', {})).transfers).toMatchObject([{ transferId: id }]);
    await expect(hermes.call('read', { id })).rejects.toThrow('EROFS');
  });
});
