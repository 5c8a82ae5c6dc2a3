import { useTranslation } from 'react-i18next';
import type { Settings } from '../../core/settings/schema';
import { NameField, typedName } from '../setup/NameField';
import { tell } from '../state/notices';
import { act, useAnswer } from '../state/requests';
import { useStatus } from '../state/status';
import { Button } from '../ui/Button';
import { Choice, Form, Setting, Switch } from '../ui/fields';

const LANGUAGES = ['system', 'en', 'ko'] as const;
const UNDO_SECONDS = [0, 3, 10, 30];
const SWITCHES = ['notifications', 'dropTarget', 'startAtLogin', 'collectPlain'] as const;

export function General({ settings }: { settings: Settings }) {
  const { t } = useTranslation();
  const trial = useStatus((status) => status.trial);
  const whyNoDropTarget = useAnswer('about', []).value?.whyNoDropTarget;
  const isOffered = {
    notifications: true,
    collectPlain: !trial,
    dropTarget: !whyNoDropTarget,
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
        {whyNoDropTarget === 'wayland' && <p className="muted small">{t('settings.noDropTarget')}</p>}
      </div>
    </>
  );
}
