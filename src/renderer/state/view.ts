import { create } from 'zustand';
import type { Input } from '../../core/api';
import type { Transfer } from '../../core/store/transfer';
import type { DraftItem } from '../../main/files/draft';
import type { Route } from '../../main/windows/inbox';
import { tell } from './notices';

export type Filter = Exclude<Input<'list'>['filter'], 'received' | undefined>;
export type SettingsTab = 'general' | 'peers' | 'folders' | 'agents';

export type Sheet =
  | { kind: 'settings'; tab: SettingsTab }
  | { kind: 'verdict'; id: string }
  | { kind: 'draft'; items: DraftItem[]; note?: string; to?: string; replyTo?: Transfer };

/** What the person is looking at. This is all the state that the window keeps for itself. */
interface View {
  filter: Filter;
  search: string;
  sheet?: Sheet;
  /** The ID of a card to bring into view. */
  wanted?: string;
  /** Files are being held over the window. */
  dropping: boolean;
}

export const useView = create<View>(() => ({ filter: 'all', search: '', dropping: false }));

export const openSheet = (sheet: Sheet) => useView.setState({ sheet });
export const closeSheet = () => useView.setState({ sheet: undefined });

function viewAt(route: Exclude<Route, { to: 'problem' }>, { sheet }: View): Partial<View> {
  const draft = sheet?.kind === 'draft' ? sheet : undefined;
  // A half-written note or verdict is not thrown away for a click on a notification.
  const kept = sheet?.kind === 'verdict' ? sheet : draft;
  switch (route.to) {
    case 'inbox':
      return { filter: 'all', search: '', sheet: kept };
    case 'card':
      return { filter: route.quarantined ? 'quarantine' : 'all', search: '', sheet: kept, wanted: route.id };
    case 'settings':
      return { sheet: kept ?? { kind: 'settings', tab: 'general' } };
    case 'draft':
      return { sheet: { ...draft, kind: 'draft', items: [...(draft?.items ?? []), ...route.items] } };
  }
}

export function follow(route: Route): void {
  if (route.to === 'problem') tell({ tone: 'bad', problem: route.problem });
  else useView.setState((view) => viewAt(route, view));
}
