export interface BackOff {
  firstMs: number;
  longestMs: number;
}

/** How long to pause after this many failures in a row. Each doubles the pause, up to the longest. */
export const pauseAfter = (failures: number, { firstMs, longestMs }: BackOff) =>
  Math.min(firstMs * 2 ** Math.max(0, failures - 1), longestMs);
