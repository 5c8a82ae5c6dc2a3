import { describe, expect, it } from 'vitest';
import { checkModel, type Step } from './testing/model';

/** `renameSelf 1 3` is that action on side 1, with pick 3. */
const script = (text: string) =>
  text.split(', ').map((step): Step => {
    const [action, side = 0, pick = 0] = step.split(' ');
    return { action, side: Number(side), pick: Number(pick) } as Step;
  });

describe('any sequence of commands over three sides', () => {
  it.each([
    ['a name is reused while a send is queued', 'goAway 1, send, renamePeer 0 6, renameSelf 1 3, renamePeer 0 3'],
    ['a peer is renamed with an ack outstanding', 'send, deliverAll 1, renameSelf 1 3, followRename, deliverAll 1'],
    ['this side is renamed with an ack outstanding', 'send, deliverAll 1, deliverAll, read, renameSelf 0 3'],
    [
      'this side takes the name of a peer that owes it an ack',
      'send 0 1, renamePeer 0 15, deliverAll, read, deliverOne, renameSelf 0 14',
    ],
    ['a cancelled send is resent', 'goAway 1, send, cancel, comeBack 1, resend'],
    ['what was quarantined is deleted', 'send, deliverAll 1, quarantine, lose, deliverAll, delete'],
    ['a transfer is quarantined after its ack', 'send, deliverAll 1, deliverAll, quarantine'],
    ['acks overtake each other', 'send, deliverAll 1, quarantine, release, deliverOne 0 2, deliverOne 0 1, repeat 0 1'],
    ['this side is renamed before a release', 'send, deliverAll 1, quarantine, renameSelf 1 3, release'],
    ['an ack is lost and a repeat arrives damaged', 'send, repeat 1, lose, damage 1'],
    ['a peer is removed and added again', 'send, deliverAll 1, removePeer, deliverAll, addPeer'],
  ])('keeps its promises when %s', async (_, steps) => {
    expect(await checkModel({ seed: 1, numRuns: 1, examples: [script(steps)] })).toBe(1);
  });

  it('keeps its promises at random', { timeout: 180_000 }, async () => {
    expect(await checkModel({ seed: 1, numRuns: 60 })).toBe(60);
  });
});
