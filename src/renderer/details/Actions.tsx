import type { TFunction } from 'i18next';
import { Ellipsis } from 'lucide-react';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import type { Transfer } from '../../core/store/transfer';
import { type Action, type Means, offersFor } from '../card/offers';
import { perform } from '../card/perform';
import { Button } from '../ui/Button';
import { Menu } from '../ui/Menu';

/** Plain files were never verified, so they can't be verified again. */
const labelOf = (t: TFunction, { plain }: Transfer, action: Action) =>
  t(plain && action === 'verify' ? 'plain.check' : `action.${action}`);

export const menuItems = (t: TFunction, transfer: Transfer, actions: Action[]) =>
  actions.map((action) => ({ label: labelOf(t, transfer, action), run: () => perform(t, action, transfer) }));

interface Props {
  transfer: Transfer;
  means: Means;
  /** An action that matters more than the transfer's own. */
  children?: ReactNode;
}

export function Actions({ transfer, means, children }: Props) {
  const { t } = useTranslation();
  const { start, end, menu } = offersFor(transfer, means);
  const leading = children || transfer.state === 'quarantined' ? undefined : start[0];
  const button = (action: Action) => (
    <Button key={action} look={action === leading ? 'primary' : undefined} onPress={() => perform(t, action, transfer)}>
      {labelOf(t, transfer, action)}
    </Button>
  );
  return (
    <div className="actions row wrap">
      {children}
      {start.map(button)}
      <div className="row end">
        {end.map(button)}
        <Menu className="button icon" aria-label={t('action.more')} items={menuItems(t, transfer, menu)}>
          <Ellipsis />
        </Menu>
      </div>
    </div>
  );
}
