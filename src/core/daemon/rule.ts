import { homedir } from 'node:os';
import type { Engine } from '../engine';
import { launchOf } from '../integrations/agents/program';
import { runCommand } from '../integrations/agents/run';
import { hand } from '../integrations/codex/hand';
import { replyWithText } from '../outbox/reply';
import type { ArrivalRule } from '../settings/schema';
import type { TransferRecord } from '../store/record';
import { describeTransfer } from '../store/transfer';
import { ruleInterrupted } from './jobs';

export async function runRule(engine: Engine, record: TransferRecord, rule: ArrivalRule, signal: AbortSignal) {
  const to = { id: record.ref, automatic: true };
  if (rule.action === 'codex') {
    const { outcome } = await hand(engine, { ...to, prompt: rule.prompt, reply: rule.reply }, { signal });
    if (outcome === 'stopped') throw ruleInterrupted();
    return;
  }
  const [program = '', ...args] = rule.command;
  const output = await runCommand({
    ...launchOf(engine, program, true),
    args,
    input: `${JSON.stringify(describeTransfer(engine.store(), record))}\n`,
    cwd: homedir(),
    dropOutput: !rule.reply,
    signal,
  }).catch((error: unknown) => Promise.reject(signal.aborted ? ruleInterrupted() : (error as Error)));
  if (output.trim()) await replyWithText(engine, to, output.trimEnd(), { signal });
}
