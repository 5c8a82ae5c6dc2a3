import { readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import type { Engine } from '../../engine';
import type { ArrivalRule } from '../../settings/schema';
import type { TransferRecord } from '../../store/record';
import type { Transfer } from '../../store/transfer';
import { misuse } from '../../system/errors';
import { decodeText } from '../../text/decode';
import type { Preparation } from './briefing';
import type { Setting } from './process';

/** Leave to edit the working folder, and to run commands in the agent's own sandbox. */
export interface Work extends Preparation {
  /** Writable too, for temporary files. */
  scratch: string;
  network: boolean;
}

/** One run of a rule, as the runner gives it to an adapter. */
export interface Assignment extends Setting {
  record: TransferRecord;
  transfer: Transfer;
  rule: ArrivalRule;
  signal: AbortSignal;
  /** Absent unless it is a task. */
  work?: Work;
  /** The agent's session for this conversation. If the agent no longer has it, the adapter starts another. */
  session?: string;
  /** What to say to a session that is resumed, or to a new one, which must be told the conversation so far. */
  message: (isResumed: boolean) => string;
  /** Called as soon as the session is known, so that a run that is cut short is remembered too. */
  onSession: (id: string) => void;
  /** Called with each command or edit that needed an approval, and so was declined. */
  onDeclined: (what: string) => void;
  /** Called with what it has said, which is sent if the run doesn't finish. */
  onWords: (text: string) => void;
}

/** All that differs between Codex, Hermes Agent, Claude Code and a command. */
export interface Adapter {
  /** Runs it to its end, and gives its last message. */
  run: (engine: Engine, assignment: Assignment) => Promise<string>;
  /** Throws what keeps it, or its sandbox, from starting a task. No model is asked. */
  check: (setting: Setting, engine: Pick<Engine, 'configDir'>) => Promise<void>;
}

export const sandboxMissing = (title: string, detail: string) =>
  misuse('sandbox-missing', `The sandbox of ${title} can’t start: ${detail.trim().replace(/\.?$/, '.')}`, {
    fix: 'Nothing runs unattended without it. Mend that, then try again.',
    params: { title, detail },
  });

const MOST_INSTRUCTION_BYTES = 256 * 1024;

/** The first of these files that a project has. An agent that ignores a project's settings doesn't read them by itself. */
export async function projectInstructions(dir: string, ...names: string[]): Promise<string> {
  for (const file of names.map((name) => path.join(dir, name))) {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats?.isFile() || stats.size > MOST_INSTRUCTION_BYTES) continue;
    return (await decodeText(readFileSync(file)))?.text ?? '';
  }
  return '';
}
