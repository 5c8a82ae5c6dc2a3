import type { CodexItem } from '../../store/codex-item';
import { type Adapter, type Assignment, projectInstructions } from '../agents/adapter';
import { DEFAULT_PROMPT, GROUND_RULES } from '../agents/briefing';
import { runStopped } from '../agents/cut-short';
import { takeTurn } from './hand';
import { withoutRules } from './saved-rules';
import { trySandbox } from './turn';

function report({ kind, status, text }: CodexItem, { onWords, onDeclined }: Assignment): void {
  if (kind === 'message' && status === 'done') onWords(text);
  if (status === 'declined') onDeclined(kind === 'fileChange' ? `Edit ${text}` : text);
}

export const codexAdapter: Adapter = {
  async run(engine, assignment) {
    const { record, transfer, rule, work, cwd, session, message, onSession, signal } = assignment;
    const prompt = rule.prompt?.trim() || DEFAULT_PROMPT;
    const turn = {
      ...assignment,
      byRule: true,
      threadId: session,
      readsUnasked: transfer.fileCount > 0,
      // Codex reads no AGENTS.md in a folder that it doesn't trust.
      instructions: work ? await projectInstructions(cwd, 'AGENTS.md', 'CLAUDE.md') : GROUND_RULES,
      prompt: work ? (transfer.note ?? '') : prompt,
      messages: (isResumed: boolean) => (work ? [message(isResumed)] : [message(isResumed), prompt]),
      onStarted: onSession,
      onItem: (item: CodexItem) => report(item, assignment),
    };
    const { outcome, answer = '' } = await takeTurn(engine, record, turn, signal);
    // The window can stop a turn by itself.
    if (outcome === 'stopped') throw runStopped();
    return answer;
  },
  check: (setting, { configDir }) =>
    withoutRules({ ...setting, configDir }, (env) => trySandbox({ ...setting, env }, configDir)),
};
