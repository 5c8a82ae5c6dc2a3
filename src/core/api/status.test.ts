import path from 'node:path';
import { expect, test } from 'vitest';
import { declareWatching } from '../store/watchers';
import { pairedSides } from '../testing/sides';

test('status shows a send that the peer has not collected, until it is confirmed', async () => {
  const { codex, hermes } = await pairedSides();
  const { transferId } = await codex.call('send', { note: 'Run the tests' });
  expect(await codex.call('status', {})).toMatchObject({ unconfirmed: { count: 1, newest: [{ transferId }] } });
  await hermes.receive();
  await codex.receive();
  expect(await codex.call('status', {})).toMatchObject({ unconfirmed: { count: 0 } });
});

test.each(['tasks', 'shares'])('status and doctor say that %s need a watcher, until there is one', async (offer) => {
  const { codex, hermes } = await pairedSides();
  const reports = async () => [await hermes.call('status', {}), await hermes.call('doctor', {})];
  expect(await reports()).toMatchObject([{ problems: [] }, { problems: [] }]);

  const { name } = codex;
  const dir = path.dirname(hermes.write('offered/a.log', 'a'));
  if (offer === 'shares') await hermes.call('share', { name, dir });
  else
    await hermes.call('updatePeer', { name, onArrival: { action: 'command', command: [process.execPath], work: dir } });
  const problems = [{ code: 'not-watching', params: { peers: name } }];
  expect(await reports()).toMatchObject([{ problems }, { problems, ok: false }]);

  const withdraw = declareWatching(hermes.engine);
  expect(await reports()).toMatchObject([{ problems: [] }, { problems: [] }]);
  withdraw();
});
