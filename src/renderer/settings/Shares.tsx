import { useTranslation } from 'react-i18next';
import { printableLine } from '../../core/text/printable';
import { act, useAnswer } from '../state/requests';
import type { Peer } from '../state/status';
import { Button } from '../ui/Button';
import { Caption } from '../ui/fields';

/** The folders that one peer may get files from. */
export function Shares({ peer }: { peer: Peer }) {
  const { t } = useTranslation();
  const { name } = peer;
  const shares = useAnswer('sharesWith', [{ name }], JSON.stringify(peer.shares)).value?.shares ?? [];
  return (
    <section className="stack" aria-label={t('shares.title')}>
      <div className="row">
        <Caption label={t('shares.title')} hint={t('shares.hint', { peer: name })} />
        <Button onPress={() => act('shareFolder', { name })}>{t('shares.add')}</Button>
      </div>
      {shares.map((share) => (
        <div key={share.name} className="row well">
          <Caption label={printableLine(share.name)} hint={printableLine(share.dir)} />
          {share.missing && (
            <span className="badge" data-tone="warn">
              {t('shares.missing')}
            </span>
          )}
          <Button
            look="quiet"
            aria-label={t('shares.stopNamed', { name: share.name })}
            onPress={() => act('stopSharing', { name, as: share.name })}
          >
            {t('shares.stop')}
          </Button>
        </div>
      ))}
    </section>
  );
}
