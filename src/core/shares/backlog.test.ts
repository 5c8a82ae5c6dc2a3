import { randomBytes } from 'node:crypto';
import { expect, test, vi } from 'vitest';
import { sharingSides } from './testing/sharing';

const ANSWER_BYTES = 100_000;

vi.mock(import('../system/files'), async (original) => ({
  ...(await original()),
  freeBytes: () => 3.5 * ANSWER_BYTES,
}));

test('answers that are packed at the same time count against the disk together', async () => {
  const { hermes, request, serve } = await sharingSides();
  hermes.write('logs/dump.bin', randomBytes(ANSWER_BYTES));
  for (let count = 0; count < 4; count++) await request('logs/dump.bin');
  await serve();
  const { transfers } = await hermes.call('list', { filter: 'received' });
  expect(transfers.filter(({ noReply }) => noReply?.code === 'busy')).toHaveLength(2);
  expect((await hermes.call('list', { filter: 'sent' })).transfers).toHaveLength(2);
});
