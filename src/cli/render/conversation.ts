import type { Transfer } from '../../core/store/transfer';
import type { ConversationPage } from '../../core/tasks/conversation';
import { counted, shortId } from '../../core/text/format';
import { printableLine } from '../../core/text/printable';
import { lines, quoted } from './layout';
import { durationText } from './run';
import { changesText, headline, localTime, standing } from './transfer';
import { verdictText } from './verdict';

function turnText(transfer: Transfer): string {
  const { note, verdict, base, roots, rootCount, workedSeconds, unfinished, at } = transfer;
  const more = rootCount > roots.length ? ` and ${rootCount - roots.length} more` : '';
  const facts = [
    headline(transfer),
    localTime(at),
    workedSeconds !== undefined && `worked for ${durationText(workedSeconds)}`,
    unfinished && 'unfinished',
  ];
  return lines(
    facts.filter(Boolean).join(', '),
    note && quoted(note),
    verdict && verdictText(verdict),
    base
      ? !!transfer.changeCount && changesText(transfer)
      : rootCount > 0 && `Files: ${printableLine(roots.join(', '))}${more}`,
    standing(transfer),
  );
}

export const conversationText = ({ conversation, peer, total, transfers }: ConversationPage) =>
  [
    `Conversation ${shortId(conversation)} with ${peer}, ${counted(total, 'transfer')}`,
    ...transfers.map(turnText),
  ].join('\n\n');
