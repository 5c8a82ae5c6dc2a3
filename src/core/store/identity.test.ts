import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { pairedSides, startEngine, transferOne } from '../testing/sides';
import { withStaging } from './store';

async function storeOnADrive() {
  const { codex, hermes } = await pairedSides();
  const drive = path.join(hermes.root, 'drive');
  const elsewhere = path.join(hermes.root, 'elsewhere');
  await hermes.call('configure', { store: drive });
  const { id } = await transferOne(codex, hermes);
  return { codex, hermes, drive, elsewhere, id };
}

describe('a store', () => {
  it('that has moved is not made again, and arrivals wait until it is found', async () => {
    const { codex, hermes, drive, elsewhere } = await storeOnADrive();
    const openedEarlier = hermes.engine.store();
    renameSync(drive, elsewhere);
    await codex.call('send', { note: 'meanwhile' });
    await expect(hermes.receive()).rejects.toMatchObject({ code: 'store-missing' });
    await expect(withStaging(openedEarlier, () => Promise.resolve())).rejects.toMatchObject({ code: 'store-missing' });
    expect((await hermes.call('doctor', {})).problems).toContainEqual(
      expect.objectContaining({ code: 'store-missing' }),
    );
    expect(existsSync(drive)).toBe(false);
    await expect(hermes.call('configure', { store: `${elsewhere}-typo` })).rejects.toMatchObject({
      code: 'no-such-folder',
    });

    await hermes.call('configure', { store: elsewhere });
    expect((await hermes.receive()).unreadCount).toBe(2);
  });

  it('is missed under an empty mount point, until the user starts a new one there', async () => {
    const { hermes, drive, elsewhere } = await storeOnADrive();
    renameSync(drive, elsewhere);
    mkdirSync(drive);
    await expect(hermes.call('list', {})).rejects.toMatchObject({ code: 'store-missing' });
    await hermes.call('configure', { notifications: false });
    expect(readdirSync(drive)).toEqual([]);
    await hermes.call('configure', { store: drive });
    expect((await hermes.call('list', {})).total).toBe(0);
  });

  it('of format 1 is adopted where it is, and missed where it is not', async () => {
    const { hermes, drive, elsewhere } = await storeOnADrive();
    for (const file of [path.join(drive, 'store.json'), path.join(hermes.home, 'home.json')]) rmSync(file);
    renameSync(drive, elsewhere);
    await expect(hermes.call('list', {})).rejects.toMatchObject({ code: 'store-missing' });
    renameSync(elsewhere, drive);
    expect((await hermes.call('list', {})).total).toBe(1);
  });

  it("of another home is refused, also when it takes our store's place", async () => {
    const { hermes, drive, elsewhere } = await storeOnADrive();
    const other = await startEngine('claude', 'server');
    await expect(other.call('configure', { store: drive })).rejects.toMatchObject({ code: 'store-foreign' });
    await other.call('configure', { store: elsewhere });
    rmSync(drive, { recursive: true });
    renameSync(elsewhere, drive);
    await expect(hermes.call('list', {})).rejects.toThrow('another Waybill, called claude');
  });

  it('is named when an empty one replaces it, and can be chosen again', async () => {
    const { hermes, drive, elsewhere } = await storeOnADrive();
    await expect(hermes.call('configure', { store: elsewhere })).rejects.toMatchObject({ code: 'store-not-moved' });
    mkdirSync(elsewhere);
    expect((await hermes.call('configure', { store: elsewhere })).leftBehind).toBe(drive);
    expect((await hermes.call('configure', { store: drive })).leftBehind).toBeUndefined();
    expect((await hermes.call('list', {})).total).toBe(1);
  });
});
