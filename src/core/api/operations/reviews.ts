import { collectUntil } from '../../daemon/collect-until';
import { review, Reviewed, ReviewRequest } from '../../review/review';
import { showThread, ThreadView } from '../../review/rounds';
import { ById, operation } from '../operation';

export const reviewOperations = {
  review: operation({
    summary:
      'Sends the next round of a review and waits for its verdict. Repeating an open review only resumes the wait.',
    input: ReviewRequest,
    output: Reviewed,
    run: (engine, request, call) => review(engine, request, call, collectUntil),
  }),
  thread: operation({
    summary: 'The rounds and verdicts of a review, by the ID of any transfer in it.',
    input: ById,
    output: ThreadView,
    run: showThread,
  }),
};
