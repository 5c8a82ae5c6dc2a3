import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { pairedSides, transferOne } from '../../core/testing/sides';
import { statusText } from './status';

test('status counts what is unread and queued, and fits one screen however much there is', async () => {
  const { codex, hermes } = await pairedSides();
  for (let count = 0; count < 7; count++) await transferOne(hermes, codex, `${'long name '.repeat(9)}${count}.md`);
  rmSync(hermes.downloads, { recursive: true });
  for (let count = 0; count < 6; count++) await codex.call('send', { note: 'line\n\x1b[2J'.repeat(40) });

  const status = await codex.call('status', {});
  const { bytes } = await codex.call('storeSize', {});
  expect(status).toMatchObject({
    peers: [{ name: 'hermes', online: false, paired: true }],
    unread: { count: 7 },
    queued: { count: 6 },
    watcherRunning: false,
    store: { transfers: 13, bytes },
  });
  if (!status.setUp) return;
  const crowded = { ...status, peers: Array.from({ length: 30 }, () => status.peers).flat(), running: status.queued };
  const rows = statusText(crowded).split('\n');
  expect(rows.length).toBeLessThan(24);
  expect(rows.filter((row) => row.length > 80 || row.includes('\x1b'))).toEqual([]);
  expect(rows).toEqual(expect.arrayContaining(['30 peers, 0 online', '7 unread: waybill read ID', '6 queued']));
});
