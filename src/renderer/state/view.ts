import { create } from 'zustand';
import type { Input } from '../../core/api';
import type { Route } from '../../main/windows/inbox';

export type Filter = Exclude<Input<'list'>['filter'], 'received' | undefined>;
export type SettingsTab = 'general' | 'peers' | 'folders' | 'storage' | 'agents';

export type Sheet =
  | { kind: 'settings'; tab: SettingsTab }
  | { kind: 'verdict'; id: string }
  | { kind: 'draft'; id: string }
  | { kind: 'get'; peerId?: string }
  | { kind: 'keys' }
  | { kind: 'about' };

/** What the person is looking at. This is all the state that the window keeps for itself. */
interface View {
  filter: Filter;
  search: string;
  sheet?: Sheet;
  /** The ID of a card to bring into view. */
  wanted?: string;
  /** Files are being held over the window, and perhaps over one peer, or over the pane of an open reply box. */
  dropping?: { on?: string; asReply?: boolean };
  /** The ID of the draft that the reply box is showing. */
  inReplyBox?: string;
}

export const useView = create<View>(() => ({ filter: 'all', search: '' }));

export const openSheet = (sheet: Sheet) => useView.setState({ sheet });
export const closeSheet = () => useView.setState({ sheet: undefined });

/** For the end of a slow action, by when another sheet may be open. */
export function closeSheetOf(id: string): void {
  const { sheet } = useView.getState();
  if (sheet && 'id' in sheet && sheet.id === id) closeSheet();
}

export function openDraftId(): string | undefined {
  const { sheet } = useView.getState();
  return sheet?.kind === 'draft' ? sheet.id : undefined;
}

/** A sheet that is being written in is not put away for a key, or for a click on a notification. */
export const isWrittenIn = (sheet: Sheet | undefined) => sheet?.kind === 'verdict' || sheet?.kind === 'draft';

function viewAt(route: Route, { sheet }: View): Partial<View> {
  const kept = isWrittenIn(sheet) ? sheet : undefined;
  switch (route.to) {
    case 'inbox':
      return { filter: 'all', search: '', sheet: kept };
    case 'card':
      return { filter: route.quarantined ? 'quarantine' : 'all', search: '', sheet: kept, wanted: route.id };
    case 'settings':
      return { sheet: kept ?? { kind: 'settings', tab: 'general' } };
    case 'draft':
      return { sheet: { kind: 'draft', id: route.id } };
  }
}

export const follow = (route: Route) => useView.setState((view) => viewAt(route, view));
