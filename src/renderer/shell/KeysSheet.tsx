import './keys.css';
import { useTranslation } from 'react-i18next';
import { Sheet } from '../ui/Sheet';
import { type Command, KEYS, withModifier } from './keys';

const command = <C extends Command>(name: C) => [name, withModifier(KEYS[name][0] ?? '')] as const;

/** With the keys that the list and the viewer handle themselves. */
const GROUPS = {
  transfer: [
    command('reply'),
    ['send', withModifier('Enter')],
    command('save'),
    command('open'),
    command('markUnread'),
    command('undo'),
  ],
  list: [
    ['move', ['↑', '↓']],
    ['read', ['Enter']],
    ['delete', ['Delete']],
    ['selectAll', withModifier('A')],
    ['search', command('find')[1]],
  ],
  file: [
    command('find'),
    ['nextMatch', ['Enter']],
    ['previousMatch', ['Shift', 'Enter']],
    ['otherFile', ['←', '→']],
    ['back', ['Esc']],
  ],
  window: [
    command('sendFiles'),
    ['paste', withModifier('V')],
    ...(['zoomIn', 'zoomOut', 'actualSize', 'settings', 'keys', 'close', 'quit'] as const).map(command),
  ],
} as const;

export function KeysSheet() {
  const { t } = useTranslation();
  return (
    <Sheet title={t('keys.title')}>
      <div className="keys" role="group" aria-label={t('keys.title')} tabIndex={0}>
        {(Object.keys(GROUPS) as (keyof typeof GROUPS)[]).map((group) => (
          <section key={group}>
            <h3>{t(`keys.group.${group}`)}</h3>
            <dl>
              {GROUPS[group].map(([name, keys]) => (
                <div key={name} className="row">
                  <dt className="grow">{t(`keys.${name}`)}</dt>
                  <dd className="row">
                    {keys.map((key) => (
                      <kbd key={key}>{key}</kbd>
                    ))}
                  </dd>
                </div>
              ))}
            </dl>
          </section>
        ))}
      </div>
    </Sheet>
  );
}
