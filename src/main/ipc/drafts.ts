import * as z from 'zod';
import {
  cancelDraft,
  compose,
  draftAgain,
  draftForward,
  drafts,
  editDraft,
  pickForDraft,
  startReply,
  withReply,
} from '../drafts/compose';
import { Choices } from '../drafts/draft';
import { status } from '../status/status';
import { fitDraftPanel } from '../windows/draft-panel';
import { ById, request } from './request';
import { requireCopy } from './working-copy';

export const Destination = z.strictObject({
  into: z.uuid().optional(),
  to: z.string().optional(),
  replyTo: z.string().optional(),
});

const Reply = ById.extend({ note: z.string() });

/** Puts the conversation's working copy in a draft, to go as changes. */
async function addCopy(draft: string, id: string) {
  const { dir } = await requireCopy(id);
  await drafts().add(draft, [dir]);
  drafts().change(draft, { changes: true });
}

/** Its card shows how it goes, so it has a bar only if files have to be packed, or it fails. */
const sendReply = ({ id, note, withCopy }: z.infer<typeof Reply> & { withCopy: boolean }) =>
  withReply(id, async (draft) => {
    drafts().change(draft, { note });
    if (withCopy) await addCopy(draft, id);
    const {
      items,
      withoutCopy,
      replyTo,
      conversation,
      to = [],
    } = status.getState().drafts.find((each) => each.id === draft) ?? {};
    void drafts().send(draft);
    // Changes that were kept out of this reply are kept out of the next one too.
    if (withoutCopy) drafts().start({ stage: 'open', surface: 'window', replyTo, conversation, to, withoutCopy });
    if (items?.length === 0) await drafts().dismiss(draft);
  });

/** Sends only the working copy's changes. A reply that is being written stays as it is. */
async function sendCopy({ id }: { id: string }) {
  const { dir } = await requireCopy(id);
  const draft = await startReply(id, { changes: true, isSeparate: true });
  await drafts().add(draft, [dir]);
  void drafts().send(draft);
}

/** All that a draft's bar offers, wherever it is drawn. */
export const barRequests = {
  draftShown: request(z.uuid(), (id) => drafts().shown(id)),
  editDraft: request(z.uuid(), editDraft),
  discardDraft: request(z.uuid(), (id) => drafts().discard(id)),
  dismissDraft: request(z.uuid(), (id) => drafts().dismiss(id)),
  cancelDraft: request(z.uuid(), cancelDraft),
  sendChanges: request(z.uuid(), (id) => drafts().sendChanges(id)),
  fitDraftPanel: request(z.number().positive(), fitDraftPanel),
};

export const draftRequests = {
  ...barRequests,
  pickForDraft: request(Destination.extend({ what: z.enum(['files', 'folder']) }), pickForDraft),
  draftNote: request(Destination.pick({ to: true }).extend({ note: z.string().optional() }), (input) =>
    compose([], input),
  ),
  writeReply: request(
    Reply.partial({ note: true }).extend({ withoutCopy: z.boolean().optional() }),
    ({ id, ...made }) => withReply(id, (draft) => drafts().change(draft, made)),
  ),
  sendReply: request(Reply.extend({ withCopy: z.boolean() }), sendReply),
  sendCopy: request(ById, sendCopy),
  dropEmptyDraft: request(z.uuid(), (id) => drafts().dropIfEmpty(id)),
  draftAgain: request(ById, draftAgain),
  draftForward: request(z.array(z.string()).min(1), draftForward),
  changeDraft: request(Choices.partial().extend({ id: z.uuid() }), ({ id, ...made }) => drafts().change(id, made)),
  leaveOut: request(z.strictObject({ id: z.uuid(), token: z.uuid() }), ({ id, token }) => drafts().leaveOut(id, token)),
  // The bar shows how it goes.
  sendDraft: request(z.uuid(), (id) => void drafts().send(id)),
};
