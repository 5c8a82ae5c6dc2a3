import { create } from 'zustand';
import { createTranslator } from '../../locales';
import type { Status } from '../../main/status/status';

export const translator = createTranslator();

/** Main's status, as last pushed. Only problems are drawn until it has `loaded`, and every field is there by then. */
export const useStatus = create(
  () => ({ loaded: false, problems: [] as Status['problems'], drafts: [] as Status['drafts'] }) as Status,
);

export function updateStatus(changes: Partial<Status>): void {
  if (changes.language) {
    document.documentElement.lang = changes.language;
    void translator.changeLanguage(changes.language);
  }
  useStatus.setState(changes);
}

export type Peer = Status['peers'][number];
export const useDefaultPeer = (): Peer | undefined => useStatus((status) => status.peers[0]);

export const useWork = (id: string) => useStatus((status) => status.work.find((each) => each.transferId === id));
