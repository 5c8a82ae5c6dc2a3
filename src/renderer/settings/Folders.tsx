import { useTranslation } from 'react-i18next';
import type { Settings } from '../../core/settings/schema';
import { act } from '../state/requests';
import { Button } from '../ui/Button';
import { Caption } from '../ui/fields';

export function Folders({ settings }: { settings: Settings }) {
  const { t } = useTranslation();
  return (
    <>
      <section className="stack">
        <div className="row">
          <Caption label={t('folders.watched')} hint={t('folders.watchedHint')} />
          <Button onPress={() => act('watchFolder')}>{t('send.addFolder')}</Button>
        </div>
        <ul className="rows">
          {settings.watch.map((folder, index) => (
            <li key={folder} className="row">
              <code className="grow">{folder}</code>
              <Button look="quiet" onPress={() => act('unwatchFolder', index)}>
                {t('common.remove')}
              </Button>
            </li>
          ))}
          {settings.watch.length === 0 && <li className="muted">{t('folders.none')}</li>}
        </ul>
      </section>
      <div className="row">
        <Caption label={t('folders.log')} hint={t('folders.logHint')} />
        <Button onPress={() => act('revealOwn', 'log')}>{t('action.reveal')}</Button>
      </div>
    </>
  );
}
