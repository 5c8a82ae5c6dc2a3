import { actionsOf, standingOf } from '../../core/store/standing';
import type { Transfer } from '../../core/store/transfer';
import { createTranslator } from '..';

export const english = createTranslator().getFixedT('en');
export const korean = createTranslator().getFixedT('ko');

/** A transfer of `plan.md` that has been through these states, and is in the last. */
export function transferThrough(states: Transfer['state'][], rest: Partial<Transfer> = {}): Transfer {
  const at = '2026-12-31T09:00:00.000Z';
  const transfer: Omit<Transfer, 'standing' | 'actions'> = {
    transferId: '019b76da-a800-7c3e-9f41-5d2a8e6b0c17',
    ref: 'outbox/019b76da-a800-7c3e-9f41-5d2a8e6b0c17',
    conversation: '019b76da-a800-7c3e-9f41-5d2a8e6b0c17',
    direction: states[0] === 'received' ? 'in' : 'out',
    peer: 'hermes',
    state: states.at(-1) ?? 'packed',
    handedOff: states.includes('handedOff'),
    identity: 'proven',
    at,
    note: null,
    files: [],
    fileCount: 1,
    totalBytes: 4,
    roots: ['plan.md'],
    rootCount: 1,
    omitted: [],
    dir: '/store',
    payloadDir: null,
    timeline: states.map((state) => ({ state, at })),
    ...rest,
  };
  const facts = { ...transfer, isPeer: true, canBeAnswered: !transfer.plain, hasBytes: true };
  return { standing: standingOf(facts), actions: actionsOf(facts), ...transfer };
}
