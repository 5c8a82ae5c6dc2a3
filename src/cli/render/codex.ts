import type { CodexItem } from '../../core/store/codex-item';
import { printableLine, printable } from '../../core/text/printable';
import { lines, quoted } from './layout';

const STEPS = {
  command: { label: 'run', question: 'Codex asks to run this outside its sandbox:' },
  fileChange: { label: 'change', question: 'Codex asks to change these files:' },
  tool: { label: 'call', question: 'Codex asks to use this tool:' },
};

const stepOf = ({ kind }: CodexItem) => (Object.hasOwn(STEPS, kind) ? STEPS[kind as keyof typeof STEPS] : undefined);

/** All of what would be done, set off so that none of it can pass for our own words. */
export const questionText = (item: CodexItem) =>
  lines(
    stepOf(item)?.question,
    quoted(item.text),
    item.detail && quoted(item.detail),
    item.reason && `It says: ${printableLine(item.reason)}`,
    'Allow it, this once? [y/N] ',
  );

/** Writes Codex's words as they come, and a line for each step when it begins and if it goes wrong. */
export function streamItems(out: { words: (text: string) => void; steps: (text: string) => void }) {
  const seen = new Map<string, CodexItem>();
  return (item: CodexItem): void => {
    const before = seen.get(item.id);
    seen.set(item.id, item);
    const step = stepOf(item);
    if (item.kind === 'message') {
      const ending = item.status !== 'running' && item.text ? '\n' : '';
      out.words(printable(item.text).slice(printable(before?.text ?? '').length) + ending);
    } else if (step && item.status !== before?.status) {
      const wentWrong = ['failed', 'declined', 'stopped'].includes(item.status);
      if (wentWrong || !before) out.steps(`[${wentWrong ? item.status : step.label}] ${printableLine(item.text)}\n`);
    }
  };
}
