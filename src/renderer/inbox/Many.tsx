import type { TFunction } from 'i18next';
import { Layers } from 'lucide-react';
import { useTranslation } from 'react-i18next';
import type { Means } from '../card/offers';
import { forward, save } from '../card/perform';
import { markCardsRead, markCardsUnread, transfersOf } from '../card/reading';
import { deleteSelection } from '../card/remove';
import { Button } from '../ui/Button';
import type { MenuItem } from '../ui/Menu';

/** What can be done with several transfers at once. All but Delete are for those among them that were received. */
export function actionsOnMany(t: TFunction, selected: ReadonlySet<string>, { hasPeers }: Means): MenuItem[] {
  const refs = [...selected];
  const received = () => transfersOf(refs, 'received');
  return [
    { label: t('action.markRead'), run: () => markCardsRead(refs) },
    { label: t('action.markUnread'), run: () => markCardsUnread(refs) },
    { label: t('action.save'), run: async () => save(t, await received()) },
    ...(hasPeers ? [{ label: t('action.forward'), run: async () => forward(t, await received()) }] : []),
    { label: t('action.delete'), run: () => deleteSelection(t) },
  ];
}

export function Many({ refs, means }: { refs: ReadonlySet<string>; means: Means }) {
  const { t } = useTranslation();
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
      <p className="muted">{t('pane.onlyReceived')}</p>
    </div>
  );
}
