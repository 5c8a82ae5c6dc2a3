import * as z from 'zod';
import { ConversationPage, showConversation } from '../../tasks/conversation';
import { Id, operation } from '../operation';

export const taskOperations = {
  showConversation: operation({
    summary: 'The conversation that a transfer is in, oldest first. Showing is not reading.',
    input: z.strictObject({
      id: Id,
      offset: z.int().nonnegative().optional(),
      limit: z.int().nonnegative().optional(),
    }),
    output: ConversationPage,
    run: (engine, input) => showConversation(engine.store(), input),
  }),
};
