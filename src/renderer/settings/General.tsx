import { useTranslation } from 'react-i18next';
import { NameField, typedName } from '../setup/NameField';
import { tell } from '../state/notices';
import { act } from '../state/requests';
import { useStatus } from '../state/status';
import { Button } from '../ui/Button';
import { Choice, Form, Setting, Switch } from '../ui/fields';
import type { PageProps } from './SettingsSheet';

const LANGUAGES = ['system', 'en', 'ko'] as const;
const UNDO_SECONDS = [0, 3, 10, 30];
const SWITCHES = ['notifications', 'dropTarget', 'startAtLogin', 'collectPlain'] as const;

export function General({ settings }: PageProps) {
  const { t } = useTranslation();
  const trial = useStatus((status) => status.trial);
  const isOffered = {
    notifications: true,
    collectPlain: !trial,
    dropTarget: !window.waybill.isMac,
    startAtLogin: !trial,
  };
  const rename = async (typed: string) =>
    (await act('init', { name: typedName(typed) })) && tell({ tone: 'good', text: t('common.saved') });
  return (
    <>
      <Form className="stack tight" onSubmit={(field) => rename(field('name'))}>
        <div className="row bottom">
          <NameField label={t('settings.name')} defaultValue={settings.name} />
          <Button type="submit">{t('settings.rename')}</Button>
        </div>
        <p className="muted small">{t('settings.nameHint')}</p>
      </Form>
      <div className="rows">
        <Setting label={t('settings.language')}>
          <Choice
            options={LANGUAGES}
            labelOf={(language) => t(`settings.languages.${language}`)}
            value={settings.language}
            onChange={(language) => act('configure', { language })}
          />
        </Setting>
        <Setting label={t('settings.undo')} hint={t('settings.undoHint')}>
          <Choice
            options={[...new Set([...UNDO_SECONDS, settings.undoSeconds])].toSorted((a, b) => a - b).map(String)}
            labelOf={(each) => (each === '0' ? t('settings.noWait') : t('settings.seconds', { count: Number(each) }))}
            value={settings.undoSeconds}
            onChange={(each) => act('configure', { undoSeconds: Number(each) })}
          />
        </Setting>
        {SWITCHES.filter((name) => isOffered[name]).map((name) => (
          <Switch
            key={name}
            label={t(`settings.${name}`)}
            hint={t(`settings.${name}Hint`)}
            on={settings[name]}
            onChange={(on) => act('configure', { [name]: on })}
          />
        ))}
      </div>
    </>
  );
}
