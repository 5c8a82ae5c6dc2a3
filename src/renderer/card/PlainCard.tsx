import { ArrowDown } from 'lucide-react';
import { useTranslation } from 'react-i18next';
import type { PlainBatch } from '../../core/store/events';
import { formatBytes } from '../../core/text/format';
import { namesWords } from '../../locales/phrases';
import { minuteWords } from '../../locales/time';
import { tell } from '../state/notices';
import { act } from '../state/requests';
import { useView } from '../state/view';
import { Button } from '../ui/Button';
import { Name } from '../ui/Name';

/** Files that came together with no envelope, and are still where they landed. They have no ID until taken in. */
export function PlainCard({ batch: { at, files } }: { batch: PlainBatch }) {
  const { t, i18n } = useTranslation();
  const locations = files.map(({ location }) => location);
  const heading = namesWords(
    t,
    files.map(({ name }) => name),
  );
  const gist = [t('plain.from'), formatBytes(files.reduce((sum, { size }) => sum + size, 0))].join(' · ');
  const takeIn = async () => {
    const { transfers = [], problems = [] } = (await act('takePlain', { locations }))?.value ?? {};
    if (transfers[0]) useView.setState({ wanted: transfers[0].ref });
    if (problems[0]) tell({ tone: 'bad', problem: problems[0] });
  };
  return (
    <div className="card waiting" role="group" data-new aria-label={[heading, gist, t('plain.waiting')].join(', ')}>
      <ArrowDown />
      <div className="row">
        <span className="dot" data-tone="info" />
        <strong className="grow">
          <Name text={heading} />
        </strong>
        <time className="muted" dateTime={at}>
          {minuteWords(i18n.language, at)}
        </time>
      </div>
      <p className="muted one-line">{gist}</p>
      <div className="row">
        <span className="grow one-line">{t('plain.waiting')}</span>
        <Button look="quiet" title={t('plain.leaveHint')} onPress={() => act('dismissPlain', { locations })}>
          {t('plain.leave')}
        </Button>
        <Button look="primary" onPress={takeIn}>
          {t('plain.takeIn')}
        </Button>
      </div>
    </div>
  );
}
