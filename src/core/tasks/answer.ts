import { homedir } from 'node:os';
import path from 'node:path';
import type { Engine } from '../engine';
import { markRead } from '../inbox/acknowledge';
import { replyWithText } from '../outbox/reply';
import { runDirOf } from '../settings/places';
import type { ArrivalRule } from '../settings/schema';
import { findRecord } from '../store/find';
import type { TransferRecord } from '../store/record';
import { eventsSince, lastEvent } from '../store/timeline';
import { errorOf, refused } from '../system/errors';
import { makeFolder } from '../system/files';
import { outcomeOf, runAgent } from './run';

/** Under its working folder an agent reads unasked, and obeys any AGENTS.md or CLAUDE.md: so never home, nor a payload. */
function workingFolder(engine: Engine, record: TransferRecord, { action }: ArrivalRule): string {
  if (action === 'command') return homedir();
  if (action === 'codex') return record.dir;
  const empty = path.join(runDirOf(engine.configDir), 'agent');
  makeFolder(empty);
  return empty;
}

/** Runs a rule that has no leave to edit. If it is to reply, exactly one reply comes of the run, or this throws. */
export async function answerArrival(engine: Engine, record: TransferRecord, rule: ArrivalRule, signal: AbortSignal) {
  const id = record.ref;
  const { words, problem } = await runAgent(engine, record, rule, { cwd: workingFolder(engine, record, rule), signal });
  if (problem) throw errorOf(problem);
  if (rule.action !== 'command') await markRead(engine, { id });
  const sinceStart = eventsSince(findRecord(engine.store(), id).events, 'jobStarted');
  const repliedItself = sinceStart.some((entry) => entry.event === 'replied' && entry.automatic);
  if (!rule.reply || repliedItself) return;
  if (!words.trim()) {
    throw refused('rule-no-answer', 'The arrival rule ended without an answer.', {
      fix: 'Check its prompt, or that its command prints one.',
    });
  }
  // No signal: a stop that comes now is too late, and the answer still goes.
  const call = { caller: 'rule', transferId: lastEvent(record.events, 'jobStarted')?.replyId } as const;
  await replyWithText(engine, { id, automatic: true, outcome: outcomeOf(record, undefined) }, words.trimEnd(), call);
}
