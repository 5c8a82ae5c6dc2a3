import type { Transfer } from '../core/store/transfer';
import type { Contents, Draft } from '../main/drafts/draft';

/* What main and the pages must both say of a draft. */

/** It will be sent unless the person stops it. */
export const isPending = ({ stage }: Draft) => stage === 'previewing' || stage === 'ready' || stage === 'counting';

export const isEmpty = ({ items, note }: Draft) => items.length === 0 && !note.trim();

type Folder = Pick<Draft, 'changes'> & { contents?: Pick<Contents, 'isProject' | 'changed'> };

/** Until the person chooses, a project goes as changes and any other folder whole. */
export const wantsChanges = ({ changes, contents }: Folder) => changes ?? !!contents?.isProject;

/** It wants to, and a peer has an earlier version to start from. */
export const goesAsChanges = (draft: Folder) => draft.contents?.changed !== undefined && wantsChanges(draft);

/** It is a folder that would go as changes, and has none. */
export const isUnchanged = (draft: Draft) =>
  goesAsChanges(draft) && draft.contents?.changed === 0 && !draft.contents.isWholeForSome;

/** The draft that a conversation's reply box holds. */
export const boxDraftIn = (
  drafts: Draft[],
  { conversation, peerId }: Partial<Pick<Transfer, 'conversation' | 'peerId'>>,
) =>
  drafts.findLast(
    (draft) =>
      draft.stage === 'open' &&
      !draft.isSeparate &&
      !!conversation &&
      draft.conversation === conversation &&
      draft.to[0] === peerId,
  );
