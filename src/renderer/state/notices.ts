import { create } from 'zustand';
import type { Problem } from '../../core/system/errors';

/** The result of the person's last action. Good news leaves by itself; the rest stays until dismissed. */
export type Notice = { tone: 'good' | 'warn'; text: string } | { tone: 'bad'; problem: Problem };

const GOOD_NEWS_MS = 4000;

export const useNotice = create<{ notice?: Notice }>(() => ({}));
export const dismissNotice = () => useNotice.setState({ notice: undefined });

export function tell(notice: Notice): void {
  useNotice.setState({ notice });
  if (notice.tone === 'good') setTimeout(() => useNotice.getState().notice === notice && dismissNotice(), GOOD_NEWS_MS);
}
