import { open, save } from '../card/perform';
import { markCardsUnread, markUnread } from '../card/reading';
import { startReply } from '../compose/reply';
import { act } from '../state/requests';
import { useSelection } from '../state/selection';
import { translator } from '../state/status';

/** The one transfer of a conversation that the person is in: the one whose files are open, or whose card has the focus. */
const transferInUse = () =>
  useSelection.getState().opened ?? document.activeElement?.closest<HTMLElement>('[data-ref]')?.dataset.ref;

/** The received transfers with files that a key acts on: the one in use, or else the newest of each selected card. */
async function withFiles(): Promise<string[]> {
  const inUse = transferInUse();
  if (inUse?.startsWith('inbox/')) return [inUse];
  const refs = [...useSelection.getState().refs];
  return (await act('wholeCards', { refs, filter: 'received', newestOnly: true, withFiles: true }))?.value.refs ?? [];
}

const hasSelection = () => useSelection.getState().refs.size > 0;

/** What the window's keys do with the selection. */
export const commands = {
  reply: startReply,
  save: async () => hasSelection() && save(translator.t, await withFiles()),
  open: async () => {
    const [ref] = useSelection.getState().refs.size === 1 ? await withFiles() : [];
    if (ref) await open(translator.t, ref);
  },
  markUnread: () => {
    const inUse = transferInUse();
    return inUse?.startsWith('inbox/') ? markUnread([inUse]) : markCardsUnread([...useSelection.getState().refs]);
  },
};
