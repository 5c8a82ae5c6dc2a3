import { accessSync, constants } from 'node:fs';
import path from 'node:path';
import { ruleReplies } from '../../settings/schema';
import { refused } from '../../system/errors';
import type { Adapter } from './adapter';
import { endedWith, type Failures, runProgram } from './process';
import { commandMissing } from './program';

const COMMAND: Failures = {
  missing: commandMissing,
  failed: (detail) =>
    refused('rule-failed', `The rule's command ${detail}`, { fix: 'Try it in a terminal.', params: { detail } }),
};

/** Runs the user's own command, and gives what it printed. */
export async function runCommand(invocation: Parameters<typeof runProgram>[0]): Promise<string> {
  const { stdout, stderr, ending } = await runProgram(invocation, COMMAND);
  if (ending) throw COMMAND.failed(endedWith(ending, stderr));
  return stdout;
}

function isRunnable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return path.isAbsolute(file);
  } catch {
    return false;
  }
}

/** A command gets the transfer as one line of JSON. It keeps its own memory, if it needs one, by `conversation`. */
export const commandAdapter: Adapter = {
  run(_engine, assignment) {
    const { rule, transfer, work, onWords } = assignment;
    return runCommand({
      ...assignment,
      args: rule.action === 'command' ? rule.command.slice(1) : [],
      input: `${JSON.stringify({ ...transfer, prompt: rule.prompt, overridden: work?.overridden })}\n`,
      dropOutput: !ruleReplies(rule),
      onEnd: ({ stdout }) => onWords(stdout),
    });
  },
  check: ({ command }) => (isRunnable(command) ? Promise.resolve() : Promise.reject(commandMissing(command))),
};
