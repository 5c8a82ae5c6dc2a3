import * as z from 'zod';
import { answerApproval, showCodexThread, stopCodex } from '../../integrations/codex/conversation';
import { hand, Handed, HandRequest, sendAnswer } from '../../integrations/codex/hand';
import { Sent } from '../../outbox/send';
import { Conversation } from '../../store/codex-item';
import { ById, Id, operation } from '../operation';

export const codexOperations = {
  hand: operation({
    summary: 'Gives a received transfer to the local Codex, or follows up in its thread. Returns when the turn ends.',
    input: HandRequest,
    output: Handed,
    run: hand,
  }),
  conversation: operation({
    summary: 'All that Codex has been asked, said and done about a transfer, with the approvals that it waits for.',
    input: ById,
    output: Conversation,
    run: showCodexThread,
  }),
  answerApproval: operation({
    summary: 'Accepts or declines, this once, an item whose status is `asking`.',
    input: z.strictObject({ id: Id, itemId: z.string(), approve: z.boolean() }),
    output: z.object({ approved: z.boolean() }),
    run: answerApproval,
  }),
  stopCodex: operation({
    summary: 'Interrupts the turn that this process is running on a transfer.',
    input: ById,
    output: z.object({ stopped: z.boolean() }),
    run: stopCodex,
  }),
  sendAnswer: operation({
    summary: 'Sends Codex’s latest answer to the peer as a reply.',
    input: ById,
    output: Sent,
    run: sendAnswer,
  }),
};
