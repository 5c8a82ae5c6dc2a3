import * as z from 'zod';
import type { Transfer } from '../../core/store/transfer';
import { sendOrCarryOn } from './long-sends';
import { pageOfItems, pageOfText } from './pages';
import { AbsolutePath } from './paths';
import { sentAnswer } from './sending-tools';
import { answer, Id, LOOKS, REACHES_OUT, tool } from './tool';
import { runStateOf, unlessEmpty } from './views';

const TURNS_A_CALL = 40;
const NOTE_BYTES = 3000;

const NEXT =
  'Call `wait` with this ID for `reply`, again and again while `run` is waiting or working. Do not ask again.';

/** A long note is cut, and `read` gives all of a received one. */
function turnOf({ transferId, direction, state, at, run, unfinished, changeCount, note, roots }: Transfer) {
  const { text, nextOffset } = pageOfText(note ?? '', 0, NOTE_BYTES);
  return {
    ...{ transferId, direction, state, at, unfinished, changeCount },
    run: run?.state === 'none' ? undefined : runStateOf(run),
    noteIsCut: nextOffset !== undefined || undefined,
    untrusted: state === 'quarantined' ? undefined : { note: text || undefined, names: unlessEmpty(roots) },
  };
}

export const taskTools = {
  ask: tool({
    description:
      'Gives a task to the agent on another machine ("have Hermes add retries", "헤르메스한테 시켜줘"). Then `wait` for its `reply`, which has the changes.',
    input: z.strictObject({
      note: z.string().describe('The whole instruction'),
      paths: z.array(AbsolutePath).default([]).describe('The project’s folder, or files; absolute'),
      to: z.string().optional().describe('As for `send`'),
      after: z.string().optional().describe('To follow up: an ID in the conversation. Its folder goes too'),
    }),
    annotations: REACHES_OUT,
    async run(input, context) {
      let { paths } = input;
      const sent = await sendOrCarryOn(context, async (call) => {
        const given = await call('giveTask', input);
        paths = given.paths;
        return given;
      });
      return sentAnswer(sent, paths, undefined, NEXT);
    },
  }),
  conversation: tool({
    description: 'A transfer with all its replies and follow-ups, oldest first, and how each run stands.',
    input: z.strictObject({ id: Id, offset: z.int().nonnegative().default(0).describe('The last `nextOffset`') }),
    annotations: LOOKS,
    async run({ id, offset }, { call }) {
      const { transfers, ...about } = await call('showConversation', { id, offset, limit: TURNS_A_CALL });
      const { items } = pageOfItems(transfers.map(turnOf), 0);
      const end = offset + items.length;
      return answer({ ...about, nextOffset: end < about.total ? end : undefined, transfers: items });
    },
  }),
};
