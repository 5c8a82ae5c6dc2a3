import type { Bus, Progress } from '../core/store/events';
import { type Progress as Amount, throttled } from '../core/system/pace';
import { formatBytes } from '../core/text/format';

const PHASES: Record<Progress['phase'], string> = {
  packing: 'Packing',
  handingOff: 'Handing off',
  receiving: 'Receiving',
  verifying: 'Verifying',
  saving: 'Saving',
};
const BAR_WIDTH = 20;

function bar(label: string, { done, total }: Amount, elapsedMs: number, show: (amount: number) => string): string {
  const filled = Math.round((BAR_WIDTH * Math.min(done, total)) / (total || 1));
  const seconds = Math.ceil((elapsedMs * (total - done)) / done / 1000);
  const left = seconds < 90 ? `${seconds} s` : `${Math.round(seconds / 60)} min`;
  const amount = `${show(done)} of ${show(total)}${elapsedMs > 1000 && done > 0 ? `, about ${left} left` : ''}`;
  return `${label.padEnd(11)} [${'#'.repeat(filled).padEnd(BAR_WIDTH)}] ${amount}`;
}

export const progressLine = (progress: Progress, elapsedMs: number) =>
  bar(PHASES[progress.phase], progress, elapsedMs, formatBytes);

export const draw = (line: string) =>
  process.stderr.write(`\r${line.slice(0, (process.stderr.columns || 80) - 1)}\x1b[K`);

/** Keeps one line on stderr while an operation goes through many transfers, and clears it at the last. */
export function showCount(): (amount: Amount) => void {
  const since = performance.now();
  const show = (amount: Amount) =>
    draw(amount.done < amount.total ? bar('Transfers', amount, performance.now() - since, String) : '');
  return throttled(show, { quietAtFirst: true });
}

/** Keeps one line on stderr for the first transfer under way, until the returned function is called. */
export function showProgress(bus: Bus): () => void {
  let shown: { transferId: string; phase: string; since: number } | undefined;
  const clear = () => {
    if (shown) draw('');
    shown = undefined;
  };
  const unsubscribe = bus.subscribe((event) => {
    if (event.type !== 'progress' && event.type !== 'completed') return;
    if (shown && shown.transferId !== event.transferId) return;
    if (event.type === 'completed') {
      clear();
      return;
    }
    if (shown?.phase !== event.phase) shown = { ...event, since: performance.now() };
    draw(progressLine(event, performance.now() - shown.since));
  });
  return () => {
    unsubscribe();
    clear();
  };
}
