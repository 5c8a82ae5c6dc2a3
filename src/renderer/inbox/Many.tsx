import type { TFunction } from 'i18next';
import { Layers } from 'lucide-react';
import { useTranslation } from 'react-i18next';
import type { Means } from '../card/offers';
import { forward, isReceived, markRead, remove, save } from '../card/perform';
import { Button } from '../ui/Button';
import type { MenuItem } from '../ui/Menu';

/** What can be done with several cards at once. All but Delete are for those among them that were received. */
export function actionsOnMany(t: TFunction, selected: ReadonlySet<string>, { peers }: Means): MenuItem[] {
  const refs = [...selected];
  const received = refs.filter(isReceived);
  const forReceived = [
    { label: t('action.markRead'), run: () => markRead(received) },
    { label: t('action.save'), run: () => save(t, received) },
    ...(peers.length > 0 ? [{ label: t('action.forward'), run: () => forward(received) }] : []),
  ];
  return [...(received.length > 0 ? forReceived : []), { label: t('action.delete'), run: () => remove(t, refs) }];
}

export function Many({ refs, means }: { refs: ReadonlySet<string>; means: Means }) {
  const { t } = useTranslation();
  const received = [...refs].filter(isReceived).length;
  return (
    <div className="empty many stack">
      <Layers />
      <h2 aria-live="polite">{t('pane.selected', { count: refs.size })}</h2>
      <div className="row wrap">
        {actionsOnMany(t, refs, means).map(({ label, run }) => (
          <Button key={label} onPress={run}>
            {label}
          </Button>
        ))}
      </div>
      {received > 0 && received < refs.size && <p className="muted">{t('pane.onlyReceived')}</p>}
    </div>
  );
}
