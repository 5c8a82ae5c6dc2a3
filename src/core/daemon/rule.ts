import { once } from 'node:events';
import { homedir } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { spawn } from 'cross-spawn';
import type { Engine } from '../engine';
import { timerMs } from '../integrations/codex/deadline';
import { hand } from '../integrations/codex/hand';
import { launchOf } from '../integrations/codex/launch';
import { replyWithText } from '../outbox/reply';
import type { ArrivalRule } from '../settings/schema';
import type { TransferRecord } from '../store/record';
import { describeTransfer } from '../store/transfer';
import { hasCode, misuse, refused } from '../system/errors';
import { killTree } from '../system/kill';
import { formatBytes } from '../text/format';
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
    keepOutput: rule.reply ?? false,
    signal,
  }).catch((error: unknown) => Promise.reject(signal.aborted ? ruleInterrupted() : (error as Error)));
  if (output.trim()) await replyWithText(engine, to, output.trimEnd(), { signal });
}

const OUTPUT_BYTES = 16 * 2 ** 20;
const GRACE_MS = 2000;

export interface RuleCommand {
  command: string;
  args: string[];
  env: NodeJS.ProcessEnv;
  input: string;
  /** Otherwise what it prints is dropped. */
  keepOutput: boolean;
  timeoutSeconds: number;
  signal: AbortSignal;
}

const failed = (detail: string) =>
  refused('rule-failed', `The rule's command ${detail}`, { fix: 'Try it in a terminal.', params: { detail } });

/** Runs the user's command, with no shell and away from the payload, and gives what it printed. */
export async function runCommand({ command: program, args, ...command }: RuleCommand): Promise<string> {
  // A process group of its own, so that stopping it also stops what it started.
  const detached = process.platform !== 'win32';
  const child = spawn(program, args, { env: command.env, cwd: homedir(), detached, windowsHide: true });
  const closed = new Promise((resolve) => child.on('close', resolve));
  const tooMuch = new AbortController();
  const output: Buffer[] = [];
  let bytes = 0;
  let lastWords = '';
  child.stdout.on('data', (chunk: Buffer) => {
    if (!command.keepOutput) return;
    if ((bytes += chunk.length) > OUTPUT_BYTES) tooMuch.abort();
    else output.push(chunk);
  });
  child.stderr.setEncoding('utf8').on('data', (chunk: string) => (lastWords = (lastWords + chunk).slice(-500)));
  // A command needn't read its input.
  child.stdin.on('error', () => undefined).end(command.input);

  // What it leaves running in the background may hold its pipes open for good.
  const drained = () => Promise.race([closed, sleep(GRACE_MS, undefined, { ref: false })]);

  const timeout = AbortSignal.timeout(timerMs(command.timeoutSeconds));
  try {
    await once(child, 'exit', { signal: AbortSignal.any([command.signal, timeout, tooMuch.signal]) });
    await drained();
    tooMuch.signal.throwIfAborted();
  } catch (error) {
    killTree(child, 'SIGTERM', { detached });
    await drained();
    killTree(child, 'SIGKILL', { detached });
    if (tooMuch.signal.aborted) throw failed(`printed more than ${formatBytes(OUTPUT_BYTES)}.`);
    if (timeout.aborted) throw failed(`was stopped after ${command.timeoutSeconds} seconds.`);
    if (!hasCode(error, 'ENOENT')) throw error;
    throw misuse('rule-missing', `The rule's command \`${program}\` was not found.`, {
      fix: 'Set the rule again with the program’s full path, and each argument as a word of its own.',
      params: { command: program },
    });
  } finally {
    for (const pipe of [child.stdout, child.stderr]) pipe.destroy();
  }
  if (child.exitCode === 0) return Buffer.concat(output).toString();
  const words = lastWords.trim();
  throw failed(`ended with ${child.signalCode ?? `status ${String(child.exitCode)}`}${words && `, saying: ${words}`}.`);
}
