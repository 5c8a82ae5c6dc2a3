import { homedir } from 'node:os';
import path from 'node:path';
import type { Engine } from '../engine';
import { markRead } from '../inbox/acknowledge';
import { arrivalPrompt } from '../integrations/agents/briefing';
import { agentLaunch, launchOf } from '../integrations/agents/program';
import { ASK, runCommand } from '../integrations/agents/run';
import { hand, sendAnswer } from '../integrations/codex/hand';
import { replyWithText } from '../outbox/reply';
import { runDirOf } from '../settings/places';
import type { ArrivalRule } from '../settings/schema';
import { findRecord } from '../store/find';
import type { TransferRecord } from '../store/record';
import { eventsSince } from '../store/timeline';
import { describeTransfer } from '../store/transfer';
import { refused } from '../system/errors';
import { makeFolder } from '../system/files';
import { ruleInterrupted } from './jobs';

/** Gives the transfer to the rule's agent or command, and returns what that answered. */
async function ask(engine: Engine, record: TransferRecord, rule: ArrivalRule, signal: AbortSignal) {
  const { prompt } = rule;
  const id = record.ref;
  if (rule.action === 'codex') {
    const { outcome, answer } = await hand(engine, { id, prompt, automatic: true }, { signal });
    if (outcome === 'stopped') throw ruleInterrupted();
    return answer ?? '';
  }
  const transfer = describeTransfer(engine.store(), record);
  if (rule.action === 'command') {
    const [program = '', ...args] = rule.command;
    const input = `${JSON.stringify({ ...transfer, prompt })}\n`;
    const launch = launchOf(engine, program, true);
    return runCommand({ ...launch, args, input, cwd: homedir(), dropOutput: !rule.reply, signal });
  }
  // Under its working folder an agent reads unasked, and obeys any AGENTS.md or CLAUDE.md: so not home, nor the store.
  const cwd = path.join(runDirOf(engine.configDir), 'agent');
  makeFolder(cwd);
  const setting = { ...agentLaunch(engine, rule.action, true), cwd, signal };
  const answer = await ASK[rule.action](setting, arrivalPrompt(transfer, rule));
  await markRead(engine, { id });
  return answer;
}

/** Runs a peer's rule for one transfer. If it is to reply, exactly one reply comes of the run, or this throws. */
export async function runRule(engine: Engine, record: TransferRecord, rule: ArrivalRule, signal: AbortSignal) {
  const answer = await ask(engine, record, rule, signal).catch((error: unknown) => {
    throw signal.aborted ? ruleInterrupted() : error;
  });
  const sinceStart = eventsSince(findRecord(engine.store(), record.ref).events, 'jobStarted');
  const repliedItself = sinceStart.some((entry) => entry.event === 'replied' && entry.automatic);
  if (!rule.reply || repliedItself) return;
  if (!answer.trim()) {
    throw refused('rule-no-answer', 'The arrival rule ended without an answer.', {
      fix: 'Check its prompt, or that its command prints one.',
    });
  }
  const to = { id: record.ref, automatic: true };
  // Codex's conversation keeps which reply carried its answer.
  if (rule.action === 'codex') await sendAnswer(engine, to, { signal });
  else await replyWithText(engine, to, answer.trimEnd(), { signal });
}
