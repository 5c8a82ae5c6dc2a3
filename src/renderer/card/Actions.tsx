import { Ellipsis } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { Transfer } from '../../core/store/transfer';
import { useStatus } from '../state/status';
import { Button } from '../ui/Button';
import { Menu } from '../ui/Menu';
import { type Action, offersFor } from './offers';
import { perform } from './perform';

function useOffers(transfer: Transfer) {
  return offersFor(
    transfer,
    useStatus((status) => !!status.telegram),
  );
}

/** `children` is an action that matters more than the transfer's own. */
export function Actions({ transfer, children }: { transfer: Transfer; children?: ReactNode }) {
  const { t } = useTranslation();
  const { start, end } = useOffers(transfer);
  if (start.length + end.length === 0 && !children) return null;
  const leading = transfer.state === 'unpacked' && !children ? start[0] : undefined;
  const button = (action: Action) => (
    <Button key={action} look={action === leading ? 'primary' : undefined} onPress={() => perform(t, action, transfer)}>
      {t(`action.${action}`)}
    </Button>
  );
  return (
    <div className="actions row wrap">
      {children}
      {start.map(button)}
      <div className="row end">{end.map(button)}</div>
    </div>
  );
}

export function MoreActions({ transfer }: { transfer: Transfer }) {
  const { t } = useTranslation();
  const items = useOffers(transfer).menu.map((action) => ({
    label: t(`action.${action}`),
    run: () => perform(t, action, transfer),
  }));
  return (
    <Menu className="button quiet icon" aria-label={t('action.more')} items={items}>
      <Ellipsis />
    </Menu>
  );
}
