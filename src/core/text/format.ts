const UNITS = ['B', 'kB', 'MB', 'GB', 'TB'];

/** A size in decimal units, as file managers show it: `840 kB`, `6.1 MB`. */
export function formatBytes(bytes: number): string {
  let value = bytes;
  let unit = 0;
  while (value >= 999.5 && unit < UNITS.length - 1) [value, unit] = [value / 1000, unit + 1];
  return `${Number(value.toFixed(value < 10 ? 1 : 0))} ${UNITS[unit] ?? ''}`;
}

/** The ending of a transfer ID that people see and type. */
export const shortId = (transferId: string) => transferId.slice(-8);

/** `1 file`, `1200 files`. English only: the window has its own translations. */
export const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** `hermes on server`, or the one word if a side is named after its machine. */
export const partyName = ({ name, node }: { name: string; node: string }) =>
  name === node ? name : `${name} on ${node}`;

/** Whether a run that was last known to be working should have ended by now. */
export const isOverdue = (run: { overdueAt?: string } | undefined, now = Date.now()) =>
  Date.parse(run?.overdueAt ?? '') <= now;
