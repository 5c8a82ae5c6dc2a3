import { LIMITS } from '../envelope/refusal';
import { printableLine } from '../text/printable';
import type { Ending } from './run';

const MOST_DECLINED = 20;
const MOST_LINE_CHARACTERS = 200;
const CUT = '\n\n[…]\n\n';

/** The start and the end of a text, since a log has its verdict last. */
function withoutMiddle(text: string, bytes: number): string {
  const whole = Buffer.from(text);
  if (whole.length <= bytes) return text;
  // A character that is cut in two becomes a replacement character, which may be longer.
  const half = Math.floor((bytes - Buffer.byteLength(CUT)) / 2) - 9;
  return whole.subarray(0, half).toString() + CUT + whole.subarray(-half).toString();
}

function declinedText(declined: string[]): string {
  const shown = declined
    .slice(0, MOST_DECLINED)
    .map((what) => `- ${printableLine(what).slice(0, MOST_LINE_CHARACTERS)}`);
  const more = declined.length > shown.length ? [`- and ${declined.length - shown.length} more`] : [];
  return ['Declined, since nobody was there to approve:', ...shown, ...more].join('\n');
}

interface Circumstances {
  /** Where the folder's unsent edits went before the task began. */
  keptIn?: string;
  /** Where the whole last message is kept. */
  wordsFile: string;
}

/** The note of a task's reply: the agent's last message, and then what Waybill has to add. */
export function reportOf({ words, declined, problem }: Ending, { keptIn, wordsFile }: Circumstances): string {
  const remarks = [
    problem && `Unfinished. ${problem.message}`,
    declined.length > 0 && declinedText(declined),
    keptIn && `The task folder had edits that were never sent. They were set aside, in ${keptIn}`,
  ].filter(Boolean);
  const join = (...parts: unknown[]) => parts.filter(Boolean).join('\n\n');
  const said = words.trimEnd();
  const whole = join(said.trim() ? said : !problem && 'The task ended without a message.', ...remarks);
  if (Buffer.byteLength(whole) <= LIMITS.note.most) return whole;
  const rest = join(
    `The message was too long for a note. Until the next task, all of it is in ${wordsFile}`,
    ...remarks,
  );
  return join(withoutMiddle(said, LIMITS.note.most - Buffer.byteLength(rest) - 2), rest);
}
