import type { CodexItem } from '../../store/codex-item';
import { type Adapter, type Assignment, projectInstructions } from '../agents/adapter';
import { DEFAULT_PROMPT, GROUND_RULES } from '../agents/briefing';
import { runStopped } from '../agents/cut-short';
import { takeTurn } from './hand';
import { withoutRules } from './task-home';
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
    const take = (env: NodeJS.ProcessEnv) => takeTurn(engine, record, { ...turn, env }, signal);
    const { outcome, answer = '' } = await (work ? withoutRules(engine.configDir, turn.env, take) : take(turn.env));
    // The window can stop a turn by itself.
    if (outcome === 'stopped') throw runStopped();
    return answer;
  },
  check: (setting, { configDir }) => withoutRules(configDir, setting.env, (env) => trySandbox({ ...setting, env })),
};
