import * as z from 'zod';
import { ask, Asked, AskRequest } from '../../daemon/ask';
import { Sent } from '../../outbox/send';
import { ConversationPage, showConversation } from '../../tasks/conversation';
import { giveTask, TaskRequest } from '../../tasks/give';
import { Id, operation } from '../operation';

export const taskOperations = {
  giveTask: operation({
    summary: 'Sends a task, with a folder as changes wherever it can go so. `run` in `show` then says how it stands.',
    input: TaskRequest,
    output: Sent.extend({ paths: z.array(z.string()).describe('What went, which a follow-up need not have named') }),
    run: giveTask,
  }),
  ask: operation({
    summary:
      'Gives a task, and returns the reply that ends its run, which is `unfinished` if the run failed or was stopped.',
    input: AskRequest,
    output: Asked,
    run: ask,
  }),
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
