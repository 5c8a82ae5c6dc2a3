import type { Call } from '../../api/operation';
import type { Engine } from '../../engine';
import { replyWithText } from '../../outbox/reply';
import { findRecord } from '../../store/find';
import { refused } from '../../system/errors';
import { tryLock } from '../../system/lock';
import { shortId } from '../../text/format';
import { loadSaved, save, turnLock } from './conversation';
import { codexBusy, noAnswer } from './problems';

export async function sendAnswer(engine: Engine, { id, automatic }: { id: string; automatic?: boolean }, call: Call) {
  const record = findRecord(engine.store(), id, 'inbox');
  const release = tryLock(turnLock(engine, record));
  if (!release) throw codexBusy();
  try {
    const saved = loadSaved(record);
    if (saved.answer === undefined) throw noAnswer();
    if (saved.sentAs) throw refused('answer-sent', `This answer has been sent already, as ${shortId(saved.sentAs)}.`);
    const sent = await replyWithText(engine, { id: record.ref, automatic }, saved.answer, call);
    save(record, { ...saved, sentAs: sent.transferId });
    return sent;
  } finally {
    release();
    engine.bus.publish({ type: 'codex', transferId: record.transferId });
  }
}
