import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { smallDisk } from '../../../e2e/support/disk';
import { available } from '../../../e2e/support/needs';
import { folderWith } from '../envelope/testing/scratch';
import { startEngine } from '../testing/sides';
import { newOwnerName } from './owner';
import { replaceFile } from './replace';

describe('replacing a file', () => {
  it.skipIf(!available('namespace'))('leaves the old one whole when only half of the new one fits', async () => {
    const disk = await smallDisk(1);
    const file = path.join(disk.folder('home'), 'trust.json');
    replaceFile(file, 'old');
    disk.fill(1);
    expect(() => replaceFile(file, 'x'.repeat(100_000))).toThrow('ENOSPC');
    expect([readdirSync(path.dirname(file)), readFileSync(file, 'utf8')]).toEqual([['trust.json'], 'old']);
  });

  it.skipIf(!available('posix'))('goes through a link, and keeps the mode', () => {
    const real = path.join(folderWith(), 'real');
    const link = path.join(folderWith(), 'link');
    writeFileSync(real, 'old', { mode: 0o600 });
    symlinkSync(real, link);
    replaceFile(link, 'new');
    expect([readFileSync(real, 'utf8'), statSync(real).mode & 0o777]).toEqual(['new', 0o600]);
  });

  it('leaves a draft when it is killed, which the next `receive` removes unless its writer is alive', async () => {
    const hermes = await startEngine('hermes', 'server');
    const { pid } = spawnSync(process.execPath, ['--version']);
    const [dead = '', alive = ''] = [newOwnerName().replace(/^\d+/, `${pid}`), newOwnerName()].map(
      (owner) => `${owner}.waybill-draft`,
    );
    for (const draft of [dead, alive]) hermes.write(`home/secrets/${draft}`, '{');
    await hermes.receive();
    expect(readdirSync(path.join(hermes.home, 'secrets')).sort()).toEqual([alive, 'key.pem']);
  });
});
