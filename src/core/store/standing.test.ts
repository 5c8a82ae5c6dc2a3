import { expect, test } from 'vitest';
import { collectAll, pairedSides, type Side, transferOne } from '../testing/sides';

async function standingAt(side: Side, id: string) {
  const { standing, actions } = await side.call('show', { id });
  return [standing, actions.join(' ')];
}

test('each side is told how a transfer stands and what it offers, from its hand-off to its quarantine', async () => {
  const { codex, hermes } = await pairedSides();
  const { id } = await transferOne(codex, hermes);
  expect(await standingAt(codex, id)).toEqual(['handedOff', 'reply save send resend delete']);
  expect(await standingAt(hermes, id)).toEqual([
    'unread',
    'read reply save send hand forward verify quarantine delete',
  ]);

  await codex.receive();
  expect(await standingAt(codex, id)).toEqual(['verifiedThere', 'reply save send delete']);

  await hermes.call('quarantine', { id });
  await collectAll(codex, hermes);
  expect(await standingAt(hermes, id)).toEqual(['quarantined', 'verify release delete']);
  expect(await standingAt(codex, id)).toEqual(['rejected', 'reply save send resend delete']);
});
