import { execFile } from 'node:child_process';
import { isUnrunnable, misuse, type Problem } from '../../system/errors';
import type { OwnCommand } from '../agents/own-command';

/** One system's way to keep a program running. */
export interface Manager {
  /** The file that defines the service, and its text. */
  file: string;
  define: (command: OwnCommand) => string;
  /** Starts it, afresh if it is running, and has it start by itself from now on. */
  start: () => Promise<void>;
  stop: () => Promise<void>;
  isRunning: () => Promise<boolean>;
  /** What will stop it that the person can prevent. */
  problem?: () => Promise<Problem | undefined>;
  /** A command that shows what it has printed. */
  logs: string;
}

interface Outcome {
  ok: boolean;
  /** What it printed or, if it failed, why. */
  output: string;
}

export function runTool(env: NodeJS.ProcessEnv, program: string, args: string[]): Promise<Outcome> {
  return new Promise((resolve) => {
    execFile(program, args, { env }, (error, stdout, stderr) => {
      const why = isUnrunnable(error) ? `${program} is not installed` : stderr || error?.message;
      resolve({ ok: !error, output: (error ? (why ?? '') : stdout).trim() });
    });
  });
}

export function requireDone({ ok, output }: Outcome, fix: string): void {
  if (!ok) throw misuse('service-failed', `The service manager could not do it (${output}).`, { fix });
}
