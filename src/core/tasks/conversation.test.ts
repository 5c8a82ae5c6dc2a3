import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { Parcel } from '../selection/gather';
import { dispatch } from '../outbox/send';
import { choosePeer } from '../peers/choose';
import { addPeer, collectAll, pairedSides, type Side, startEngine } from '../testing/sides';

const notesIn = async (side: Side, id: string) =>
  (await side.call('showConversation', { id })).transfers.map(({ note }) => note);

it('keeps a transfer, its replies and its follow-ups together on both sides, as one row', async () => {
  const { codex, hermes } = await pairedSides();
  const { transferId: first } = await codex.call('send', { note: 'First' });
  await hermes.receive();
  await codex.call('send', { note: 'Apart' });
  const more = await codex.call('reply', { id: first, note: 'And also' });
  await hermes.receive();
  const answer = await hermes.call('reply', { id: more.transferId, note: 'Answer' });
  await codex.receive();

  for (const side of [codex, hermes]) {
    expect(await notesIn(side, answer.transferId)).toEqual(['First', 'And also', 'Answer']);
    const { transfers } = await side.call('list', { cards: true });
    expect(transfers.map(({ note, conversation }) => [note, conversation === first])).toEqual([
      ['Answer', true],
      ['Apart', false],
    ]);
  }
  expect((await hermes.call('show', { id: more.transferId })).replyLabel).toBeUndefined();
  await codex.call('delete', { id: first });
  expect(await codex.call('showConversation', { id: more.transferId, offset: 1 })).toMatchObject({
    conversation: first,
    total: 2,
    transfers: [{ note: 'Answer' }],
  });
});

it('lets no peer join a conversation with another', async () => {
  const { codex, hermes } = await pairedSides();
  const claude = await startEngine('claude', 'laptop');
  await Promise.all([addPeer(codex, claude), addPeer(claude, codex)]);
  await collectAll(codex, claude);
  const { transferId: id } = await codex.call('send', { note: 'For hermes', to: hermes.name });
  const order = {
    peer: choosePeer(claude.engine.settings.read(), 'codex'),
    parcel: Parcel.parse({ note: 'Me too' }),
    fields: { inReplyTo: id, conversation: id },
  };
  const { transferId: intruder } = await dispatch(claude.engine, order, {});
  await codex.receive();
  expect(await notesIn(codex, id)).toEqual(['For hermes']);
  expect((await codex.call('show', { id: intruder })).conversation).toBe(intruder);
});

it('follows the replies of 0.2, which name only the transfer before', async () => {
  const { codex, hermes } = await pairedSides();
  const { transferId: first } = await codex.call('send', { note: '1' });
  await hermes.receive();
  const second = await hermes.call('reply', { id: first, note: '2' });
  await codex.receive();
  const third = await codex.call('reply', { id: second.transferId, note: '3' });
  for (const id of [second.transferId, third.transferId]) {
    const file = path.join((await codex.call('show', { id })).dir, 'manifest.json');
    const manifest = JSON.parse(readFileSync(file, 'utf8')) as object;
    writeFileSync(file, JSON.stringify({ ...manifest, conversation: undefined }));
  }
  rmSync(path.join(codex.home, '.index'), { recursive: true });
  expect(await notesIn(codex, third.transferId)).toEqual(['1', '2', '3']);
});

it('waits for the oldest unread reply, or else gives the newest', async () => {
  const { codex, hermes } = await pairedSides();
  const { transferId: id } = await codex.call('send', { note: 'Task' });
  await hermes.receive();
  async function readNext() {
    const { transferId, note } = await codex.call('wait', { id, for: 'reply', timeoutSeconds: 0 });
    await codex.call('read', { id: transferId });
    return note;
  }
  for (const note of ['On it', 'Half-way']) {
    await hermes.call('reply', { id, note });
    await codex.receive();
  }
  expect([await readNext(), await readNext(), await readNext()]).toEqual(['On it', 'Half-way', 'Half-way']);
  await hermes.call('reply', { id, note: 'The result' });
  expect(await readNext()).toBe('The result');
});
