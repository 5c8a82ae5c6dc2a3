import type { TFunction } from 'i18next';
import { memo } from 'react';
import { useTranslation } from 'react-i18next';
import type { Transfer } from '../../core/store/transfer';
import { formatBytes } from '../../core/text/format';
import { plainLine, plainText } from '../../core/text/plain';
import { titleOf } from '../../locales/phrases';
import { agoWords } from '../../locales/time';
import type { Work } from '../../main/status/work';
import { CodexPanel } from '../codex/CodexPanel';
import { ReviewCard } from '../review/ReviewCard';
import { tell } from '../state/notices';
import { act } from '../state/requests';
import { useStatus } from '../state/status';
import { Button } from '../ui/Button';
import { Actions, MoreActions } from './Actions';
import { Frame } from './Frame';
import { Previews } from './Previews';
import { Relations } from './Relations';
import { Timeline } from './Timeline';
import { Trouble } from './Trouble';
import { stepsOf, stepsOfWork } from './steps';

function factsOf(t: TFunction, { direction, peer, identity, state, fileCount, totalBytes }: Transfer): string[] {
  const proven = identity === 'proven';
  const who = direction === 'out' ? t('card.to', { peer }) : t(proven ? 'card.from' : 'card.claimsFrom', { peer });
  const size = fileCount > 0 ? [t('card.files', { count: fileCount }), formatBytes(totalBytes)] : [];
  return [who, ...(direction === 'in' && proven && state !== 'quarantined' ? [t('card.proven')] : []), ...size];
}

interface Props {
  transfer: Transfer;
  now: number;
  position: number;
  total: number;
}

export const Card = memo(function Card({ transfer, now, position, total }: Props) {
  const { t, i18n } = useTranslation();
  const { transferId, direction, state, note } = transfer;
  const work = useStatus((status) => status.work.find((each) => each.transferId === transferId));
  const ago = agoWords(i18n.language, transfer.at, now);
  const place = { 'aria-posinset': position, 'aria-setsize': total };
  if (transfer.thread && state !== 'quarantined')
    return <ReviewCard latest={transfer} {...{ ago, now, work }} {...place} />;

  const heading = titleOf(t, transfer);
  const admitted = direction === 'in' && state !== 'quarantined';
  const badge = state === 'unpacked' && (
    <span className="badge" data-tone="info">
      {t('card.new')}
    </span>
  );
  return (
    <Frame
      icon={direction}
      {...{ heading, badge, transferId }}
      facts={[...factsOf(t, transfer), ago]}
      menu={<MoreActions transfer={transfer} />}
      {...place}
    >
      {note && state !== 'quarantined' && note.trim() !== heading && (
        <p className="note prose">{plainText(note.slice(0, 1000).trim())}</p>
      )}
      <Relations transfer={transfer} />
      <Timeline steps={stepsOf(t, transfer, work)} work={work} />
      <Trouble transfer={transfer} now={now} />
      {admitted && <Previews transfer={transfer} />}
      {admitted && <CodexPanel transfer={transfer} />}
      <Actions transfer={transfer} />
    </Frame>
  );
});

/** A transfer that is still being packed or collected. */
export function WorkCard({ work }: { work: Work }) {
  const { t } = useTranslation();
  const { transferId, direction, peer, title } = work;
  const heading = title ? plainLine(title) : t(direction === 'in' ? 'step.receiving' : 'step.packing');
  const who = t(direction === 'in' ? 'card.claimsFrom' : 'card.to', { peer });
  const stop = async () => {
    if ((await act('stopPacking', { transferId }))?.value.stopped === false)
      tell({ tone: 'warn', text: t('done.notStopped') });
  };
  return (
    <Frame icon={direction} heading={heading} facts={[who]} transferId={transferId}>
      <Timeline steps={stepsOfWork(t, work)} work={work} />
      {direction === 'out' && (
        <div className="row end">
          <Button onPress={work.progress?.phase === 'handingOff' ? () => act('cancel', { id: transferId }) : stop}>
            {t('action.cancel')}
          </Button>
        </div>
      )}
    </Frame>
  );
}
