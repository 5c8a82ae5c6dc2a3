import { useTranslation } from 'react-i18next';
import { printableLine } from '../../core/text/printable';
import { copyText } from '../card/perform';
import { act } from '../state/requests';
import { Button } from '../ui/Button';

/** The address as a browser would read it, so a look-alike host is spelled out and nothing hides before an `@`. */
export function LinkBar({ address, onClose }: { address: string; onClose: () => void }) {
  const { t } = useTranslation();
  const url = URL.canParse(address) ? new URL(address) : undefined;
  const opens = url && /^(https?|mailto):$/.test(url.protocol);
  const shown = url?.href ?? printableLine(address);
  return (
    <div
      className="link-bar row wrap"
      role="group"
      aria-label={t('viewer.link.label')}
      onKeyDown={(event) => {
        if (event.key !== 'Escape') return;
        event.stopPropagation();
        onClose();
      }}
    >
      <p>
        <strong>
          {opens ? t('viewer.link.leadsTo', { host: url.host || url.pathname }) : t('viewer.link.refused')}
        </strong>
        <code>{shown}</code>
      </p>
      <div className="row">
        <Button autoFocus onPress={onClose}>
          {t('common.cancel')}
        </Button>
        <Button onPress={() => copyText(t, shown).then(onClose)}>{t('action.copy')}</Button>
        {opens && (
          <Button look="primary" onPress={() => act('openLink', shown).then(onClose)}>
            {t('viewer.link.open')}
          </Button>
        )}
      </div>
    </div>
  );
}
