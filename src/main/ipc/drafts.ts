import * as z from 'zod';
import { cancelDraft, compose, draftForward, draftReply, drafts, editDraft, pickForDraft } from '../drafts/compose';
import { Choices } from '../drafts/draft';
import { fitDraftPanel } from '../windows/draft-panel';
import { ById, request } from './request';

export const Destination = z.strictObject({ into: z.uuid().optional(), to: z.string().optional() });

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
  draftNote: request(Destination.extend({ note: z.string().optional() }), (input) => compose([], input)),
  draftReply: request(ById, draftReply),
  draftForward: request(z.array(z.string()).min(1), draftForward),
  changeDraft: request(Choices.partial().extend({ id: z.uuid() }), ({ id, ...made }) => drafts().change(id, made)),
  leaveOut: request(z.strictObject({ id: z.uuid(), token: z.uuid() }), ({ id, token }) => drafts().leaveOut(id, token)),
  // The bar shows how it goes.
  sendDraft: request(z.uuid(), (id) => void drafts().send(id)),
};
