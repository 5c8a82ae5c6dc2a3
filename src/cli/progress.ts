import type { Bus } from '../core/store/bus';
import type { Progress } from '../core/store/events';
import { formatBytes } from '../core/text/format';

const PHASES: Record<Progress['phase'], string> = {
  packing: 'Packing',
  handingOff: 'Handing off',
  receiving: 'Receiving',
  verifying: 'Verifying',
  saving: 'Saving',
};
const BAR_WIDTH = 20;

export function progressLine({ phase, done, total }: Progress, elapsedMs: number): string {
  const filled = Math.round((BAR_WIDTH * Math.min(done, total)) / (total || 1));
  const seconds = Math.ceil((elapsedMs * (total - done)) / done / 1000);
  const left = seconds < 90 ? `${seconds} s` : `${Math.round(seconds / 60)} min`;
  const amount = `${formatBytes(done)} of ${formatBytes(total)}${elapsedMs > 1000 && done > 0 ? `, about ${left} left` : ''}`;
  return `${PHASES[phase].padEnd(11)} [${'#'.repeat(filled).padEnd(BAR_WIDTH)}] ${amount}`;
}

/** Keeps one line on stderr for the first transfer under way, until the returned function is called. */
export function showProgress(bus: Bus): () => void {
  let shown: { transferId: string; phase: string; since: number } | undefined;
  const clear = () => {
    if (shown) process.stderr.write('\r\x1b[K');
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
    process.stderr.write(
      `\r${progressLine(event, performance.now() - shown.since).slice(0, (process.stderr.columns || 80) - 1)}\x1b[K`,
    );
  });
  return () => {
    unsubscribe();
    clear();
  };
}
