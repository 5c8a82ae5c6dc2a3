import * as z from 'zod';
import { Goal } from '../../core/daemon/wait';
import { Verdict } from '../../core/envelope/manifest';
import type { Sent } from '../../core/outbox/send';
import type { ReviewOutcome } from '../../core/review/rounds';
import { Parcel } from '../../core/selection/gather';
import { hasCode } from '../../core/system/errors';
import { outlasts, sendOrCarryOn } from './long-sends';
import { AbsolutePath } from './paths';
import { answer, Id, KEEPS_BOOKS, LOOKS, REACHES_OUT, STOPS, Timeout, tool } from './tool';
import { factsOf, omittedOf, problemView, rowOf, unlessEmpty } from './views';

const parcel = {
  ...Parcel.pick({ exclude: true, gitignore: true, skipUnsendable: true, followLinks: true }).shape,
  relativeTo: AbsolutePath.optional().describe('Name each path from this folder, not by its base name'),
  paths: z.array(AbsolutePath).default([]).describe('Files and folders, by absolute path or from ~'),
  note: z.string().optional().describe('Text for the recipient'),
};
/** The same options for `reply` and `review`, which need not describe them again. */
const asForSend = {
  ...parcel,
  exclude: parcel.exclude.describe(''),
  gitignore: parcel.gitignore.describe(''),
  skipUnsendable: parcel.skipUnsendable.describe(''),
  followLinks: parcel.followLinks.describe(''),
  relativeTo: parcel.relativeTo.describe(''),
};
const changes = Parcel.shape.changes.describe('For one folder that the peer has had: send only what differs since');
const to = z.string().optional().describe('A peer’s name or alias, as the user said it; else the default peer');

const UNWATCHED = 'Neither the Waybill app nor `waybill watch` is running, so only `wait` or `receive` will retry it.';

const NO_VERDICT =
  'This reply has no `verdict`, so it does not answer the review, and the peer is still waiting. Reply again with one.';

const underWay = (transferId: string) => ({
  transferId,
  state: 'sending',
  meaning: 'It is still being packed or uploaded, and may yet fail. Do not send it again.',
  next: 'Call `wait` for `verified` before you finish: ending this session may stop it. `cancel` stops it.',
});

/** `omitted` has the paths and the reasons. This adds how each kind can be sent. */
function stayedOf({ stayed }: Pick<Sent, 'stayed'>) {
  const groups = stayed.groups.map(({ why, count, howToSend }) => ({ why, count, howToSend }));
  const notices = unlessEmpty(stayed.notices.map(({ message }) => message));
  return {
    stayed: groups.length > 0 && stayed.sameAsLastTime ? 'The same as last time.' : unlessEmpty(groups),
    notices,
  };
}

export function sentAnswer(sent: Sent | string, paths: string[], warning?: string, next?: string) {
  if (typeof sent === 'string') return answer({ ...underWay(sent), paths, warning });
  const unwatched = sent.state === 'queued' && !sent.watcherRunning ? UNWATCHED : undefined;
  return answer({
    ...factsOf(sent),
    paths,
    ...omittedOf(sent),
    ...stayedOf(sent),
    warning: warning ?? unwatched,
    next,
  });
}

const NEXT: Record<ReviewOutcome['outcome'], string> = {
  waiting: 'No verdict yet. Call again with `thread` to keep waiting; that sends nothing.',
  changes: 'Weigh the findings, revise, then call again with `thread` to send the next round.',
  clean: 'Done. Any `changedSincePacked` files were not reviewed.',
  failed: 'There was no review, and no round was used. Revise nothing, and tell the user.',
  capped: 'No rounds are left. Stop, and show the user the findings.',
};

const REPLIED_WITHOUT_VERDICT =
  'The peer replied without a verdict, so the round is still open. `read` that reply, and tell the user.';

export const sendingTools = {
  peers: tool({
    description: 'The machines and agents that files can go to. Only the user can add one.',
    input: z.strictObject({}),
    annotations: LOOKS,
    async run(_, { call }) {
      const { self, peers } = await call('peers', {});
      return answer({
        self: self.name,
        peers: peers.map(({ name, aliases, isDefault, online, via, identity, problem }) => {
          const meaning = via === 'plain' ? 'It runs no Waybill, like a phone: it gets bare files.' : undefined;
          return { name, aliases, isDefault, online, identity, meaning, problem: problem && problemView(problem) };
        }),
      });
    },
  }),
  send: tool({
    description:
      'Sends files or folders to another agent or machine ("send this to Codex", "코덱스로 보내줘"). Send only what the user named. A folder goes without its secrets, `.git` and what Git ignores; tell the user what `stayed`. Report the state as given: handedOff is not received.',
    input: z.strictObject({ ...parcel, changes, to }),
    annotations: REACHES_OUT,
    async run(input, context) {
      return sentAnswer(await sendOrCarryOn(context, (call) => call('send', input)), input.paths);
    },
  }),
  reply: tool({
    description: 'Answers a transfer with a note or files, taken as by `send`. A request for review needs a `verdict`.',
    input: z.strictObject({ id: Id, ...asForSend, changes, verdict: Verdict.optional() }),
    annotations: REACHES_OUT,
    async run(input, context) {
      const lacksVerdict = !input.verdict && (await context.call('show', { id: input.id })).intent === 'review';
      const sent = await sendOrCarryOn(context, (call) => call('reply', input));
      return sentAnswer(sent, input.paths, lacksVerdict ? NO_VERDICT : undefined);
    },
  }),
  cancel: tool({
    description:
      'Stops a task’s run or a send that the peer has not verified yet, or gives up an open round of a review. With `mayArrive`, bytes had already left.',
    input: z.strictObject({ id: Id }),
    annotations: STOPS,
    async run({ id }, { call }) {
      const cancelled = await call('cancel', { id });
      return answer('standing' in cancelled ? { ...factsOf(cancelled), mayArrive: cancelled.mayArrive } : cancelled);
    },
  }),
  wait: tool({
    description:
      'Waits until the peer has verified or read a sent transfer, or replied to it. With `reached: false`, call again or report the state.',
    input: z.strictObject({ id: Id, for: Goal, timeoutSeconds: Timeout }),
    annotations: KEEPS_BOOKS,
    resumable: true,
    async run(input, { call }) {
      const deadline = performance.now() + input.timeoutSeconds * 1000;
      if (await outlasts(input.id, input.timeoutSeconds)) return answer({ reached: false, ...underWay(input.id) });
      const timeoutSeconds = Math.max(0, deadline - performance.now()) / 1000;
      try {
        const transfer = await call('wait', { ...input, timeoutSeconds });
        return answer({ reached: !transfer.plain, ...rowOf(transfer) });
      } catch (error) {
        if (!hasCode(error, 'timed-out', 'rejected', 'no-reply')) throw error;
        const next = hasCode(error, 'timed-out') ? undefined : 'Waiting longer won’t help. Tell the user why.';
        const sent = await call('show', { id: input.id });
        // `none` is left out elsewhere, since nearly every transfer has it.
        return answer({ reached: false, next, ...rowOf(sent), ...(sent.run?.state === 'none' && { run: sent.run }) });
      }
    },
  }),
  review: tool({
    description:
      'Sends the next round of a review to another agent and waits for its verdict. Paths are as for `send`; put the task in `note`. Repeating an open review only resumes the wait.',
    input: z.strictObject({
      ...asForSend,
      to,
      thread: z.string().optional().describe('The `threadId` of the review to continue'),
      maxRounds: z.int().positive().optional().describe('Only if the user gave a number; 5 otherwise'),
      timeoutSeconds: Timeout,
    }),
    annotations: REACHES_OUT,
    resumable: true,
    async run(input, { call }) {
      const { summary, findings, changed = [], stayed, ...round } = await call('review', input);
      const request = await call('show', { id: round.transferId });
      return answer({
        ...factsOf(request),
        ...round,
        paths: input.paths,
        ...omittedOf(request),
        ...stayedOf({ stayed }),
        changedSincePacked: unlessEmpty(changed),
        next: round.repliesWithoutVerdict ? REPLIED_WITHOUT_VERDICT : NEXT[round.outcome],
        untrusted: round.outcome === 'waiting' ? undefined : { summary, findings },
      });
    },
  }),
};
