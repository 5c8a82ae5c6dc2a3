import * as z from 'zod';
import { announceEndOfTurn } from '../desktop/approvals';
import { asTask } from '../status/tasks';
import { call } from '../worker/owner';
import { ById, Nothing, operation, request } from './request';

export const agentRequests = {
  hand: request(ById.extend({ prompt: z.string().optional() }), (input) => {
    const turn = call('hand', { ...input, canApprove: true });
    turn.then(
      () => announceEndOfTurn(input.id, 'ended'),
      () => announceEndOfTurn(input.id, 'failed'),
    );
    return turn;
  }),
  conversation: operation('conversation', 'id'),
  answerApproval: operation('answerApproval', 'id', 'itemId', 'approve'),
  stopCodex: operation('stopCodex', 'id'),
  sendAnswer: operation('sendAnswer', 'id'),
  rerun: operation('rerun', 'id'),

  agents: request(Nothing, () => call('agents', {})),
  installAgent: operation('installAgent', 'agent'),
  uninstallAgent: operation('uninstallAgent', 'agent'),

  connectTelegram: operation('connectTelegram', 'token', 'chatId', 'findChat'),
  disconnectTelegram: request(Nothing, () => call('disconnectTelegram', {})),
  forward: request(ById, ({ id }) => asTask('telegram', [id], () => call('forward', { id }))),
};
