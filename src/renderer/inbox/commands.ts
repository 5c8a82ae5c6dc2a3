import { open, save } from '../card/perform';
import { markCardsUnread, markUnread } from '../card/reading';
import { showReplyBox } from '../compose/reply';
import { act } from '../state/requests';
import { showTab, useSelection } from '../state/selection';
import { translator } from '../state/status';

/** The transfer that the person is in: the one with a file on screen or its tabs open, or whose card has the focus. */
function inUse(): { ref?: string; path?: string } {
  const onScreen = document.querySelector<HTMLElement>('[data-file]');
  if (onScreen?.checkVisibility())
    return { ref: onScreen.dataset.ref, path: decodeURIComponent(onScreen.dataset.file ?? '') };
  const focused = document.activeElement?.closest<HTMLElement>('[data-ref]');
  return { ref: useSelection.getState().opened ?? focused?.dataset.ref };
}

/** The transfers that a key acts on: the one in use, or else of each selected card the newest that brought files. */
async function withFiles(): Promise<string[]> {
  const { ref } = inUse();
  if (ref) return [ref];
  const refs = [...useSelection.getState().refs];
  return (await act('wholeCards', { refs, filter: 'received', newestOnly: true, withFiles: true }))?.value.refs ?? [];
}

const hasSelection = () => useSelection.getState().refs.size > 0;

/** What the window's keys do with the selection. */
export const commands = {
  reply: showReplyBox,
  save: async () => hasSelection() && save(translator.t, await withFiles()),
  open: async () => {
    const { path } = inUse();
    const [ref] = useSelection.getState().refs.size === 1 ? await withFiles() : [];
    // What was sent has no folder to show, so one of its files has to be chosen.
    if (ref?.startsWith('outbox/') && path === undefined) showTab(ref, 'files');
    else if (ref) await open(translator.t, ref, path);
  },
  markUnread: () => {
    const { ref } = inUse();
    return ref?.startsWith('inbox/') ? markUnread([ref]) : markCardsUnread([...useSelection.getState().refs]);
  },
};
